import { lstatSync, readFileSync } from 'node:fs';
import fc from 'fast-check';
import { expect } from 'vitest';
import { withEntry } from '../../src/ctl/setup/project-entry.ts';
import { parseProjects } from '../../src/protocol/projects-file.ts';
import { test } from '../support/test.ts';

const FILE = '.config/switchboard/projects.json';
const read = (world) => readFileSync(world.path(FILE), 'utf8');

test('names are derived, set and read back from anywhere in the project', async ({ world }) => {
  world.folder('store_front/.git');
  const [root, cwd] = [world.folder('store_front'), world.folder('store_front/web')];
  const name = async (...args) => (await world.run('switchboard-ctl', ['name', ...args], { cwd })).stdout;
  expect([await name('abbrev'), await name('full')]).toEqual(['store-front\n', 'Store Front\n']);
  expect(await name('set-full', '-name', 'The Shop')).toBe(`${root} -> The Shop\n`);
  expect(await name('set', '.', 'S F')).toBe(`${root} -> s-f\n`);
  expect(await name('resolve', '--cwd', world.link('link', root), '--name', 'cart')).toBe('s-f-cart\n');
  expect(JSON.parse(read(world))).toEqual({
    projects: { [root]: { canonical: 's-f', aliases: ['s-f'], full: 'The Shop' } },
  });
});

test('setting changes only that entry, through a link and under its own spelling', async ({ world }) => {
  const file = (canonical, aliases) =>
    `\ufeff{\r\n\t// mine\r\n\t"projects": {"~/app/": {"canonical": ${canonical}, "aliases": ${aliases}, "x": 1},},\r\n}`;
  world.link(FILE, world.write('dotfiles/projects.json', file('"old"', '["old", "older"]')));
  expect((await world.ctl('name', 'set', world.folder('app'), 'new')).code).toBe(0);
  expect([read(world), lstatSync(world.path(FILE)).isSymbolicLink()]).toEqual([file('"new"', '["new"]'), true]);
});

test('commands that run at once all count', async ({ world }) => {
  const names = ['a', 'b', 'c', 'd', 'e'];
  await Promise.all(names.map((name) => world.ctl('name', 'set', world.folder(name), name)));
  expect(Object.keys(JSON.parse(read(world)).projects)).toHaveLength(names.length);
});

test.for([
  ['{"projects": {\n"/a": }', 'line 2'],
  ['{"projects": "none"}', 'projects'],
  ['{"projects": []}', 'projects'],
])('a file that holds %j is reported and left alone', async ([content, cause], { world }) => {
  world.write(FILE, content);
  const complaint = expect.stringMatching(new RegExp(`projects\\.json.*${cause}`));
  expect(await world.ctl('name', 'set', world.folder('app'), 'x')).toMatchObject({ code: 1, stderr: complaint });
  expect(read(world)).toBe(content);
  expect(await world.ctl('name', 'abbrev', '--cwd', 'app')).toEqual({ code: 0, stdout: 'app\n', stderr: complaint });
  expect((await world.ctl('doctor')).stdout).toMatch(/^fault +Project names/m);
});

test('a misspelt key is named', () => {
  expect(parseProjects('{"projects": {"/a": {"abbrev": "x"}}}').problems).toEqual([
    'in "/a", "abbrev" is ignored: the keys there are canonical, full, aliases',
  ]);
});

test.for([
  [['set', '.', '!'], 2, 'needs a letter or a digit'],
  [['set', '.'], 2, 'takes DIR and ABBREV'],
  [['set-full'], 2, 'needs --name'],
  [['rename'], 2, 'unknown action'],
  [['set', 'missing', 'x'], 1, 'is not a folder'],
])('name %j fails', async ([args, code, cause], { world }) => {
  expect(await world.ctl('name', ...args)).toMatchObject({ code, stderr: expect.stringContaining(cause) });
});

test('any series of edits keeps every other entry', () => {
  const root = fc.constantFrom('/no/a', '/no/"b"', '/no/日本\\');
  const full = fc.string({ unit: 'grapheme' }).map((text) => `<${text}>`);
  const start = fc.constantFrom('', '{}', '{"projects": null}', '{ // note\n"projects": { /* none */ },\n}');
  fc.assert(
    fc.property(start, fc.array(fc.tuple(root, full)), (original, edits) => {
      const text = edits.reduce((edited, [key, full]) => withEntry(edited, key, { full }), original);
      const { entries, problems } = parseProjects(text);
      expect([new Map([...entries].map(([key, entry]) => [key, entry.full])), problems]).toEqual([new Map(edits), []]);
      expect(text.includes('/* none */')).toBe(original.includes('/* none */'));
    }),
  );
});
