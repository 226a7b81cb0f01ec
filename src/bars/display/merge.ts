/** Makes the one Waybar config of the combined profile out of the top bar's and the bottom bar's. */
import { existsSync } from 'node:fs';
import { type ParseError, parse, printParseErrorCode } from 'jsonc-parser';
import { printable } from '../../core/text.ts';
import { checkWritable, readUserFile, writeUserFile } from '../../ctl/setup/user-file.ts';
import type { Invocation } from '../../protocol/command-line.ts';
import { messageOf } from '../../protocol/errors.ts';
import { waybarConfigFile } from './files.ts';
import { ownBottomConfig, shippedFile } from './split-bar.ts';

type Bar = Readonly<Record<string, unknown>>;

const HEADER =
  '// Written by `switchboard-ctl bottombar merge`. Edit the two configs that it came from, and run it again.';
const TOP_SIGNALS = { 'on-sigusr1': 'toggle', 'on-sigusr2': 'noop' };
const BOTTOM_SIGNALS = { 'on-sigusr1': 'noop', 'on-sigusr2': 'toggle', start_hidden: true };

function aboutFile<Result>(path: string, act: () => Result): Result {
  try {
    return act();
  } catch (cause) {
    throw new Error(`${path}: ${messageOf(cause)}`, { cause });
  }
}

function isBar(value: unknown): value is Bar {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

/** As Waybar reads it: one bar or a list of them, with comments and trailing commas. */
function readBars(path: string): Bar[] {
  const text = readUserFile(path)?.replace(/^\ufeff/, '');
  if (text === undefined) throw new Error('there is no such file');
  if (text.startsWith(HEADER)) throw new Error('it is the result of a merge already');
  const errors: ParseError[] = [];
  const bars: unknown[] = [parse(text, errors, { allowTrailingComma: true })].flat();
  const [error] = errors;
  if (error) {
    const line = text.slice(0, error.offset).split('\n').length;
    throw new Error(`it is not valid JSON (${printParseErrorCode(error.error)} on line ${line})`);
  }
  if (bars.length === 0 || !bars.every(isBar)) throw new Error('it is neither a bar nor a list of bars');
  return bars;
}

function barsWith(path: string, signals: Bar): Bar[] {
  return aboutFile(path, () => readBars(path)).map((bar) => ({ ...bar, ...signals }));
}

function save(path: string, text: string): void {
  const existing = readUserFile(path);
  if (existing && !existing.startsWith(HEADER))
    throw new Error('it was not written by this command; choose another --output');
  checkWritable(path);
  writeUserFile(path, existing, text);
}

export function mergeConfigs({ values }: Invocation): void {
  // Waybar's own order.
  const top = values.top ?? [waybarConfigFile('config')].find(existsSync) ?? waybarConfigFile('config.jsonc');
  const bottom = values.bottom ?? ownBottomConfig() ?? shippedFile('claude.jsonc');
  const output = values.output ?? waybarConfigFile('combined.jsonc');
  const bars = [...barsWith(top, TOP_SIGNALS), ...barsWith(bottom, BOTTOM_SIGNALS)];
  const text = `${HEADER}\n${JSON.stringify(bars, null, 2)}\n`;
  if (output !== '-') aboutFile(output, () => save(output, text));
  process.stdout.write(output === '-' ? text : `${printable(output)}\n`);
}
