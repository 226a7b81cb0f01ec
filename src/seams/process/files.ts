/** Files that other programs may read, remove or replace at any moment. */
import {
  closeSync,
  constants,
  existsSync,
  mkdirSync,
  openSync,
  readdirSync,
  readSync,
  renameSync,
  statSync,
  unlinkSync,
} from 'node:fs';
import { dirname } from 'node:path';
import { addon } from './native.ts';
import { noteFailure } from './shortage.ts';

export function attempt<Result>(read: () => Result): Result | undefined {
  try {
    return read();
  } catch (error) {
    noteFailure(error);
    return undefined;
  }
}

/** Does not block, even if the path has become a pipe. */
export function withOpenFile<Result>(path: string, use: (fd: number) => Result): Result {
  let fd: number | undefined;
  try {
    fd = openSync(path, constants.O_RDONLY | constants.O_NONBLOCK);
    return use(fd);
  } catch (error) {
    noteFailure(error);
    throw error;
  } finally {
    if (fd !== undefined) closeSync(fd);
  }
}

const smallFile = Buffer.allocUnsafeSlow(64 * 1024);

/** The first 64 KiB. Throws what the system call does. */
export function readSmallFile(path: string): string {
  return withOpenFile(path, (fd) => smallFile.toString('utf8', 0, readSync(fd, smallFile, 0, smallFile.length, 0)));
}

export function listFolder(path: string): string[] {
  return attempt(() => readdirSync(path)) ?? [];
}

export function isSameFile(path: string, otherPath: string): boolean {
  const [file, other] = [path, otherPath].map((name) => attempt(() => statSync(name, { throwIfNoEntry: false })));
  return file !== undefined && file.dev === other?.dev && file.ino === other.ino;
}

/**
 * An atomic rename that stays in memory. ext4 and btrfs start writing a file to disk when it is renamed over another,
 * which takes ten times as long and wakes the disk. Swapping the two does not.
 * `path` must be a file or missing: a folder would be swapped away too.
 */
export function replaceFile(path: string, replacement: string): void {
  if (addon.exchange(replacement, path) === 0) unlinkSync(replacement);
  else renameSync(replacement, path);
}

/** Makes a private folder and its parents. Node's recursive mkdir never returns for a path under /proc. */
export function makeFolder(path: string): void {
  if (existsSync(path)) return;
  makeFolder(dirname(path));
  try {
    mkdirSync(path, 0o700);
  } catch (error) {
    if (!existsSync(path)) throw error;
  }
}
