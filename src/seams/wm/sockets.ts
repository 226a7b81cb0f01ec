import { once } from 'node:events';
import { createConnection, type Socket } from 'node:net';
import { LineSplitter } from '../../protocol/lines.ts';
import { checkSocketPath } from '../../protocol/paths.ts';
import { ANSWER_TIMEOUT_MS } from './pacing.ts';

/** Sway's tree takes about 2 KiB a window. */
export const MAX_REPLY_BYTES = 8 * 1024 * 1024;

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
  return new Promise((resolve, reject) => {
    const socket = createConnection({ path });
    const chunks: Buffer[] = [];
    const finish = () => {
      resolve(Buffer.concat(chunks).toString());
      socket.destroy();
    };
    // Just after the caller's own limit, whose error names the window manager.
    socket.setTimeout(ANSWER_TIMEOUT_MS + 100, () => socket.destroy(new Error(`${path} is silent`)));
    socket.on('error', reject).on('end', finish).write(request);
    socket.on('data', (chunk) => {
      chunks.push(chunk);
      if (socket.bytesRead > MAX_REPLY_BYTES)
        socket.destroy(new Error(`a reply is longer than ${MAX_REPLY_BYTES} bytes`));
      else if (terminator && chunk.includes(terminator)) finish();
    });
  });
}
