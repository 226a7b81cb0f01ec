/** A server of our own, for one call. `codex queue` does the same, but with the message on its command line. */
import { spawn } from 'node:child_process';
import { createInterface } from 'node:readline';
import { parseJsonOrNothing } from '../../../protocol/json.ts';
import type { AgentProcess } from '../agent.ts';
import { ownProgram } from './own-program.ts';
import { INTRODUCTION } from './server-messages.ts';

export interface Outcome {
  readonly result?: unknown;
  readonly error?: { readonly message?: unknown };
}

/** Nothing if there was no reply in time. */
export async function callPrivately(
  tui: AgentProcess,
  call: { method: string; params: object },
  signal: AbortSignal,
): Promise<Outcome | undefined> {
  const program = ownProgram(tui);
  if (!program) return undefined;
  const { executable, options } = program;
  const server = spawn(executable, ['app-server', '--stdio'], {
    ...options,
    signal,
    stdio: ['pipe', 'pipe', 'ignore'],
  });
  server.on('error', () => server.stdout.destroy()).stdin.on('error', () => {});
  const write = (message: object) => server.stdin.write(`${JSON.stringify(message)}\n`);
  write({ id: 'hello', method: 'initialize', params: INTRODUCTION });
  try {
    for await (const line of createInterface({ input: server.stdout, signal })) {
      const { id, method, result, error } = Object(parseJsonOrNothing(line));
      if (method) continue;
      if (id !== 'hello' || error) return { result, error };
      write({ method: 'initialized' });
      write({ id: 'call', ...call });
    }
    return undefined;
  } finally {
    server.stdin.end();
  }
}
