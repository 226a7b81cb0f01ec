import { appendFileSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { dayOf, dayPath, startOfDay } from '../../../src/history/log/days.ts';
import { BUNDLED_LISTS, Catalog } from '../../../src/history/pricing/catalog.ts';
import { fullNamesFrom } from '../../../src/history/timeline/project-names.ts';
import { type Query, readTimeline, type Timeline } from '../../../src/history/timeline/timeline.ts';
import { dayWindow } from '../../../src/history/timeline/window.ts';
import { timelineJson } from '../../../src/history/timeline/wire.ts';

export type Line = { readonly ts: string } & Record<string, unknown>;

export const DAY = '2026-06-10';
/** In nanoseconds, as on the wire. */
export const MINUTE = 60e9;

/** Minutes after 09:00 local time on `DAY`. */
export function at(minutes: number): number {
  return startOfDay(DAY) + (9 * 60 + minutes) * 60_000;
}

export function time(minutes: number): string {
  return new Date(at(minutes)).toISOString();
}

export function line(minutes: number, type: string, keys: object = {}): Line {
  return { ts: time(minutes), type, ...keys };
}

export function session(id: string | undefined, pid: number, more: object = {}) {
  const own = (minutes: number, type: string, keys: object = {}) =>
    line(minutes, type, { session_id: id, pid, agent: 'claude', ...more, ...keys });
  return Object.assign(own, { to: (minutes: number, to: string) => own(minutes, 'transition', { to }) });
}

export function writeLog(folder: string, lines: readonly Line[]): void {
  for (const entry of lines) appendFileSync(dayPath(folder, dayOf(Date.parse(entry.ts))), `${JSON.stringify(entry)}\n`);
}

export function timelineOf(lines: readonly Line[], query: Partial<Query> = {}): Timeline {
  const folder = mkdtempSync(join(tmpdir(), 'sb-timeline-'));
  const now = at(30 * 24 * 60);
  const defaults = { window: dayWindow(DAY), now, suspectCapMs: 4 * 3_600_000, withPlanWindow: false };
  try {
    writeLog(folder, lines);
    return readTimeline(folder, { ...defaults, catalog: new Catalog(BUNDLED_LISTS, now), ...query });
  } finally {
    rmSync(folder, { recursive: true });
  }
}

export function jsonOf(lines: readonly Line[], query: Partial<Query> = {}) {
  return JSON.parse([...timelineJson(timelineOf(lines, query), fullNamesFrom(new Map()))].join(''));
}

const [a, b] = [session('a', 1, { project: 'api' }), session('b', 2, { project: 'web' })];

/** One lane works 0-60 with two subagents over 10-30, and another works 30-90. */
export const TWO_LANES = [
  a.to(0, 'working'),
  ...['x', 'y'].flatMap((agent_id) => [a(10, 'subagent_spawn', { agent_id }), a(30, 'subagent_stop', { agent_id })]),
  a(60, 'session_end'),
  b.to(30, 'working'),
  b(90, 'session_end'),
];
