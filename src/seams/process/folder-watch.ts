import { existsSync } from 'node:fs';
import { basename, dirname } from 'node:path';
import { codeOf, messageOf } from '../../protocol/errors.ts';
import { logFault } from '../../protocol/log.ts';
import { IN, watchInode } from './inotify.ts';
import type { Stop } from './native.ts';

export const APPEARED = IN.CREATE | IN.MOVED_TO;
export const VANISHED = IN.DELETE | IN.MOVED_FROM;
export const ANY_CHANGE = APPEARED | VANISHED | IN.MODIFY;

const FOLDER_LOST = IN.IGNORED | IN.MOVE_SELF | IN.OVERFLOW;
const POLL_MS = 500;

/**
 * Watches a folder by path: it need not exist yet, and may be removed and made again.
 * `changed` gets the entry's name, or nothing when any entry may have changed.
 */
export function watchFolder(path: string, mask: number, changed: (name?: string) => void): Stop {
  let stop: Stop = () => {};

  function restart(): void {
    stop();
    stop = start();
    changed();
  }

  function start(): Stop {
    try {
      return watchInode(path, mask | IN.MOVE_SELF, (event, name) => (event & FOLDER_LOST ? restart() : changed(name)));
    } catch (error) {
      const isMissing = codeOf(error) === 'ENOENT' || codeOf(error) === 'ENOTDIR';
      if (isMissing && path !== dirname(path)) return awaitCreation();
      logFault('file watching', `${messageOf(error)}; polling instead (ENOSPC or EMFILE: raise the fs.inotify limits)`);
      const timer = setTimeout(restart, POLL_MS);
      return () => clearTimeout(timer);
    }
  }

  function awaitCreation(): Stop {
    const stopParent = watchFolder(dirname(path), APPEARED, (name) => {
      if (name === undefined || name === basename(path)) restart();
    });
    // It may have been made before the parent's watch began.
    const madeMeanwhile = existsSync(path) ? setImmediate(restart) : undefined;
    return () => {
      clearImmediate(madeMeanwhile);
      stopParent();
    };
  }

  stop = start();
  return () => stop();
}

export function watchFile(path: string, mask: number, changed: () => void): Stop {
  const fileName = basename(path);
  return watchFolder(dirname(path), mask, (name) => {
    if (name === undefined || name === fileName) changed();
  });
}
