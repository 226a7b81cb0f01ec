import { printableJson } from '../core/text.ts';
import type { Command, Invocation } from '../protocol/command-line.ts';
import type { Ask } from '../protocol/requests.ts';

export interface QuickCall extends Invocation {
  readonly ask: Ask;
  /** Only hooks are given their input. */
  readonly stdin: string;
}

/** Needs nothing but the daemon, and returns its whole output, so the daemon can run it for the relay. */
export interface QuickCommand extends Command {
  quick(call: QuickCall): Promise<string>;
}

/** Runs in the Node CLI, and loads its code on first use. */
export interface LocalCommand extends Command {
  local(invocation: Invocation): Promise<void>;
}

export type CtlCommand = QuickCommand | LocalCommand;

/** JSON if it was asked for. */
export function output<Value>(switches: ReadonlySet<string>, value: Value, format: (value: Value) => string): string {
  return switches.has('json') ? `${printableJson(value, 2)}\n` : format(value);
}
