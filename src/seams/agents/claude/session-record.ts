/** `<config>/sessions/<pid>.json`, where Claude Code publishes its own status. */
import * as v from 'valibot';
import type { Report } from '../../../core/session.ts';
import { lenient, parseJsonOrNothing, parseOrNothing } from '../../../protocol/json.ts';

/** Ids become file names. */
export const safeId = v.pipe(v.string(), v.regex(/^[\w-]{1,128}$/));

const text = lenient(v.string());
const number = lenient(v.pipe(v.number(), v.finite()));

const recordSchema = v.object({
  sessionId: lenient(safeId),
  cwd: text,
  startedAt: number,
  procStart: lenient(v.union([v.string(), v.number()])),
  kind: text,
  entrypoint: text,
  name: text,
  status: text,
  waitingFor: text,
  statusUpdatedAt: number,
  promptedAt: number,
  messagingSocketPath: text,
  jobId: text,
  parkedJobId: text,
  spare: lenient(v.boolean()),
  /** A job that no terminal has on screen. */
  unwatched: lenient(v.boolean()),
});

export type SessionRecord = v.InferOutput<typeof recordSchema>;

/** Nothing for a torn read: the file is rewritten in place. */
export function parseRecord(content: string): SessionRecord | undefined {
  return parseOrNothing(recordSchema, parseJsonOrNothing(content));
}

const CLOCK_SLACK_MS = 2000;

/** A killed session leaves its file behind, and its pid will be used again. */
export function isWrittenBy(record: SessionRecord, process: { startTicks: string; startedAt: number }): boolean {
  if (record.procStart !== undefined) return String(record.procStart) === process.startTicks;
  return (record.startedAt ?? Number.POSITIVE_INFINITY) >= process.startedAt - CLOCK_SLACK_MS;
}

export function activityOf({ status, waitingFor }: SessionRecord): Report['activity'] | undefined {
  if (status === 'busy') return 'working';
  if (status === 'idle' || status === 'shell') return 'idle';
  if (status !== 'waiting') return undefined;
  // The user opened a menu. Any other wait, known or not, is red.
  if (waitingFor === 'dialog open') return 'idle';
  return waitingFor === 'input needed' ? 'user_input' : 'approval';
}

/** Nothing where the record does not say. */
export function isHeadless({ kind, entrypoint }: SessionRecord): boolean | undefined {
  if (kind === 'bg' || entrypoint?.startsWith('sdk')) return true;
  return entrypoint === 'cli' ? false : undefined;
}
