import { readdirSync, readFileSync } from 'node:fs';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { readStat } from '../../../src/seams/process/proc.ts';
import { parseStat } from '../../../src/seams/process/stat.ts';

const own = readFileSync('/proc/self/stat', 'utf8');

function withField(number, value) {
  const fields = own.slice(own.lastIndexOf(')') + 2).split(' ');
  return parseStat(`7 (name) ${fields.with(number - 3, value).join(' ')}`);
}

test('no process name can shift the fields', () => {
  fc.assert(
    fc.property(fc.string({ unit: fc.constantFrom('(', ')', ' ', 'T', '1', '\n'), maxLength: 15 }), (comm) => {
      expect(parseStat(`${process.pid} (${comm}${own.slice(own.lastIndexOf(')'))}`)).toEqual({
        ...parseStat(own),
        comm,
      });
    }),
  );
});

test('a thread is told from its process', () => {
  const thread = readdirSync('/proc/self/task')
    .map(Number)
    .find((id) => id !== process.pid);
  expect(readStat(process.pid)).toMatchObject({ parent: process.ppid, isTask: false });
  expect(readStat(thread).isTask).toBe(true);
});

test('a debugger stop is not Ctrl-Z', () => {
  expect(['T', 't', 'S'].map((state) => withField(3, state).stopped)).toEqual([true, false, false]);
});

test('terminal numbers', () => {
  const devices = [0, (136 << 8) | 3, (136 << 8) | 44 | (256 << 12), (4 << 8) | 2, (4 << 8) | 65];
  expect(devices.map((device) => withField(7, device).tty)).toEqual([
    '',
    '/dev/pts/3',
    '/dev/pts/300',
    '/dev/tty2',
    '/dev/ttyS1',
  ]);
});
