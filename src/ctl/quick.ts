/** The daemon's side of native/relay.c. */
import { parseCommandLine } from '../protocol/command-line.ts';
import { UsageError } from '../protocol/errors.ts';
import { describeFailure } from '../protocol/program.ts';
import type { Ask } from '../protocol/requests.ts';
import { CTL } from './commands.ts';

/** Tells the relay to start the Node CLI. */
const DECLINED = '-\n';

function reply(exitCode: number, text: string): string {
  return `=${exitCode} ${Buffer.byteLength(text)}\n${text}`;
}

export async function runQuickly(
  { args, stdin }: { args: readonly string[]; stdin: string },
  ask: Ask,
): Promise<string> {
  try {
    const line = parseCommandLine(CTL, args);
    if (line.wants !== 'run' || !line.command || !('quick' in line.command)) return DECLINED;
    return reply(0, await line.command.quick({ ...line, ask, stdin }));
  } catch (error) {
    // The installed CLI may be newer than this daemon, and know the command.
    if (error instanceof UsageError) return DECLINED;
    const { exitCode, message } = describeFailure(CTL, error);
    return reply(exitCode, message);
  }
}
