/** Claude Code's file passes through statuses that never reach its screen. These holds outlast them. */
import { RESTORED, type Report } from '../../../core/session.ts';
import { activityOf, type SessionRecord } from './session-record.ts';

/** `idle` shows for 1 to 7 ms before a queued turn starts. */
const IDLE_HOLD_MS = 15;
/** `busy` shows for 10 to 45 ms on /clear and /rename, which unlike a prompt leave `promptedAt` alone. */
const UNPROMPTED_BUSY_HOLD_MS = 120;
const PROMPT_TO_BUSY_MS = 1000;
/** The file goes a moment before a clean exit, and a parked conversation takes a moment to reappear. */
export const SILENCE_HOLD_MS = 1500;

/** How long the record must stand before it replaces the report that is shown. */
export function holdFor(shown: Report | undefined, record: SessionRecord | undefined): number {
  if (!shown || shown.source === RESTORED) return 0;
  const activity = record && activityOf(record);
  if (!activity) return SILENCE_HOLD_MS;
  if (activity === 'idle' && shown.activity !== 'idle') return IDLE_HOLD_MS;
  if (activity !== 'working' || shown.activity !== 'idle') return 0;
  const { promptedAt = Number.NEGATIVE_INFINITY, statusUpdatedAt = promptedAt } = record;
  const isPrompted = promptedAt >= shown.at && statusUpdatedAt - promptedAt < PROMPT_TO_BUSY_MS;
  return isPrompted ? 0 : UNPROMPTED_BUSY_HOLD_MS;
}
