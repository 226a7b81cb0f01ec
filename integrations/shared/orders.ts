/** Takes the daemon's commands, on a connection of its own, since the reply to a poll may be days in coming. */
import { createConnection } from 'node:net';
import { messageOf } from '../../src/protocol/errors.ts';
import { LineSplitter } from '../../src/protocol/lines.ts';
import type { Command, Order, Outcome, Result } from '../../src/seams/agents/plugin-channel.ts';
import { harmless } from './harmless.ts';

/** `deadline` aborts when nobody waits for the outcome any more. */
export type Obey = (command: Command, deadline: AbortSignal) => Promise<Outcome>;

export interface Polling {
  readonly path: string;
  readonly request: string;
  readonly obey: Obey;
  tell(result: Result): void;
  ended(): void;
}

async function carryOut({ id, expiresAt, command }: Order, obey: Obey): Promise<Result> {
  const leftMs = expiresAt - Date.now();
  if (!(leftMs > 0)) return { id, error: 'it reached the agent too late' };
  const deadline = AbortSignal.timeout(leftMs);
  try {
    return { ...(await obey(command, deadline)), id };
  } catch (error) {
    return {
      id,
      error: deadline.aborted ? 'it was handed to the agent, which showed no sign of it' : messageOf(error),
    };
  }
}

/** Ends at a reply with no order, which is how a daemon says that it has no use for this process. */
export function pollForOrders({ path, request, obey, tell, ended }: Polling): void {
  const splitter = new LineSplitter(Number.POSITIVE_INFINITY);
  const socket = createConnection(path).unref();
  const receive = harmless((chunk: Buffer) => {
    for (const line of splitter.push(chunk)) {
      const { output } = JSON.parse(line ?? '') as { output?: string };
      if (!output) return void socket.destroy();
      socket.write(request);
      void carryOut(JSON.parse(output) as Order, obey).then(harmless(tell));
    }
  });
  socket
    .on('data', receive)
    .on('error', () => {})
    .on('close', ended)
    .write(request);
}
