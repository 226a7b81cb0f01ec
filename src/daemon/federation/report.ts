/** From another host's row to one that is safe to list here. A field that does not fit is dropped, and the rest stands. */
import * as v from 'valibot';
import { MAX_CHILDREN } from '../../core/children.ts';
import { MAIN } from '../../core/session.ts';
import { blockOf } from '../../protocol/agent-block.ts';
import { lenient, parseOrNothing } from '../../protocol/json.ts';
import { AGENTS_WITH_BLOCKS, sessionSchema, type WireSession } from '../../protocol/snapshot.ts';
import { redated } from './clock-skew.ts';
import type { RawRow } from './frame.ts';
import { type Login, loginSchema, MAX_LOGINS } from './wire.ts';

/** What a host says of one session. */
export interface Report {
  readonly row: WireSession;
  /** The status's date as its host gave it, which only a new status moves. */
  readonly saidSince?: string;
  /** Nothing from a host that cannot tell, as the Go Switchboard cannot. */
  readonly logins?: readonly Login[];
}

const MAX_TEXT_LENGTH = 4096;
/** A graph's root and its children, which is the longest list that a row has. */
const MAX_LIST_LENGTH = MAX_CHILDREN + 1;
const MAX_DEPTH = 6;
const AGENT_NAME = /^[\w.-]{1,40}$/;

/** These are this machine's to say, or name things that exist only on the other. */
const NOT_TAKEN = [
  ...['hostname', 'birth', 'focused', 'remote', 'unseen', 'navigable', 'observe_only', 'local_workspace'],
  ...['worker', 'wezterm', 'hyprland', 'herdr'],
];

const loginsSchema = v.pipe(v.array(loginSchema), v.maxLength(MAX_LOGINS));
const statusSchema = sessionSchema.entries.status;
const withStatus = v.object({ status: lenient(statusSchema), status_since: lenient(sessionSchema.entries.started_at) });

/** A copy with texts, lists and nesting cut to size. */
export function bounded(value: unknown, depth = 0): unknown {
  if (typeof value === 'string') return value.slice(0, MAX_TEXT_LENGTH);
  if (typeof value !== 'object' || value === null) return value;
  if (depth >= MAX_DEPTH) return undefined;
  if (Array.isArray(value)) return value.slice(0, MAX_LIST_LENGTH).map((item) => bounded(item, depth + 1));
  const keys = Object.keys(value).slice(0, MAX_LIST_LENGTH);
  return Object.fromEntries(keys.map((key) => [key, bounded((value as Record<string, unknown>)[key], depth + 1)]));
}

/** A block is found by its agent's name, so that name must be no other field's. */
function isAgentName(name: string): boolean {
  return AGENTS_WITH_BLOCKS.includes(name) || (AGENT_NAME.test(name) && !(name in sessionSchema.entries));
}

/** Keeps the digits past the millisecond, which are part of a session's identity. */
function inUtc(time: string): string {
  const fraction = /\.\d+/.exec(time)?.[0] ?? '';
  return `${new Date(time).toISOString().slice(0, -'.000Z'.length)}${fraction}Z`;
}

/** The Go Switchboard has no status on the row itself. */
function statusOf(raw: RawRow, { agent = '', agent_graph: graph }: Partial<WireSession>) {
  if (raw.status !== undefined) return parseOrNothing(withStatus, raw);
  const inBlock = parseOrNothing(withStatus, raw[agent]);
  return inBlock?.status ? inBlock : { status: graph?.summary.status || undefined, status_since: graph?.summary.since };
}

function waitOf(row: WireSession): WireSession['waiting_for'] {
  const [prompt] = blockOf(row)?.pending_prompts ?? [];
  const kind = prompt?.attention ?? row.agent_graph?.summary.attention;
  if (!kind || kind === 'none') return undefined;
  return { kind, tool: prompt?.tool, child_id: prompt?.writer === MAIN ? undefined : prompt?.writer };
}

function nameOf(row: WireSession): string | undefined {
  const { resolved_name, display_name: given, agent_graph: graph } = row;
  const isCurrent = given?.conversation_id === blockOf(row)?.session_id;
  return resolved_name || (isCurrent && given?.value) || graph?.nodes[0]?.nickname;
}

/** Takes a row that is `bounded`. */
export function readReport(said: RawRow, skewMs = 0): Report {
  const raw = redated(said, skewMs);
  const entries = Object.entries(sessionSchema.entries).map(([key, schema]) => [
    key,
    raw[key] === undefined || NOT_TAKEN.includes(key) ? undefined : parseOrNothing(schema, raw[key]),
  ]);
  // Every key is there, in wire order, so that later values take their places.
  const taken: Partial<WireSession> = Object.fromEntries(entries);
  // A path that no reader here may take for a file of its own.
  for (const agent of AGENTS_WITH_BLOCKS) {
    const block = taken[agent as 'claude'];
    if (block) block.transcript = undefined;
  }
  const { status = 'unknown', status_since } = statusOf(raw, taken) ?? {};
  const row: WireSession = {
    ...taken,
    pid: raw.pid,
    cwd: taken.cwd ?? '',
    tty: taken.tty ?? '',
    started_at: inUtc(raw.started_at),
    focused: false,
    agent: isAgentName(taken.agent ?? '') ? taken.agent : undefined,
    status,
    status_since: status === 'unknown' ? undefined : status_since,
  };
  row.waiting_for = status === 'permission' ? (row.waiting_for ?? waitOf(row)) : undefined;
  row.resolved_name = nameOf(row);
  return { row, saidSince: statusOf(said, taken)?.status_since, logins: parseOrNothing(loginsSchema, raw.ssh_logins) };
}
