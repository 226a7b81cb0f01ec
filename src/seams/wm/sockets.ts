import { once } from 'node:events';
import { createConnection, type Socket } from 'node:net';
import { LineSplitter } from '../../protocol/lines.ts';
import { checkSocketPath } from '../../protocol/paths.ts';
import { exchangeOn, MAX_REPLY_BYTES } from '../process/exchange.ts';
import { ANSWER_TIMEOUT_MS } from './pacing.ts';

/** A connection that lasts until `signal`. `closed` hears of its end, whoever ends it. */
export async function openSocket(path: string, signal: AbortSignal, closed: (cause: Error) => void): Promise<Socket> {
  checkSocketPath(path);
  signal.throwIfAborted();
  const socket = createConnection({ path, signal });
  await once(socket, 'connect');
  return socket.on('error', closed).on('close', () => closed(new Error('the connection was closed')));
}

export function readLines(socket: Socket, heard: (line: string) => void): void {
  const splitter = new LineSplitter(MAX_REPLY_BYTES);
  socket.on('data', (chunk) => {
    for (const line of splitter.push(chunk)) {
      if (line === null) socket.destroy(new Error(`an event is longer than ${MAX_REPLY_BYTES} bytes`));
      else heard(line);
    }
  });
}

/** One request on a connection of its own. The reply runs to the end of the stream, or to `terminator`. */
export function exchange(path: string, request: string, terminator?: string): Promise<string> {
  const chunks: Buffer[] = [];
  const ended = () => Buffer.concat(chunks).toString();
  return exchangeOn(createConnection({ path }), {
    request,
    // Just after the caller's own limit, whose error names the window manager.
    timeoutMs: ANSWER_TIMEOUT_MS + 100,
    silence: () => new Error(`${path} is silent`),
    receive(chunk) {
      chunks.push(chunk);
      return terminator && chunk.includes(terminator) ? ended() : undefined;
    },
    ended,
  });
}
