import { codeOf } from '../../protocol/errors.ts';
import { IN, watchInode } from './inotify.ts';
import type { Stop } from './native.ts';
import { INOTIFY_LIMITS, pollInstead } from './polling.ts';

const FIRST_DELAY_MS = 20;
const BUSY_DELAY_MS = 200;

/**
 * Calls `printed` shortly after anything is written to a terminal, at most five times a second.
 * Only a parent is told when a process stops or continues, but the shell prints a line for Ctrl-Z and for `fg`.
 */
export function watchTerminalOutput(tty: string, printed: () => void): Stop {
  let stopWatch: Stop | undefined;
  let timer: NodeJS.Timeout | undefined;
  let lastCall = Number.NEGATIVE_INFINITY;

  function arm(): void {
    stopWatch?.();
    try {
      stopWatch = watchInode(tty, IN.MODIFY, rest);
    } catch (error) {
      // Meanwhile the backstop notices a stop.
      if (INOTIFY_LIMITS[codeOf(error) ?? '']) stopWatch = pollInstead(tty, error, { retry: arm });
    }
  }

  // Unwatched while it rests, so a streaming reply does not wake us for every write.
  function rest(): void {
    stopWatch?.();
    timer = setTimeout(wake, performance.now() - lastCall < BUSY_DELAY_MS ? BUSY_DELAY_MS : FIRST_DELAY_MS);
  }

  function wake(): void {
    lastCall = performance.now();
    arm();
    printed();
  }

  arm();
  return () => {
    clearTimeout(timer);
    stopWatch?.();
  };
}
