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
  /** Every value of each flag, for one that may be repeated. */
  readonly lists: Readonly<Record<string, readonly string[] | undefined>>;
  readonly switches: ReadonlySet<string>;
}

export type CommandLine<Subcommand extends Command> =
  | { readonly wants: 'help'; readonly topic?: string }
  | { readonly wants: 'version' }
  | ({ readonly wants: 'run'; readonly command?: Subcommand } & Invocation);

export const SOCKET_OPTION: Option = { type: 'string', describe: "The daemon's socket" };

interface Flag {
  readonly name: string;
  readonly written: string;
  readonly value: string | undefined;
}

function tokenize({ options, commands = {} }: Program, args: readonly string[]): { operands: string[]; flags: Flag[] } {
  // Hooks have no flags, and every microsecond of theirs is the agent's.
  if (!args.some((word) => word.startsWith('-'))) return { operands: [...args], flags: [] };
  const everyOption = [{ options }, ...Object.values(commands)].flatMap((owner) => Object.entries(owner.options ?? {}));
  const { tokens } = parseArgs({
    // Flags take one dash or two.
    args: args.map((word) => (word === '-h' ? '--help' : word.replace(/^-(?=[a-z])/, '--'))),
    options: Object.fromEntries(everyOption.map(([name, { type }]) => [name, { type }])),
    strict: false,
    tokens: true,
  });
  return {
    operands: tokens.filter((token) => token.kind === 'positional').map(({ index }) => args[index] ?? ''),
    flags: tokens
      .filter((token) => token.kind === 'option')
      .map(({ name, index, inlineValue, value }) => ({
        name,
        written: args[index]?.split('=')[0] ?? name,
        value: inlineValue === false ? args[index + 1] : value,
      })),
  };
}

function readFlags(flags: readonly Flag[], options: Options): Omit<Invocation, 'operands'> {
  const values: Record<string, string | undefined> = {};
  const lists: Record<string, string[]> = {};
  const switches = new Set<string>();
  for (const name in options) values[name] = options[name]?.default;
  for (const { name, written, value } of flags) {
    const option = Object.hasOwn(options, name) ? options[name] : undefined;
    if (!option) throw new UsageError(`unknown flag ${written}`);
    const choices = option.type === 'boolean' ? ['true', 'false'] : option.choices;
    if (option.type === 'string' && !value) throw new UsageError(`${written} needs a value`);
    if (value !== undefined && choices && !choices.includes(value)) {
      throw new UsageError(`${written} must be one of ${choices.join(', ')}, not "${value}"`);
    }
    if (option.type === 'string') {
      values[name] = value;
      lists[name] = [...(lists[name] ?? []), value ?? ''];
    } else if (value === 'false') switches.delete(name);
    else switches.add(name);
  }
  return { values, lists, switches };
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
  const { operands, flags } = tokenize(program, args);
  const name = commands && operands.shift();
  if (name === 'help') return { wants: 'help', topic: operands[0] };
  if (flags.some((flag) => flag.name === 'help')) return { wants: 'help', topic: name };
  if (name === 'version' || flags.some((flag) => flag.name === 'version')) return { wants: 'version' };
  if (commands && !Object.hasOwn(commands, name ?? '')) {
    throw new UsageError(name === undefined ? 'no command given' : `unknown command "${name}"`);
  }
  const command = commands?.[name ?? ''];
  const given = readFlags(flags, { ...program.options, ...command?.options });
  checkOperands(operands, command?.operands ?? []);
  return { wants: 'run', command, operands, ...given };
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

export function countOf({ values }: Invocation, name: string): number | undefined {
  const text = values[name];
  if (text !== undefined && !/^[1-9]\d*$/.test(text))
    throw new UsageError(`--${name} needs a positive number, not "${text}"`);
  return text === undefined ? undefined : Number(text);
}
