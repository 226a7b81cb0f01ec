import { appendFileSync, renameSync, truncateSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished } from 'vitest';
import { tailFile } from '../../../src/seams/process/file-tail.ts';
import { test } from '../../support/test.ts';

function tail(path, lookBack = 100) {
  const seen = [];
  onTestFinished(tailFile(path, lookBack, (lines) => seen.push(...lines)));
  return seen;
}

test('waits for folders that do not exist yet, and for the end of a line', async ({ world }) => {
  const seen = tail(join(world.home, 'a/b/log'));
  const path = world.write('a/b/log', 'one\ntw');
  await expect.poll(() => seen).toEqual(['one']);
  appendFileSync(path, 'o\n');
  await expect.poll(() => seen).toEqual(['one', 'two']);
});

test('starts at a whole line near the end of a huge file', ({ world }) => {
  const path = world.write('log', '');
  truncateSync(path, 2 ** 32);
  appendFileSync(path, '\nfirst\nlast\n');
  expect(tail(path, 8)).toEqual(['last']);
  expect(tail(path, 11)).toEqual(['first', 'last']);
});

test('starts again when the file is cut short or replaced', async ({ world }) => {
  const path = world.write('log', 'a long first line\n');
  const seen = tail(path);
  writeFileSync(path, 'cut\n');
  await expect.poll(() => seen.at(-1)).toBe('cut');
  renameSync(world.write('new', 'replaced\n'), path);
  await expect.poll(() => seen.at(-1)).toBe('replaced');
});
