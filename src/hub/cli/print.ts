import { printable, printableJson } from '../../core/text.ts';
import type { Invocation } from '../../protocol/command-line.ts';

export function print({ switches }: Invocation, result: object, lines: readonly string[]): void {
  for (const line of switches.has('json') ? [printableJson(result, 2)] : lines) console.log(line);
}

export function columns(...words: readonly (string | undefined)[]): string {
  return printable(words.filter(Boolean).join('  '));
}
