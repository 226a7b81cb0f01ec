import fc from 'fast-check';
import { expect, test } from 'vitest';
import { fitSessions, isRed } from '../../src/core/overflow.ts';

const rows = (statuses) => statuses.map((status, index) => ({ status, index }));
const indexes = (list) => list.map(({ index }) => index);

test('a red session takes the place of the last one that is not red', () => {
  const { shown, hidden } = fitSessions(rows(['idle', 'working', 'idle', 'error', 'idle', 'permission']), 4);
  expect([indexes(shown), indexes(hidden)]).toEqual([
    [0, 1, 3, 5],
    [2, 4],
  ]);
});

test('every place is used, order is kept, and red is hidden only behind red', () => {
  const statuses = fc.array(fc.constantFrom('working', 'idle', 'permission', 'error', 'unknown'));
  fc.assert(
    fc.property(statuses, fc.nat(12), (list, max) => {
      const { shown, hidden } = fitSessions(rows(list), max);
      expect(shown.length).toBe(Math.min(max, list.length));
      expect(shown.length + hidden.length).toBe(list.length);
      expect(indexes(shown)).toEqual(indexes(shown).toSorted((a, b) => a - b));
      expect(hidden.some(isRed) && !shown.every(isRed)).toBe(false);
    }),
  );
});
