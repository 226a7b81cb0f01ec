import { fstatSync, readSync } from 'node:fs';
import { LineSplitter } from '../../protocol/lines.ts';
import { attempt, withOpenFile } from './files.ts';
import { ANY_CHANGE, watchFile } from './folder-watch.ts';
import type { Stop } from './native.ts';

/** However large a file is or grows, one read looks at no more than its last part. */
const MAX_READ_BYTES = 1024 * 1024;

/**
 * Follows a file of lines, starting at most `lookBackBytes` before its present end.
 * The first lines, if there are any, are delivered before this returns.
 */
export function tailFile(path: string, lookBackBytes: number, deliver: (lines: string[]) => void): Stop {
  let splitter = new LineSplitter(MAX_READ_BYTES);
  let inode: number | undefined;
  let offset = 0;
  let window = lookBackBytes;

  function readNew(fd: number): string[] {
    const { ino, size } = fstatSync(fd);
    if (ino !== inode || size < offset) {
      splitter = new LineSplitter(MAX_READ_BYTES);
      inode = ino;
      offset = 0;
    }
    if (size - offset > window) {
      // One byte early, so that a line which starts exactly there is kept.
      offset = size - window - 1;
      splitter.skipLine();
    }
    const chunk = Buffer.allocUnsafe(size - offset);
    const count = readSync(fd, chunk, 0, chunk.length, offset);
    offset += count;
    return splitter.push(chunk.subarray(0, count)).filter((line) => line !== null);
  }

  function catchUp(): void {
    const lines = attempt(() => withOpenFile(path, readNew));
    window = MAX_READ_BYTES;
    if (lines?.length) deliver(lines);
  }

  const stop = watchFile(path, ANY_CHANGE, catchUp);
  catchUp();
  return stop;
}
