import fc from 'fast-check';
import { expect, test } from 'vitest';
import { formatAge, parseDuration } from '../../src/core/duration.ts';
import { abbreviateHome, printable, printableJson } from '../../src/core/text.ts';

const hostile = fc.string({
  unit: fc.oneof(fc.constantFrom('\x1b', '\x9b', '\x7f', '\n', '\u202e'), fc.string({ unit: 'binary', maxLength: 1 })),
});

test('printable text has no control or direction characters', () => {
  fc.assert(fc.property(hostile, (text) => !/[\p{Cc}\u202e]/u.test(printable(text))));
});

test('printable leaves every script and emoji alone', () => {
  expect(printable('日本語 עברית 👩‍💻 é')).toBe('日本語 עברית 👩‍💻 é');
});

test('printable JSON keeps the value', () => {
  fc.assert(
    fc.property(hostile, (text) => {
      expect(JSON.parse(printableJson({ text }))).toEqual({ text });
      expect(printableJson({ text })).not.toMatch(/[\p{Cc}\u202e]/u);
    }),
  );
});

test('only the home folder itself becomes ~', () => {
  expect(['/home/a', '/home/a/x', '/home/ab'].map((path) => abbreviateHome(path, '/home/a'))).toEqual([
    '~',
    '~/x',
    '/home/ab',
  ]);
});

test('durations read as Go writes them', () => {
  expect(['250ms', '1.5s', '1h30m', '', '5', '5 s', '-1s', '1d', '1s!'].map(parseDuration)).toEqual([
    250,
    1500,
    5_400_000,
    ...Array(6),
  ]);
  fc.assert(
    fc.property(
      fc.nat(99),
      fc.nat(59),
      (hours, seconds) => parseDuration(`${hours}h${seconds}s`) === (hours * 3600 + seconds) * 1000,
    ),
  );
});

test('ages', () => {
  expect([-5, 45, 53 * 60, 64 * 60, 51 * 3600].map((seconds) => formatAge(seconds * 1000))).toEqual([
    '0s',
    '45s',
    '53m',
    '1h04m',
    '2d3h',
  ]);
});
