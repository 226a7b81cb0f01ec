import { existsSync } from 'node:fs';
import { expect, onTestFinished, vi } from 'vitest';
import { ANY_CHANGE, watchFile } from '../../../src/seams/process/folder-watch.ts';
import { watchInode } from '../../../src/seams/process/inotify.ts';
import { test } from '../../support/test.ts';

vi.mock('../../../src/seams/process/inotify.ts', { spy: true });

test('with no watches left, files that are yet to exist are awaited quietly, and then followed', ({ world }) => {
  vi.useFakeTimers({ toFake: ['setInterval', 'clearInterval'] });
  vi.mocked(watchInode).mockImplementation((path) => {
    throw Object.assign(new Error('refused'), { code: existsSync(path) ? 'ENOSPC' : 'ENOENT' });
  });
  const listeners = Array.from({ length: 100 }, () => vi.fn());
  const stops = listeners.map((heard, index) => watchFile(`${world.home}/${index}/deep/file`, ANY_CHANGE, heard));
  onTestFinished(() => {
    for (const stop of stops) stop();
    vi.useRealTimers();
  });
  vi.advanceTimersByTime(10_000);
  expect(listeners.filter(({ mock }) => mock.calls.length > 0).length).toBeLessThan(10);
  for (const content of ['made', 'changed']) {
    listeners[99].mockClear();
    world.write('99/deep/file', content);
    vi.advanceTimersByTime(500);
    expect(listeners[99]).toHaveBeenCalled();
    vi.advanceTimersByTime(2000);
  }
});
