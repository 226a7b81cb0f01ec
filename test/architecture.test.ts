import { readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { ROOT } from './support/tools.ts';

/** What each layer may import besides itself. The linter checks for cycles. */
const ALLOWED = {
  core: [],
  protocol: ['core/'],
  seams: ['core/', 'protocol/'],
  history: ['core/', 'protocol/'],
  daemon: ['core/', 'protocol/', 'history/', 'seams/', 'ctl/quick.ts'],
  ctl: ['core/', 'protocol/', 'history/', 'bars/display/', 'bars/recipes/'],
  // Only to set up and to probe.
  'ctl/setup': ['core/', 'protocol/', 'seams/'],
  // It watches its own output for the end of the link.
  'ctl/remote': ['core/', 'protocol/', 'seams/process/'],
  'ctl/history': ['core/', 'protocol/', 'history/', 'ctl/setup/'],
  'ctl/timeline': ['core/', 'protocol/', 'history/', 'ctl/history/', 'tui/line.ts', 'tui/status.ts'],
  'ctl/doctor': ['core/', 'protocol/', 'history/', 'seams/', 'ctl/setup/'],
  tui: ['core/', 'protocol/', 'history/'],
  hub: ['core/', 'protocol/', 'history/', 'seams/agents/', 'seams/process/', 'tui/feed.ts'],
  // Types, and what the terminal's views and the timeline's page say in the same way.
  web: ['core/', 'protocol/', 'tui/status.ts', 'ctl/timeline/page-style.ts'],
  // Cards read the same in a command and in the live list, and edit config.json as setup edits other files.
  'hub/cards': ['core/', 'protocol/', 'hub/', 'tui/line.ts', 'tui/cards/card-lines.ts', 'ctl/setup/'],
  bars: ['core/', 'protocol/', 'seams/process/', 'tui/feed.ts', 'tui/line.ts'],
  'bars/waybar': ['core/', 'protocol/', 'tui/feed.ts', 'tui/line.ts'],
  // The broker watches files and owns a process.
  'bars/display': ['core/', 'protocol/', 'seams/process/', 'bars/waybar/', 'tui/line.ts', 'ctl/setup/user-file.ts'],
};

const sources = readdirSync(join(ROOT, 'src'), { recursive: true })
  .filter((file) => /\.tsx?$/.test(file))
  .map((file) => ({
    file,
    layer: Object.keys(ALLOWED).findLast((layer) => file.startsWith(`${layer}/`)),
    text: readFileSync(join(ROOT, 'src', file), 'utf8'),
  }));

const importsOf = (text) => [...text.matchAll(/(?:from |import\()'([^']+)'/g)].map(([, specifier]) => specifier);

test('imports run one way', () => {
  const violations = sources.flatMap(({ file, layer, text }) =>
    importsOf(text)
      .filter((specifier) => specifier.startsWith('.'))
      .map((specifier) => join(dirname(file), specifier))
      .filter((target) => ![`${layer}/`, ...ALLOWED[layer]].some((prefix) => target.startsWith(prefix)))
      .map((target) => `${file} imports ${target}`),
  );
  expect(sources.length).toBeGreaterThan(20);
  expect(violations).toEqual([]);
});

test('the core has no I/O, packages or clock', () => {
  for (const { file, text } of sources.filter(({ layer }) => layer === 'core')) {
    expect([file, importsOf(text).filter((specifier) => !specifier.startsWith('./'))]).toEqual([file, []]);
    expect(text).not.toMatch(/Date\.now|new Date\(\)|\bprocess\.\w|setTimeout/);
  }
});

test('the daemon does not load yargs or blessed', () => {
  const loaded = (file) => {
    const specifiers = [...readFileSync(file, 'utf8').matchAll(/(?:\bfrom|\bimport) ?"([\w./:@-]+)"/g)].map(
      ([, name]) => name,
    );
    return specifiers.flatMap((name) => (name.startsWith('.') ? loaded(join(dirname(file), name)) : [name]));
  };
  const cli = readdirSync(join(ROOT, 'dist/parts')).find((file) => file.startsWith('switchboard-cli-'));
  const modules = ['switchboard.js', `parts/${cli}`].flatMap((file) => loaded(join(ROOT, 'dist', file)));
  expect(modules).toContain('node:net');
  expect(modules.filter((name) => !name.startsWith('node:'))).toEqual([]);
});
