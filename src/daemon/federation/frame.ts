/** Reads a line from another host. Nothing in it is trusted. */
import * as v from 'valibot';
import { parseJsonOrNothing } from '../../protocol/json.ts';
import { SCHEMA_VERSION } from '../../protocol/snapshot.ts';
import { quoted, Refusal } from './failures.ts';
import { hostnameSchema, pidSchema, startSchema } from './wire.ts';

export const MAX_SESSIONS = 1000;

/** Only its identity has been checked. */
export type RawRow = { readonly pid: number; readonly started_at: string } & Readonly<Record<string, unknown>>;

export interface Frame {
  readonly host: string;
  readonly rows: readonly RawRow[];
  /** By its host's clock. NaN if it does not say. */
  readonly sentAt: number;
}

function isObject(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

function shown(value: unknown): string {
  return typeof value === 'object' && value !== null ? 'not a plain value' : quoted(JSON.stringify(value) ?? 'missing');
}

function invalid(fault: string): Refusal {
  return new Refusal('invalid_frame', `it sent ${fault}`);
}

function checkedRows(sessions: unknown): RawRow[] {
  if (!Array.isArray(sessions)) throw invalid('a snapshot with no list of sessions');
  if (sessions.length > MAX_SESSIONS) throw invalid(`more than ${MAX_SESSIONS} sessions`);
  const pids = new Set<number>();
  for (const row of sessions) {
    const { pid, started_at } = isObject(row) ? row : ({} as Record<string, unknown>);
    if (!v.is(pidSchema, pid)) throw invalid(`a session whose pid is ${shown(pid)}`);
    if (pids.has(pid)) throw invalid(`pid ${pid} twice`);
    if (!v.is(startSchema, started_at)) throw invalid(`a session whose started_at is ${shown(started_at)}`);
    pids.add(pid);
  }
  return sessions;
}

/** Nothing for the farewell that some Go versions send. */
export function parseFrame(line: string): Frame | undefined {
  const frame = parseJsonOrNothing(line);
  if (!isObject(frame)) {
    // Shown only if it cannot be a torn frame, which would put names and folders in the log.
    const what = line.includes('{') ? 'a line that is no frame' : `"${quoted(line)}" in place of a frame`;
    throw invalid(`${what}; the shell's start-up files there must print nothing for an SSH command`);
  }
  const { host, snapshot, closeout, sent_at } = frame;
  if (!v.is(hostnameSchema, host)) throw invalid(`a frame whose host is ${shown(host)}, not a lower-case hostname`);
  if (snapshot === undefined && closeout) return undefined;
  if (!isObject(snapshot)) throw invalid('a frame with no snapshot');
  const { schema_version: version, sessions, updated_at } = snapshot;
  if (version !== SCHEMA_VERSION) {
    const message = `its schema is ${shown(version)}, and this one's is ${SCHEMA_VERSION}; install one release on both`;
    throw new Refusal('schema_mismatch', message);
  }
  if (typeof updated_at !== 'string') throw invalid('a snapshot with no updated_at');
  return { host, rows: checkedRows(sessions), sentAt: v.is(startSchema, sent_at) ? Date.parse(sent_at) : Number.NaN };
}
