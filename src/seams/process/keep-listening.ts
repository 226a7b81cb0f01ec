import { existsSync } from 'node:fs';
import { messageOf } from '../../protocol/errors.ts';
import { logFault } from '../../protocol/log.ts';
import { VANISHED, watchFile } from './folder-watch.ts';
import type { Stop } from './native.ts';

const SETTLE_MS = 100;
const RETRY_MS = 2000;

/** A socket's file goes with its folder at logout, or with a cleaner of /tmp. Then `listen` is tried until it works. */
export function keepListening(path: string, listen: () => unknown): Stop {
  let timer: NodeJS.Timeout | undefined;

  async function listenAgain(): Promise<void> {
    if (existsSync(path)) return;
    try {
      await listen();
    } catch (error) {
      logFault(path, `cannot listen again: ${messageOf(error)}`);
      timer = setTimeout(listenAgain, RETRY_MS);
    }
  }

  return watchFile(path, VANISHED, () => {
    clearTimeout(timer);
    timer = setTimeout(listenAgain, SETTLE_MS);
  });
}
