import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { CTL } from '../src/ctl/commands.ts';
import { STATUS_OF } from '../src/hub/errors.ts';
import { ROOT } from './support/tools.ts';

const manual = readdirSync(join(ROOT, 'docs'), { recursive: true })
  .filter((file) => file.endsWith('.md'))
  .map((file) => `docs/${file}`);
const read = (page) => readFileSync(join(ROOT, page), 'utf8');
const linksOf = (page) =>
  [...read(page).matchAll(/\]\((?!https?:)([^)#]*)#?([^)]*)\)/g)].map(([, path, anchor]) => ({
    target: path ? join(dirname(page), path) : page,
    anchor,
  }));
const anchorsOf = (page) =>
  [...read(page).matchAll(/^#+ (.*)/gm)].map(([, title]) =>
    title
      .toLowerCase()
      .replace(/[^\w -]/g, '')
      .replaceAll(' ', '-'),
  );

test('every link leads to a file, and to a heading that it has', () => {
  const broken = ['README.md', 'CHANGELOG.md', ...manual].flatMap((page) =>
    linksOf(page)
      .filter(
        ({ target, anchor }) => !existsSync(join(ROOT, target)) || (anchor && !anchorsOf(target).includes(anchor)),
      )
      .map(({ target, anchor }) => `${page} -> ${target}#${anchor}`),
  );
  expect(broken).toEqual([]);
});

test('the README links every page', () => {
  expect(linksOf('README.md').map(({ target }) => target)).toEqual(expect.arrayContaining(manual));
});

test('docs/commands.md names every command', () => {
  const page = read('docs/commands.md');
  expect(Object.keys(CTL.commands).filter((name) => !new RegExp(`\`${name}[ \`]`).test(page))).toEqual([]);
});

test("docs/hub.md has each of the hub's error codes, with its status", () => {
  const page = read('docs/hub.md');
  expect(
    Object.entries(STATUS_OF).filter(([code, status]) => !new RegExp(`\`${code}\`.* ${status} `).test(page)),
  ).toEqual([]);
});
