import { closeSync, existsSync, openSync, renameSync, rmSync, writevSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { messageOf } from '../protocol/errors.ts';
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
    if (writevSync(fd, parts) < length) throw new Error('the disk is full');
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

  function write(): void {
    try {
      writeNewFile(temporary, publisher.current().fileParts());
      if (isOurFile) replaceFile(path, temporary);
      else renameSync(temporary, path);
      isOurFile = true;
      clearFault(path);
    } catch (error) {
      if (existsSync(dirname(path))) logFault(path, `cannot be written: ${messageOf(error)}`);
      scheduleRepair(RETRY_MS);
    }
  }

  function writeFromScratch(): void {
    repair = undefined;
    attempt(() => makeFolder(dirname(path)));
    attempt(() => lock.hold());
    attempt(() => rmSync(temporary, { force: true }));
    write();
  }

  function scheduleRepair(delayMs: number): void {
    isOurFile = false;
    if (!repair) repair = setTimeout(writeFromScratch, delayMs);
  }

  writeFromScratch();
  publisher.subscribe(write);
  watchFile(path, VANISHED, () => {
    if (!existsSync(path)) scheduleRepair(REWRITE_DELAY_MS);
  });
}
