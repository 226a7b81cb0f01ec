/** Local calendar days, written `YYYY-MM-DD`, and the file that each has. A day may last 23 or 25 hours. */
import { readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { codeOf } from '../../protocol/errors.ts';
import { stateFolder } from '../../protocol/paths.ts';

export interface DayFile {
  readonly day: string;
  readonly path: string;
  readonly bytes: number;
}

const EXTENSION = '.jsonl';

export function defaultHistoryFolder(): string {
  return join(stateFolder(), 'history');
}

export function dayOf(at: number): string {
  return new Date(at - new Date(at).getTimezoneOffset() * 60_000).toISOString().slice(0, 10);
}

export function isDay(text: string): boolean {
  return /^\d{4}-\d\d-\d\d$/.test(text) && new Date(text).toJSON()?.startsWith(text) === true;
}

export function addDays(day: string, count: number): string {
  return new Date(Date.parse(day) + count * 86_400_000).toISOString().slice(0, 10);
}

/** Its first instant, which is 01:00 where daylight saving skips midnight. */
export function startOfDay(day: string): number {
  return Date.parse(`${day}T00:00`);
}

export function dayPath(folder: string, day: string): string {
  return join(folder, day + EXTENSION);
}

/** Oldest first. Only regular files named for a real day: anything else in the folder is someone else's. */
export function listDays(folder: string): DayFile[] {
  try {
    return readdirSync(folder)
      .sort()
      .flatMap((name) => {
        const [day, path] = [name.slice(0, -EXTENSION.length), join(folder, name)];
        const stat = name.endsWith(EXTENSION) && isDay(day) ? statSync(path, { throwIfNoEntry: false }) : undefined;
        return stat?.isFile() ? [{ day, path, bytes: stat.size }] : [];
      });
  } catch (error) {
    if (codeOf(error) === 'ENOENT') return [];
    throw error;
  }
}

export function totalBytes(files: readonly DayFile[]): number {
  return files.reduce((sum, { bytes }) => sum + bytes, 0);
}
