import { renameSync, rmSync } from 'node:fs';
import { afterEach, expect, onTestFinished, vi } from 'vitest';
import { Projects } from '../../src/protocol/projects.ts';
import { readProjects } from '../../src/protocol/projects-file.ts';
import { test as base } from '../support/test.ts';
import { until } from '../support/wait.ts';

const FILE = '.config/switchboard/projects.json';

const test = base.extend({
  world: async ({ world }, use) => {
    vi.stubEnv('HOME', world.home).stubEnv('XDG_CONFIG_HOME', '');
    await use(world);
  },
});
afterEach(() => vi.unstubAllEnvs());

const table = (projects) => JSON.stringify({ projects });

test('a session is named for the nearest repository, with no file at all', ({ world }) => {
  world.folder('My_App.v2/.git');
  world.write('My_App.v2/tree/.git', 'gitdir: ..');
  const describe = (folder, resolved_name) =>
    new Projects().describe({ pid: 7, cwd: world.folder(folder), resolved_name });
  expect(describe('My_App.v2/src', 'fix')).toEqual({ label: 'my-app-v2-fix', task: 'fix', project: 'My App V2' });
  expect(describe('My_App.v2', 'My-App-V2-fix')).toMatchObject({ label: 'My-App-V2-fix', task: 'fix' });
  expect(describe('My_App.v2', 'my-app-v2x').label).toBe('my-app-v2-my-app-v2x');
  expect(describe('My_App.v2/tree/a', 'fix').label).toBe('tree-fix');
  expect(describe('My_App.v2/src').label).toBe('my-app-v2-src');
  expect(describe('My_App.v2').label).toBe('My_App.v2');
  expect(describe('Café 日本語', 'fix')).toMatchObject({ label: 'café-日本語-fix', project: 'Café 日本語' });
  expect(describe('🚀', 'fix').label).toBe('🚀-fix');
  expect(new Projects().describe({ pid: 7, cwd: '' })).toEqual({ label: 'pid 7', task: 'pid 7', project: '' });
});

test('only Claude Code is named by its title, and Codex by its thread', ({ world }) => {
  const label = (fields) =>
    new Projects().describe({ pid: 7, cwd: world.folder('app'), wezterm: { window_title: 'title' }, ...fields }).label;
  expect([label({ claude: {} }), label({ codex: { session_id: '3fa9' } }), label({})]).toEqual([
    'app-title',
    'app-3f',
    'app',
  ]);
});

test("the user's entry gives the abbreviation, the full name and the aliases", ({ world }) => {
  const cwd = world.folder('storefront');
  world.write(FILE, table({ [cwd]: { canonical: 'sf', full: 'The Shop', aliases: ['shop', 'shop-web'] } }));
  const describe = (resolved_name) => new Projects().describe({ pid: 7, cwd, resolved_name });
  expect(describe('cart')).toEqual({ label: 'sf-cart', task: 'cart', project: 'The Shop' });
  expect(describe('Shop-Web-cart')).toMatchObject({ label: 'Shop-Web-cart', task: 'cart' });
  expect(describe('shop')).toMatchObject({ label: 'shop', task: 'shop' });
  expect(describe(undefined).label).toBe('sf');
});

test('a remote row ignores the repositories on this disk', ({ world }) => {
  world.folder('app/.git');
  const session = { pid: 7, cwd: world.folder('app/web'), resolved_name: 'fix' };
  const projects = new Projects();
  expect([projects.describe(session).label, projects.describe({ ...session, remote: true }).label]).toEqual([
    'app-fix',
    'web-fix',
  ]);
});

test('the file is read as people write it, and one bad entry spoils no other', ({ world }) => {
  const [a, b] = [world.folder('a'), world.folder('b')];
  const link = world.link('link', b);
  world.write(
    FILE,
    `\ufeff{"projects": { // mine\r\n"~/a/": {"canonical": " x ",}, "${link}": {"canonical": "y", "aliases": null},
    "/c": {"aliases": "z"}, "d": {},}}`,
  );
  const { entries, problems } = readProjects();
  expect([...entries].map(([root, { canonical }]) => [root, canonical])).toEqual([
    [a, 'x'],
    [b, 'y'],
  ]);
  expect(problems).toEqual(['in "/c", aliases must be Array, not "z"', '"d" is not an absolute path']);
});

test('edits are followed, however the file comes, goes and is saved', async ({ world }) => {
  const session = { pid: 7, cwd: world.folder('app'), resolved_name: 'fix' };
  const naming = (canonical) => table({ [session.cwd]: { canonical } });
  let label = '';
  const projects = new Projects(() => {
    label = projects.describe(session).label;
  });
  onTestFinished(() => projects.close());
  const steps = [
    ['a-fix', () => world.write(FILE, naming('a'))],
    ['b-fix', () => world.write(FILE, naming('b'))],
    ['c-fix', () => renameSync(world.write('new', naming('c')), world.path(FILE))],
    ['app-fix', () => world.write(FILE, '{"projects":')],
    ['d-fix', () => world.link(FILE, world.write('dotfiles/names.json', naming('d')))],
    ['e-fix', () => renameSync(world.write('new', naming('e')), world.path('dotfiles/names.json'))],
    ['app-fix', () => rmSync(world.path('dotfiles/names.json'))],
    ['f-fix', () => world.write('dotfiles/names.json', naming('f'))],
    ['app-fix', () => rmSync(world.path('.config'), { recursive: true })],
    ['g-fix', () => world.write(FILE, naming('g'))],
  ];
  for (const [expected, edit] of steps) {
    edit();
    await until(
      () => label === expected,
      () => `${label}, not ${expected}`,
    );
  }
  expect(projects.describe(session).label).toBe('g-fix');
});
