import { closeSync, openSync, readSync } from 'node:fs';
import { codeOf } from '../../protocol/errors.ts';
import { LineSplitter } from '../../protocol/lines.ts';
import { decodeLine, type LoggedEvent } from './line.ts';

const CHUNK_BYTES = 64 * 1024;
const MAX_LINE_BYTES = 1024 * 1024;

export interface ReadOptions {
  /** The line that it cuts in two is skipped like any torn one. */
  readonly offset?: number;
  /** Only lines that hold this text are parsed. */
  readonly holding?: string;
}

/** In file order, a chunk at a time. Returns the number of lines that could not be read. */
export function readEvents(path: string, take: (event: LoggedEvent) => void, options: ReadOptions = {}): number {
  const { offset = 0, holding } = options;
  const splitter = new LineSplitter(MAX_LINE_BYTES);
  let damaged = 0;

  function read(text: string | null): void {
    if (holding && !text?.includes(holding)) return;
    // A power cut can leave zeros before the next line, and an editor a byte order mark.
    const event = text ? decodeLine(text.slice(Math.max(0, text.indexOf('{')))) : undefined;
    if (event) take(event);
    else if (text?.trim() !== '') damaged++;
  }

  let fd: number;
  try {
    fd = openSync(path, 'r');
  } catch (error) {
    // Retention or a purge has taken it since it was listed.
    if (codeOf(error) === 'ENOENT') return 0;
    throw error;
  }
  try {
    for (let position = offset, length = 1; length > 0; position += length) {
      const chunk = Buffer.allocUnsafe(CHUNK_BYTES);
      length = readSync(fd, chunk, 0, CHUNK_BYTES, position);
      for (const text of splitter.push(chunk.subarray(0, length))) read(text);
    }
    read(splitter.takeRest());
  } finally {
    closeSync(fd);
  }
  return damaged;
}
