import { once } from 'node:events';
import { statSync } from 'node:fs';
import { createConnection, type Socket } from 'node:net';
import { codeOf, messageOf } from './errors.ts';
import { LineSplitter } from './lines.ts';
import { checkSocketPath, refuseForeign } from './paths.ts';
import type { Ask, Request } from './requests.ts';
import type { Snapshot } from './snapshot.ts';

const ANSWER_TIMEOUT_MS = 5000;
const MAX_REPLY_BYTES = 256 * 1024 * 1024;

/** Nothing listens on the socket, as opposed to a daemon that is there and fails. */
export class NoDaemonError extends Error {}

export async function connect(path: string): Promise<Socket> {
  try {
    checkSocketPath(path);
    refuseForeign(path, statSync(path));
    const socket = createConnection({ path });
    await once(socket, 'connect');
    return socket;
  } catch (cause) {
    if (codeOf(cause) === 'ENOENT' || codeOf(cause) === 'ECONNREFUSED') {
      throw new NoDaemonError(`connect daemon: nothing is listening on ${path}; start it with \`switchboard\``, {
        cause,
      });
    }
    throw new Error(`connect daemon: ${messageOf(cause)}`, { cause });
  }
}

/** It ends only by throwing. */
export async function* replies(path: string, request: Request): AsyncGenerator<unknown, never> {
  const socket = await connect(path);
  socket.setTimeout(ANSWER_TIMEOUT_MS, () => {
    socket.destroy(new Error(`the daemon did not answer within ${ANSWER_TIMEOUT_MS / 1000} s`));
  });
  socket.write(`${JSON.stringify(request)}\n`);
  const splitter = new LineSplitter(MAX_REPLY_BYTES);
  for await (const chunk of socket) {
    socket.setTimeout(0);
    for (const line of splitter.push(chunk)) {
      if (line === null) throw new Error(`the daemon's reply is longer than ${MAX_REPLY_BYTES} bytes`);
      const reply = JSON.parse(line);
      if (reply.error) throw new Error(reply.error);
      yield reply;
    }
  }
  throw new Error('the daemon closed the connection');
}

export function askAt(path: string): Ask {
  return async (question) => {
    for await (const reply of replies(path, question)) return reply as never;
    throw new Error('the daemon sent no reply');
  };
}

/** The state now, then each change. It ends only by throwing. */
export async function* subscribe(path: string): AsyncGenerator<Snapshot, void> {
  for await (const reply of replies(path, { cmd: 'subscribe-all' })) yield (reply as { snapshot: Snapshot }).snapshot;
}
