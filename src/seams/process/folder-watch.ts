import { statSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { codeOf } from '../../protocol/errors.ts';
import { attempt, listFolder } from './files.ts';
import { IN, watchInode } from './inotify.ts';
import type { Stop } from './native.ts';
import { pollInstead } from './polling.ts';
import { afterShortage } from './shortage.ts';

export const APPEARED = IN.CREATE | IN.MOVED_TO;
export const VANISHED = IN.DELETE | IN.MOVED_FROM;
export const ANY_CHANGE = APPEARED | VANISHED | IN.MODIFY;

const FOLDER_LOST = IN.IGNORED | IN.MOVE_SELF | IN.OVERFLOW;

function stampOf(path: string, mask: number): string {
  const file = attempt(() => statSync(path, { throwIfNoEntry: false }));
  return mask & IN.MODIFY ? `${file?.ino} ${file?.size} ${file?.ctimeMs}` : `${file?.ino}`;
}

/** Differs after a change that inotify would have reported, to the one entry or else to any. */
function fingerprint(folder: string, mask: number, entry: string | undefined): string {
  return (entry ? [entry] : listFolder(folder)).map((name) => `${name} ${stampOf(join(folder, name), mask)}`).join();
}

function watch(path: string, mask: number, entry: string | undefined, changed: (name?: string) => void): Stop {
  let stop: Stop = () => {};

  function restart(): void {
    stop();
    stop = start();
    changed();
  }

  function hear(event: number, name: string): void {
    if (event & FOLDER_LOST) restart();
    else if (entry === undefined || name === entry) changed(name);
  }

  function start(): Stop {
    try {
      return watchInode(path, mask | IN.MOVE_SELF, hear);
    } catch (error) {
      // No folder can ever have this name.
      if (codeOf(error) === 'EINVAL' || codeOf(error) === 'ENAMETOOLONG') return () => {};
      const isMissing = codeOf(error) === 'ENOENT' || codeOf(error) === 'ENOTDIR';
      return isMissing && path !== dirname(path) ? awaitCreation() : poll(error);
    }
  }

  function awaitCreation(): Stop {
    const stopParent = watch(dirname(path), APPEARED, basename(path), restart);
    // It may have been made before the parent's watch began.
    const madeMeanwhile = attempt(() => statSync(path, { throwIfNoEntry: false }))?.isDirectory();
    const again = madeMeanwhile ? setImmediate(restart) : undefined;
    return () => {
      clearImmediate(again);
      stopParent();
    };
  }

  function poll(refusal: unknown): Stop {
    let [last, beforeLast] = [fingerprint(path, mask, entry), ''];
    function look(): void {
      const now = fingerprint(path, mask, entry);
      // File times are coarse and may hide a second write, so a write is told twice.
      const isNews = now !== last || (mask & IN.MODIFY && now !== beforeLast);
      [last, beforeLast] = [now, last];
      if (isNews) changed();
    }
    return pollInstead(path, refusal, { look, retry: restart });
  }

  stop = start();
  return () => stop();
}

function watchThroughShortage(...[path, mask, entry, changed]: Parameters<typeof watch>): Stop {
  const stops = [watch(path, mask, entry, changed), afterShortage(() => changed())];
  return () => {
    for (const stop of stops) stop();
  };
}

/**
 * Watches a folder by path: it need not exist yet, and may be removed and made again.
 * `changed` gets the entry's name, or nothing when any entry may have changed.
 */
export function watchFolder(path: string, mask: number, changed: (name?: string) => void): Stop {
  return watchThroughShortage(path, mask, undefined, changed);
}

export function watchFile(path: string, mask: number, changed: () => void): Stop {
  return watchThroughShortage(dirname(path), mask, basename(path), () => changed());
}
