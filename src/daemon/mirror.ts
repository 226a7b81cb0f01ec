import { closeSync, existsSync, openSync, renameSync, rmSync, writevSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { codeOf, diskFix, isDiskFull, messageOf } from '../protocol/errors.ts';
import { clearFault, logFault } from '../protocol/log.ts';
import { attempt, makeFolder, replaceFile } from '../seams/process/files.ts';
import { VANISHED, watchFile } from '../seams/process/folder-watch.ts';
import type { Lock } from '../seams/process/lock.ts';
import type { Publisher } from './publisher.ts';

const RETRY_MS = 1000;
/** Lets an `rm -r` of the folder finish, where writing at once would make it fail. */
const REWRITE_DELAY_MS = 100;

/** From its parts, since joining them would leave a copy of the whole state to be collected after every change. */
function writeNewFile(path: string, parts: Buffer[]): void {
  const fd = openSync(path, 'wx', 0o600);
  try {
    const length = parts.reduce((sum, part) => sum + part.length, 0);
    if (writevSync(fd, parts) < length)
      throw Object.assign(new Error('ENOSPC: no space left on device, write'), { code: 'ENOSPC' });
  } finally {
    closeSync(fd);
  }
}

/** Keeps state.json equal to the newest publication. Readers never see a partial file. */
export function startMirror(path: string, publisher: Publisher, lock: Lock): void {
  // The lock makes this daemon the only writer, so one name will do and a crash leaves nothing to pile up.
  const temporary = join(dirname(path), `.state-new-${basename(path)}`);
  let repair: NodeJS.Timeout | undefined;
  let isOurFile = false;

  function replace(): void {
    writeNewFile(temporary, publisher.current().fileParts());
    if (isOurFile) replaceFile(path, temporary);
    else renameSync(temporary, path);
    isOurFile = true;
  }

  /** A missing file is better than one that shows old statuses, and its blocks may be enough for the new one. */
  function replaceEvenIfFull(): void {
    try {
      replace();
    } catch (error) {
      if (!isDiskFull(error)) throw error;
      for (const file of [temporary, path]) rmSync(file, { force: true });
      replace();
    }
  }

  function write(prepare?: () => void): void {
    try {
      prepare?.();
      replaceEvenIfFull();
      clearFault(path);
    } catch (error) {
      attempt(() => rmSync(temporary, { force: true }));
      const isFolderRemoved = codeOf(error) === 'ENOENT' && !existsSync(dirname(path));
      // The call that failed is left out, so that the same fault reads the same each time.
      const cause = messageOf(error).replace(/^(E[A-Z]+: [^,]+),.*/s, '$1');
      if (!isFolderRemoved) logFault(path, `cannot be written (${cause}); the socket still serves`, diskFix(error));
      scheduleRepair(RETRY_MS);
    }
  }

  function writeFromScratch(): void {
    repair = undefined;
    write(() => {
      makeFolder(dirname(path));
      attempt(() => lock.hold());
      rmSync(temporary, { force: true });
    });
  }

  function scheduleRepair(delayMs: number): void {
    isOurFile = false;
    if (!repair) repair = setTimeout(writeFromScratch, delayMs);
  }

  writeFromScratch();
  publisher.subscribe(() => write());
  watchFile(path, VANISHED, () => {
    if (!existsSync(path)) scheduleRepair(REWRITE_DELAY_MS);
  });
}
