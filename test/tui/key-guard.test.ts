import { expect, test } from 'vitest';
import { KeyGuard } from '../../src/tui/key-guard.ts';

test('keys are stray for a moment after one prompt replaces another, even across a gap', () => {
  const guard = new KeyGuard();
  guard.drawn('first', 0);
  expect(guard.isStray('1', 10)).toBe(false);
  guard.drawn(undefined, 5000);
  guard.drawn('second', 5100);
  expect([5200, 5790, 5810].map((now) => guard.isStray('1', now))).toEqual([true, true, false]);
});

test('a key that is held down allows no later prompt, until it is pressed anew', () => {
  const guard = new KeyGuard();
  for (let now = 0; now < 3000; now += 40) guard.isStray('y', now);
  guard.drawn('late', 3000);
  expect([3001, 3040, 3600].map((now) => guard.isStray('y', now))).toEqual([true, true, false]);
});
