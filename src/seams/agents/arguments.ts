/** How an agent's flags consume the words after them. Flags that take no value need no entry. */
export interface FlagSyntax {
  readonly required: ReadonlySet<string>;
  /** Takes the next word unless it is a flag. */
  readonly optional?: ReadonlySet<string>;
  /** Takes every word up to the next flag. */
  readonly variadic?: ReadonlySet<string>;
}

export interface SplitArguments {
  readonly flags: readonly string[];
  /** The words before any `--`; the first may be a subcommand or a prompt. */
  readonly operands: readonly string[];
}

export function words(text: string): ReadonlySet<string> {
  return new Set(text.trim().split(/\s+/));
}

export function splitArguments(args: readonly string[], syntax: FlagSyntax): SplitArguments {
  const flags: string[] = [];
  const operands: string[] = [];
  const isValueAt = (index: number) => args[index]?.startsWith('-') === false;
  for (let index = 0; index < args.length && args[index] !== '--'; index++) {
    const word = args[index] ?? '';
    if (!word.startsWith('-')) {
      operands.push(word);
      continue;
    }
    flags.push(word.split('=', 1)[0] ?? word);
    if (syntax.required.has(word) || (syntax.optional?.has(word) && isValueAt(index + 1))) index++;
    while (syntax.variadic?.has(word) && isValueAt(index + 1)) index++;
  }
  return { flags, operands };
}
