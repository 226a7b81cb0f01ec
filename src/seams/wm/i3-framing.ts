/** The framing of i3's and sway's IPC: a magic word, the payload's length, a type, the payload. */
import { endianness } from 'node:os';
import { MAX_REPLY_BYTES } from '../process/exchange.ts';

const MAGIC = 'i3-ipc';
const LENGTH_AT = 6;
const TYPE_AT = 10;
const HEADER_BYTES = 14;
/** Numbers are in the machine's own byte order. */
const ORDER = endianness();

export interface Frame {
  readonly type: number;
  readonly payload: Buffer;
}

export function encodeFrame(type: number, text: string): Buffer {
  const frame = Buffer.from(MAGIC.padEnd(HEADER_BYTES) + text);
  frame[`writeUInt32${ORDER}`](frame.length - HEADER_BYTES, LENGTH_AT);
  frame[`writeUInt32${ORDER}`](type, TYPE_AT);
  return frame;
}

export class FrameSplitter {
  #parts: Buffer[] = [];
  #held = 0;
  #needed = HEADER_BYTES;

  /** Returns the completed frames. Throws on bytes that are no frame, after which the stream is of no use. */
  push(chunk: Buffer): Frame[] {
    this.#parts.push(chunk);
    this.#held += chunk.length;
    if (this.#held < this.#needed) return [];
    const frames: Frame[] = [];
    let rest = this.#parts.length === 1 ? chunk : Buffer.concat(this.#parts);
    for (this.#needed = sizeOf(rest); rest.length >= this.#needed; this.#needed = sizeOf(rest)) {
      frames.push({ type: rest[`readUInt32${ORDER}`](TYPE_AT), payload: rest.subarray(HEADER_BYTES, this.#needed) });
      rest = rest.subarray(this.#needed);
    }
    this.#parts = rest.length > 0 ? [rest] : [];
    this.#held = rest.length;
    return frames;
  }
}

/** The size of the first frame, as far as these bytes tell. */
function sizeOf(bytes: Buffer): number {
  if (bytes.length < HEADER_BYTES) return HEADER_BYTES;
  if (bytes.toString('latin1', 0, LENGTH_AT) !== MAGIC) throw new Error('the socket does not speak the i3 protocol');
  const length = bytes[`readUInt32${ORDER}`](LENGTH_AT);
  if (length > MAX_REPLY_BYTES) throw new Error(`a message is longer than ${MAX_REPLY_BYTES} bytes`);
  return HEADER_BYTES + length;
}
