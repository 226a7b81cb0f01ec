import { printable } from '../core/text.ts';
import { type Command, type Invocation, type Program, parseCommandLine } from './command-line.ts';
import { messageOf, UsageError } from './errors.ts';

declare const PACKAGE_VERSION: string;
export const VERSION = PACKAGE_VERSION;

export function isOlder(version: string, other: string): boolean {
  return version.localeCompare(other, 'en', { numeric: true }) < 0;
}

export interface Failure {
  readonly exitCode: number;
  readonly message: string;
}

export function describeFailure({ name }: Program, error: unknown): Failure {
  const isUsage = error instanceof UsageError;
  const hint = isUsage ? `Run \`${name} --help\` for usage.\n` : '';
  return { exitCode: isUsage ? 2 : 1, message: `${name}: ${printable(messageOf(error))}\n${hint}` };
}

/** The frame of every entry point: help, version, and how a failure reads. */
export async function runProgram<Subcommand extends Command>(
  program: Program<Subcommand>,
  main: (invocation: Invocation, command?: Subcommand) => Promise<void>,
): Promise<void> {
  const args = process.argv.slice(2);
  if (args[0] === '--get-yargs-completions') return (await import('./help.ts')).printCompletions(program, args);
  try {
    const line = parseCommandLine(program, args);
    if (line.wants === 'run') await main(line, line.command);
    else if (line.wants === 'version') console.log(`${program.name} ${VERSION}`);
    else console.log(await (await import('./help.ts')).helpText(program, line.topic));
  } catch (error) {
    const { exitCode, message } = describeFailure(program, error);
    process.stderr.write(message, () => process.exit(exitCode));
  }
}

/** For `… | head`: a reader that has seen enough is not a failure. */
export function exitWhenOutputCloses(): void {
  process.stdout.on('error', (error: NodeJS.ErrnoException) => {
    if (error.code !== 'EPIPE') console.error(`cannot write the output: ${error.message}`);
    process.exit(error.code === 'EPIPE' ? 0 : 1);
  });
}
