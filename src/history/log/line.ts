/** One line of the activity log. Keys are only ever added, so that every release reads what any other wrote. */

export type Detail = 'minimal' | 'full';

/** Whose line it is. */
export interface SessionKeys {
  readonly session_id?: string;
  readonly pid?: number;
  readonly agent?: string;
  /** The project's abbreviation. */
  readonly project?: string;
  readonly cwd?: string;
}

export interface HistoryLine extends SessionKeys {
  /** RFC 3339. It also picks the day file. */
  readonly ts: string;
  readonly type: string;
  readonly [key: string]: unknown;
}

export interface HistoryLog {
  /** Never throws, and does no I/O before the next turn of the event loop. */
  append(line: HistoryLine): void;
}

/** The `usage_source` of the samples that were read from an agent's own log, and have its ids and times. */
export const SAMPLE_SOURCE = 'agent_log';

/** What says where, or on what, someone works. */
const FULL_ONLY = new Set(['cwd', 'pending', 'reason', 'description', 'label', 'nickname', 'role']);

/** A key that is empty, zero or false is left out. */
export function encodeLine(line: HistoryLine, detail: Detail): string {
  const kept = Object.entries(line).filter(([key, value]) => value && (detail === 'full' || !FULL_ONLY.has(key)));
  return `${JSON.stringify(Object.fromEntries(kept))}\n`;
}

/** A line as read. Anyone may have written it, so its keys go through `textOf` and `countOf`. */
export interface LoggedEvent {
  readonly at: number;
  readonly type: string;
  readonly keys: Readonly<Record<string, unknown>>;
}

/** `Date` parses later years, which have no four-digit form in every time zone. */
export const END_OF_TIME = Date.UTC(9999, 0);

/** Nothing for a torn line, or one with no time or type. Checked by hand, since a timeline reads millions. */
export function decodeLine(text: string): LoggedEvent | undefined {
  try {
    const keys = JSON.parse(text);
    const at = typeof keys.ts === 'string' ? Date.parse(keys.ts) : Number.NaN;
    return at >= 0 && at < END_OF_TIME && typeof keys.type === 'string' ? { at, type: keys.type, keys } : undefined;
  } catch {
    return undefined;
  }
}

export function textOf(value: unknown): string | undefined {
  return typeof value === 'string' && value !== '' ? value : undefined;
}
