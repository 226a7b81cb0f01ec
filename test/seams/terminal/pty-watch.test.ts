import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { PtyWatch } from '../../../src/seams/terminal/pty-watch.ts';

const listeners = vi.hoisted(() => new Set<() => void>());

vi.mock('../../../src/seams/process/folder-watch.ts', async (original) => ({
  ...(await original()),
  watchFolder(_path, _mask, listener) {
    listeners.add(listener);
    return () => listeners.delete(listener);
  },
}));

beforeEach(() => void vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout', 'performance'] }));
afterEach(() => void vi.useRealTimers());

function makePty() {
  for (const listener of [...listeners]) listener();
}

test('a minute of ptys costs few looks, and after a quiet spell the next is prompt', () => {
  const look = vi.fn();
  const watch = new PtyWatch(look);
  for (let made = 0; made < 6000; made++) {
    watch.start();
    makePty();
    vi.advanceTimersByTime(10);
  }
  expect(look.mock.calls.length).toBeLessThan(25);

  vi.advanceTimersByTime(10_000);
  look.mockClear();
  makePty();
  vi.advanceTimersByTime(30);
  expect(look).toHaveBeenCalledOnce();
  watch.stop();
  expect(listeners.size).toBe(0);
});
