/**
 * Runs tmux commands the way its own client does, but with no process to start. A connection lasts for one command
 * line and never attaches, so no size, count or hook of the user's is touched. Protocol 8, as of tmux 3.1.
 */
import { exchange } from '../calls.ts';

const PROTOCOL_VERSION = 8;
const HEADER_BYTES = 16;
const STDERR = 2;

const MESSAGE = {
  IDENTIFY_FLAGS: 100,
  IDENTIFY_TERM: 101,
  IDENTIFY_TTYNAME: 102,
  IDENTIFY_DONE: 106,
  IDENTIFY_CLIENTPID: 107,
  IDENTIFY_CWD: 108,
  COMMAND: 200,
  EXIT: 203,
  WRITE_OPEN: 303,
  WRITE: 304,
  WRITE_READY: 305,
  WRITE_CLOSE: 306,
} as const;

/** A notice that a newer server may send to any client. */
const FLAGS_MESSAGE = 218;

/** The server speaks another version of the protocol. */
export class ForeignProtocolError extends Error {}

const integers = (...values: number[]) => Buffer.from(Int32Array.from(values).buffer);
const strings = (...values: string[]) => Buffer.from(values.map((value) => `${value}\0`).join(''));

export function frame(type: number, ...parts: Buffer[]): Buffer {
  const body = Buffer.concat(parts);
  return Buffer.concat([integers(type, HEADER_BYTES + body.length, PROTOCOL_VERSION, -1), body]);
}

const GREETING = Buffer.concat([
  frame(MESSAGE.IDENTIFY_FLAGS, integers(0)),
  frame(MESSAGE.IDENTIFY_TERM, strings('dumb')),
  frame(MESSAGE.IDENTIFY_TTYNAME, strings('')),
  frame(MESSAGE.IDENTIFY_CWD, strings('/')),
  frame(MESSAGE.IDENTIFY_CLIENTPID, integers(process.pid)),
  frame(MESSAGE.IDENTIFY_DONE),
]);

/** Gathers one command line's output. */
export class ReplyReader {
  #unread = Buffer.alloc(0);
  readonly #output: Buffer[] = [];
  readonly #complaint: Buffer[] = [];

  /** Returns the output once the commands have ended. Throws if they failed. */
  push(chunk: Buffer, send: (bytes: Buffer) => void): string | undefined {
    this.#unread = Buffer.concat([this.#unread, chunk]);
    while (this.#unread.length >= HEADER_BYTES) {
      const type = this.#unread.readUInt32LE(0);
      const length = this.#unread.readUInt16LE(4);
      if (length < HEADER_BYTES) throw new ForeignProtocolError();
      if (this.#unread.length < length) break;
      const body = this.#unread.subarray(HEADER_BYTES, length);
      this.#unread = this.#unread.subarray(length);
      const number = body.length >= 4 ? body.readInt32LE(0) : 0;
      if (type === MESSAGE.EXIT) return this.#finish(number);
      if (type === MESSAGE.WRITE_OPEN) send(frame(MESSAGE.WRITE_READY, integers(number, 0)));
      else if (type === MESSAGE.WRITE) (number === STDERR ? this.#complaint : this.#output).push(body.subarray(4));
      else if (type !== MESSAGE.WRITE_CLOSE && type !== FLAGS_MESSAGE) throw new ForeignProtocolError();
    }
    return undefined;
  }

  #finish(exitCode: number): string {
    if (exitCode !== 0) throw new Error(`tmux: ${Buffer.concat(this.#complaint).toString().trim() || 'failed'}`);
    return Buffer.concat(this.#output).toString();
  }
}

export function runOnSocket(path: string, args: readonly string[]): Promise<string> {
  const reader = new ReplyReader();
  return exchange({
    program: 'tmux',
    path,
    request: Buffer.concat([GREETING, frame(MESSAGE.COMMAND, integers(args.length), strings(...args))]),
    receive: (chunk, socket) => reader.push(chunk, (bytes) => socket.write(bytes)),
  });
}
