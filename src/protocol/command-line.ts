/** One parser for every program. It is small because the daemon runs it too; yargs only renders help from it. */
import { parseArgs } from 'node:util';
import { parseDuration } from '../core/duration.ts';
import { UsageError } from './errors.ts';
import { defaultSocketPath } from './paths.ts';

export interface Option {
  readonly type: 'string' | 'boolean';
  readonly describe: string;
  readonly default?: string;
  readonly choices?: readonly string[];
}

export type Options = Readonly<Record<string, Option>>;

export interface Command {
  readonly describe: string;
  /** `<required>`, `[optional]` or `[any..]`. */
  readonly operands?: readonly string[];
  readonly options?: Options;
}

export interface Program<Subcommand extends Command = Command> {
  readonly name: string;
  readonly describe: string;
  readonly options: Options;
  readonly commands?: Readonly<Record<string, Subcommand>>;
}

export interface Invocation {
  readonly operands: readonly string[];
  readonly values: Readonly<Record<string, string | undefined>>;
  readonly switches: ReadonlySet<string>;
}

export type CommandLine<Subcommand extends Command> =
  | { readonly wants: 'help'; readonly topic?: string }
  | { readonly wants: 'version' }
  | ({ readonly wants: 'run'; readonly command?: Subcommand } & Invocation);

export const SOCKET_OPTION: Option = { type: 'string', describe: "The daemon's socket" };

const BUILT_IN: Options = { help: { type: 'boolean', describe: '' }, version: { type: 'boolean', describe: '' } };

function tokenize(args: readonly string[], options: Options) {
  // Flags take one dash or two.
  const doubled = args.map((word) => (word === '-h' ? '--help' : word.replace(/^-(?=[a-z])/, '--')));
  const types = Object.fromEntries(Object.entries(options).map(([name, { type }]) => [name, { type }]));
  return parseArgs({ args: doubled, options: types, strict: false, tokens: true }).tokens;
}

function checkOperands(operands: readonly string[], expected: readonly string[]): void {
  const missing = expected[operands.length];
  if (missing?.startsWith('<')) throw new UsageError(`missing ${missing}`);
  if (operands.length > expected.length && !expected.at(-1)?.endsWith('..]')) {
    throw new UsageError(`unexpected argument "${operands[expected.length]}"`);
  }
}

export function parseCommandLine<Subcommand extends Command>(
  program: Program<Subcommand>,
  args: readonly string[],
): CommandLine<Subcommand> {
  const { commands } = program;
  const everyOption: Options = Object.assign(
    {},
    program.options,
    ...Object.values(commands ?? {}).map((c) => c.options),
  );
  const tokens = tokenize(args, everyOption);
  const operands = tokens.flatMap((token) => (token.kind === 'positional' ? [args[token.index] ?? ''] : []));
  const flags = tokens.filter((token) => token.kind === 'option');

  const name = commands && operands.shift();
  if (name === 'help') return { wants: 'help', topic: operands[0] };
  if (flags.some((flag) => flag.name === 'help')) return { wants: 'help', topic: name };
  if (name === 'version' || flags.some((flag) => flag.name === 'version')) return { wants: 'version' };
  if (commands && !Object.hasOwn(commands, name ?? '')) {
    throw new UsageError(name === undefined ? 'no command given' : `unknown command "${name}"`);
  }
  const command = commands?.[name ?? ''];
  const options = { ...BUILT_IN, ...program.options, ...command?.options };
  const values = Object.fromEntries(Object.entries(options).map(([key, option]) => [key, option.default]));
  const switches = new Set<string>();
  for (const flag of flags) {
    const written = args[flag.index]?.split('=')[0];
    const option = Object.hasOwn(options, flag.name) ? options[flag.name] : undefined;
    if (!option) throw new UsageError(`unknown flag ${written}`);
    const value = flag.inlineValue === false ? args[flag.index + 1] : flag.value;
    const choices = option.type === 'boolean' ? ['true', 'false'] : option.choices;
    if (option.type === 'string' && !value) throw new UsageError(`${written} needs a value`);
    if (value !== undefined && choices && !choices.includes(value)) {
      throw new UsageError(`${written} must be one of ${choices.join(', ')}, not "${value}"`);
    }
    if (option.type === 'string') values[flag.name] = value;
    else if (value === 'false') switches.delete(flag.name);
    else switches.add(flag.name);
  }
  checkOperands(operands, command?.operands ?? []);
  return { wants: 'run', command, operands, values, switches };
}

export function socketPathOf({ values }: Invocation): string {
  return values.socket ?? defaultSocketPath();
}

/** The longest delay that a Node timer honours. */
const MAX_DURATION_MS = 2 ** 31 - 1;

export function durationOf({ values }: Invocation, name: string): number {
  const ms = parseDuration(values[name] ?? '');
  if (!ms || ms > MAX_DURATION_MS) {
    throw new UsageError(`--${name} needs a duration from 1ms to 596h, like 500ms, 5s or 1h30m, not "${values[name]}"`);
  }
  return ms;
}
