/** history.json, which people also edit by hand. */
import { readFileSync, statSync } from 'node:fs';
import * as v from 'valibot';
import { messageOf } from '../../protocol/errors.ts';
import { historySettingsPath } from '../../protocol/paths.ts';
import { parseJsonWithComments } from '../../protocol/projects-file.ts';
import type { Detail } from './line.ts';
import type { Limits } from './retention.ts';

export interface HistorySettings extends Limits {
  readonly enabled: boolean;
  readonly detail: Detail;
}

export interface SettingsReading {
  readonly settings: HistorySettings;
  /** Whole sentences that name the file. */
  readonly problems: readonly string[];
}

function limit(fallback: number) {
  const message = 'a whole number, or 0 for no limit';
  return v.nullish(v.pipe(v.number(message), v.integer(message), v.minValue(0, message)), fallback);
}

const fileSchema = v.object({
  enabled: v.nullish(v.boolean('true or false'), false),
  detail: v.nullish(v.string('"minimal" or "full"'), 'minimal'),
  retain_days: limit(90),
  max_bytes: limit(100 * 1024 * 1024),
});

const KEYS = Object.keys(fileSchema.entries);

/** Throws if the file cannot be trusted: a misread limit would delete days that the user meant to keep. */
export function parseSettings(content: string): { settings: HistorySettings; ignored: string[] } {
  const document = parseJsonWithComments(content);
  if (!document || typeof document !== 'object' || Array.isArray(document)) throw new Error('it is not a JSON object');
  // The Go Switchboard matched keys in any case.
  const given = Object.fromEntries(Object.entries(document).map(([key, value]) => [key.toLowerCase(), value]));
  const { success, output, issues } = v.safeParse(fileSchema, given);
  if (!success) throw new Error(`${v.getDotPath(issues[0])} must be ${issues[0].message}, not ${issues[0].received}`);
  // An unknown key may be a misspelt limit, and a default must not then delete what the user meant to keep.
  const hasUnknownKey = Object.keys(given).some((key) => !KEYS.includes(key));
  const limitOf = (key: 'retain_days' | 'max_bytes') => (hasUnknownKey && !(key in given) ? 0 : output[key]);
  const [enabled, retainDays, maxBytes] = [output.enabled, limitOf('retain_days'), limitOf('max_bytes')];
  const detail = output.detail === 'full' ? 'full' : 'minimal';
  const ignored = Object.keys(given)
    .filter((key) => !KEYS.includes(key))
    .map((key) => `"${key}" is not a setting (there are ${KEYS.join(', ')})`);
  if (output.detail !== detail) ignored.push(`detail "${output.detail}" is not "full", so it counts as "minimal"`);
  return { settings: { enabled, detail, retainDays, maxBytes }, ignored };
}

export function readSettings(path = historySettingsPath()): SettingsReading {
  try {
    const stat = statSync(path, { throwIfNoEntry: false });
    if (stat && !stat.isFile()) throw new Error('it is not a regular file');
    const { settings, ignored } = parseSettings(stat ? new TextDecoder().decode(readFileSync(path)) : '');
    return { settings, problems: ignored.map((problem) => `${path}: ${problem}`) };
  } catch (error) {
    const problem = `${path} cannot be understood, so history is off: ${messageOf(error)}`;
    return { settings: parseSettings('').settings, problems: [problem] };
  }
}
