/** Loaded on first use: yargs costs 12 MB and 50 ms. */
import yargs from 'yargs';
import type { Program } from './command-line.ts';

function describe(program: Program, args: string[]) {
  const cli = yargs(args)
    .scriptName(program.name)
    .detectLocale(false)
    .usage(`${program.describe}\n\nUsage: $0 ${program.commands ? '<command> ' : ''}[flags]`)
    .options(program.options)
    .version('')
    .epilogue('Flags take one dash or two.')
    .wrap(Math.min(100, process.stdout.columns || 100));
  for (const [name, { operands = [], describe, options = {} }] of Object.entries(program.commands ?? {})) {
    cli.command([name, ...operands].join(' '), describe, options);
  }
  return cli;
}

export function helpText(program: Program, topic?: string): Promise<string> {
  return describe(program, topic ? [topic] : []).getHelp();
}

/** yargs writes for the shell named in $SHELL: bash, zsh or fish. */
export function printCompletionScript(program: Program): void {
  describe(program, []).showCompletionScript();
}

/** Answers the script's call. */
export async function printCompletions(program: Program, args: string[]): Promise<void> {
  await describe(program, args).completion('completion', false).parseAsync();
}
