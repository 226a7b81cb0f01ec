/** What `history` and `timeline` read alike. */
import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import { printable } from '../../core/text.ts';
import { addDays, dayOf, defaultHistoryFolder, isDay } from '../../history/log/days.ts';
import { readSettings, type SettingsReading } from '../../history/log/settings.ts';
import type { Invocation } from '../../protocol/command-line.ts';
import { UsageError } from '../../protocol/errors.ts';

export function folderOf({ values }: Invocation): string {
  return resolve(values.dir ?? defaultHistoryFolder());
}

export function dayFlag({ values }: Invocation, name: string): string | undefined {
  const text = values[name];
  if (text === 'today' || text === 'yesterday') return addDays(dayOf(Date.now()), text === 'today' ? 0 : -1);
  if (text === undefined || isDay(text)) return text;
  throw new UsageError(`--${name} needs a day like ${dayOf(Date.now())}, today or yesterday, not "${text}"`);
}

export function countFlag({ values }: Invocation, name: string, least: number, most: number): number | undefined {
  const text = values[name];
  if (text === undefined) return undefined;
  if (/^\d+$/.test(text) && Number(text) >= least && Number(text) <= most) return Number(text);
  throw new UsageError(`${name.length > 1 ? '--' : '-'}${name} needs a number from ${least} to ${most}, not "${text}"`);
}

export function warn(message: string): void {
  console.error(`switchboard-ctl: ${printable(message)}`);
}

/** Reads history.json, and says on stderr what is wrong with it. */
export function checkSettings(): SettingsReading {
  const reading = readSettings();
  for (const problem of reading.problems) warn(problem);
  return reading;
}

/** Why there may be nothing to show. */
export function emptinessHint(invocation: Invocation, { settings }: SettingsReading): string {
  const folder = folderOf(invocation);
  if (invocation.values.dir) return existsSync(folder) ? '' : ` There is no folder ${printable(folder)}.`;
  return settings.enabled ? '' : ' History is off: turn it on with `switchboard-ctl history enable`.';
}
