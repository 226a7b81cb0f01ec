/** Reads a log of JSON lines in constant memory, and parses only the lines that can matter. */
import { createHash } from 'node:crypto';
import { closeSync, constants, fstatSync, openSync, readSync } from 'node:fs';
import { parseJsonOrNothing } from '../../../protocol/json.ts';
import { type Fields, fieldsOf } from '../fields.ts';
import { isCountable, type Request } from '../request.ts';
import { type Cursor, newCursor, type Reading } from './reader.ts';

const CHUNK_BYTES = 256 * 1024;
/** Far more than a model can say in one reply. Longer lines are tool output and images. */
const MAX_LINE_BYTES = 4 * 1024 * 1024;
const FINGERPRINT_BYTES = 512;
const LINE_FEED = 0x0a;
const TIME_KEY = '"timestamp":"';

export interface LineFormat {
  /** A line that tells of a request holds one of these. */
  readonly usageMarks: readonly string[];
  /** And one that only sets the context, one of these. */
  readonly contextMarks: readonly string[];
  parse(line: Fields, context: Cursor['context'], path: string): readonly Request[];
}

/** Shared, since a chunk is used up before anything else runs. Pages that no long line has touched cost no memory. */
const buffer = Buffer.allocUnsafeSlow(MAX_LINE_BYTES);

export function withLog<Result>(path: string, use: (fd: number) => Result): Result {
  // Opening a pipe would block.
  const fd = openSync(path, constants.O_RDONLY | constants.O_NONBLOCK);
  try {
    if (!fstatSync(fd).isFile()) throw new Error('it is not a regular file');
    return use(fd);
  } finally {
    closeSync(fd);
  }
}

/** Valid until the next call. */
export function bytesAt(fd: number, offset: number, length: number): Buffer {
  return buffer.subarray(0, readSync(fd, buffer, 0, length, offset));
}

function fingerprintAt(fd: number, offset: number): string {
  const length = Math.min(offset, FINGERPRINT_BYTES);
  const hash = createHash('sha1').update(bytesAt(fd, offset - length, length));
  return `${fstatSync(fd).ino}:${hash.digest('base64')}`;
}

/** Whether the file still holds what the cursor has passed. */
export function continues(path: string, { offset, fingerprint }: Cursor): boolean {
  return offset > 0 && withLog(path, (fd) => fingerprintAt(fd, offset)) === fingerprint;
}

function isAllBefore(chunk: Buffer, time: string): boolean {
  let key = chunk.indexOf(TIME_KEY);
  if (key < 0) return false;
  for (; key >= 0; key = chunk.indexOf(TIME_KEY, key + 1)) {
    const start = key + TIME_KEY.length;
    if (chunk.toString('latin1', start, start + time.length) >= time) return false;
  }
  return true;
}

function markedLines(chunk: Buffer, marks: readonly string[]): string[] {
  const ends = new Map<number, number>();
  for (const mark of marks) {
    for (let hit = chunk.indexOf(mark); hit >= 0; ) {
      const feed = chunk.indexOf(LINE_FEED, hit);
      const end = feed < 0 ? chunk.length : feed;
      ends.set(chunk.lastIndexOf(LINE_FEED, hit) + 1, end);
      hit = chunk.indexOf(mark, end);
    }
  }
  return [...ends].sort(([a], [b]) => a - b).map(([start, end]) => chunk.toString('utf8', start, end));
}

/** Whole lines from `offset`, or else what there is of the last one. */
function chunkAt(fd: number, offset: number): { chunk: Buffer; isLast: boolean } {
  for (let length = CHUNK_BYTES; length <= MAX_LINE_BYTES; length *= 2) {
    const bytes = bytesAt(fd, offset, length);
    if (bytes.length < length) return { chunk: bytes, isLast: true };
    const end = bytes.lastIndexOf(LINE_FEED) + 1;
    if (end > 0) return { chunk: bytes.subarray(0, end), isLast: false };
  }
  return { chunk: buffer, isLast: false };
}

export async function* readLineLog(format: LineFormat, { path, cursor, since }: Reading) {
  if (!continues(path, cursor)) Object.assign(cursor, newCursor());
  const allMarks = [...format.contextMarks, ...format.usageMarks];
  const sinceText = since && new Date(since).toISOString().slice(0, 19);

  function step(fd: number): { requests: Request[]; isLast: boolean } {
    const { chunk, isLast } = chunkAt(fd, cursor.offset);
    const marks = sinceText && isAllBefore(chunk, sinceText) ? format.contextMarks : allMarks;
    const lines = chunk === buffer ? [] : markedLines(chunk, marks);
    // A last line with no line feed counts if it is whole, and is read again either way.
    cursor.offset += isLast ? chunk.lastIndexOf(LINE_FEED) + 1 : chunk.length;
    if (isLast) cursor.fingerprint = fingerprintAt(fd, cursor.offset);
    const requests = lines.flatMap((text) => format.parse(fieldsOf(parseJsonOrNothing(text)), cursor.context, path));
    return { requests: requests.filter(isCountable), isLast };
  }

  for (;;) {
    const { requests, isLast } = withLog(path, step);
    yield requests;
    if (isLast) return;
  }
}
