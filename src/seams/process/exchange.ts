/** One request to another program, on a connection of its own. */
import type { Socket } from 'node:net';

/** Sway's tree takes about 2 KiB a window, and kitty's listing holds every pane's environment. */
export const MAX_REPLY_BYTES = 8 * 1024 * 1024;

export interface Exchange<Reply> {
  readonly request: string | Buffer;
  readonly timeoutMs: number;
  silence(): Error;
  /** Given each chunk, until it returns the reply. */
  receive(chunk: Buffer, socket: Socket): Reply | undefined;
  /** The other side has closed first. */
  ended(): Reply;
}

/** Closes the socket, however it goes. */
export async function exchangeOn<Reply>(socket: Socket, exchange: Exchange<Reply>): Promise<Reply> {
  const timer = setTimeout(() => socket.destroy(exchange.silence()), exchange.timeoutMs);
  try {
    // Not an async iterator, whose early exit builds an error and its stack for every reply.
    return await new Promise<Reply>((resolve, reject) => {
      const settle = (step: () => Reply | undefined) => {
        try {
          if (socket.bytesRead > MAX_REPLY_BYTES) throw new Error(`a reply is longer than ${MAX_REPLY_BYTES} bytes`);
          const reply = step();
          if (reply !== undefined) resolve(reply);
        } catch (error) {
          reject(error);
        }
      };
      socket.on('data', (chunk) => settle(() => exchange.receive(chunk, socket)));
      socket.on('end', () => settle(exchange.ended));
      socket.on('error', reject).write(exchange.request);
    });
  } finally {
    clearTimeout(timer);
    socket.destroy();
  }
}
