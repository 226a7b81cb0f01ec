import { fstatSync, readSync } from 'node:fs';
import { attempt, withOpenFile } from '../../process/files.ts';

const SIZES = [16, 128].map((kibibytes) => kibibytes * 1024);
export const MAX_LOOK_BACK_BYTES = 1024 * 1024;

/** How far from its end a transcript must be read to take in the last reply. Single lines run to tens of kilobytes. */
export function lookBackFor(path: string): number {
  function holdsReply(fd: number, bytes: number): boolean {
    const start = fstatSync(fd).size - bytes;
    if (start <= 0) return true;
    const tail = Buffer.allocUnsafe(bytes);
    const text = tail.subarray(0, readSync(fd, tail, 0, bytes, start));
    const firstLine = text.indexOf('\n');
    return firstLine >= 0 && text.includes('"assistant"', firstLine);
  }
  return attempt(() => withOpenFile(path, (fd) => SIZES.find((bytes) => holdsReply(fd, bytes)))) ?? MAX_LOOK_BACK_BYTES;
}
