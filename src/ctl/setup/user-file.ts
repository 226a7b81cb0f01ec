/** A file of the user's, however they manage it: a plain file, a link into a dotfiles repository, or a read-only copy. */
import {
  accessSync,
  appendFileSync,
  chmodSync,
  constants,
  lstatSync,
  readFileSync,
  realpathSync,
  renameSync,
  rmSync,
  statSync,
  truncateSync,
  writeFileSync,
} from 'node:fs';
import { dirname } from 'node:path';
import { currentUid } from '../../protocol/paths.ts';
import { attempt, makeFolder } from '../../seams/process/files.ts';

const MAX_BYTES = 4 * 1024 * 1024;

/** Nothing if there is no such file. */
export function readUserFile(path: string): string | undefined {
  const stat = statSync(path, { throwIfNoEntry: false });
  if (!stat && lstatSync(path, { throwIfNoEntry: false }))
    throw new Error('it is a link to a file that does not exist');
  if (!stat) return undefined;
  if (!stat.isFile()) throw new Error('it is not a regular file');
  if (stat.size > MAX_BYTES) throw new Error('it is larger than 4 MiB');
  const bytes = readFileSync(path);
  const text = attempt(() => new TextDecoder('utf-8', { fatal: true, ignoreBOM: true }).decode(bytes));
  if (text === undefined) throw new Error('it is not UTF-8 text');
  return text;
}

export function checkWritable(path: string): void {
  const stat = statSync(path, { throwIfNoEntry: false });
  // Root could write to it all the same, but its manager did not mean anyone to.
  if (stat && ((stat.mode & 0o200) === 0 || !attempt(() => accessSync(path, constants.W_OK) ?? true))) {
    const target = realpathSync(path);
    throw new Error(target === path ? 'it is read-only' : `it is a link to ${target}, which is read-only`);
  }
}

/** The file grows before any of it is replaced, so that a full disk leaves it as it was. */
function overwrite(path: string, size: number, content: Buffer): void {
  try {
    appendFileSync(path, content.subarray(size));
  } catch (error) {
    attempt(() => truncateSync(path, size));
    throw error;
  }
  writeFileSync(path, content, { flag: 'r+' });
  truncateSync(path, content.length);
}

/** Writes through links, and keeps the mode. `expected` is what the user was shown a change to. */
export function writeUserFile(path: string, expected: string | undefined, text: string | undefined): void {
  if (readUserFile(path) !== expected) throw new Error('it changed meanwhile; run the command again');
  if (text === undefined) {
    rmSync(path);
    return;
  }
  makeFolder(dirname(path));
  const target = expected === undefined ? path : realpathSync(path);
  const stat = statSync(target, { throwIfNoEntry: false });
  // Replacing the file would break a hard link, or change its owner.
  if (stat && (stat.nlink > 1 || stat.uid !== currentUid())) {
    overwrite(target, stat.size, Buffer.from(text));
    return;
  }
  const temporary = `${target}.switchboard-${process.pid}`;
  try {
    writeFileSync(temporary, text, { mode: 0o600, flag: 'wx', flush: true });
    if (stat) chmodSync(temporary, stat.mode);
    renameSync(temporary, target);
  } finally {
    rmSync(temporary, { force: true });
  }
}
