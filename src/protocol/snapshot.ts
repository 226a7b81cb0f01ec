/** The public shape of state.json and of every snapshot on the socket. Fields are only ever added. */
import * as v from 'valibot';
import type { Usage } from '../core/session.ts';

export const SCHEMA_VERSION = 3;
/** The last multiple of 5 s that RFC 3339 can write. */
export const END_OF_TIME = Date.UTC(9999, 11, 31, 23, 59, 55);

function described<Schema extends v.GenericSchema>(schema: Schema, description: string) {
  return v.pipe(schema, v.description<v.InferOutput<Schema>, string>(description));
}

function optional<Schema extends v.GenericSchema>(schema: Schema, description: string) {
  return v.optional(described(schema, description));
}

const integer = v.pipe(v.number(), v.integer());
const time = v.pipe(v.string(), v.isoTimestamp());
const KNOWN_STATUSES = ['working', 'delegating', 'idle', 'permission', 'limited', 'error'] as const;
const blockStatus = described(v.picklist([...KNOWN_STATUSES, '']), 'The session\'s status, with "" for unknown');
const waitKind = v.picklist(['approval', 'user_input']);
const attention = v.picklist(['none', ...waitKind.options]);
const runtime = v.picklist(['unknown', 'not_loaded', 'idle', 'active', 'system_error']);

const pendingPrompt = v.object({
  writer: described(v.string(), '"main", or the id of the child agent that asks'),
  tool: v.optional(v.string()),
  input_hash: optional(v.string(), 'First 16 hex digits of the SHA-256 of the key-sorted tool input'),
  call_id: v.optional(v.string()),
  attention: v.optional(waitKind),
  since: time,
  nonblocking: optional(v.boolean(), 'The agent works on while the question stands'),
});

const workflow = v.object({
  run_id: v.string(),
  name: v.optional(v.string()),
  agents_started: integer,
  agents_done: integer,
  in_flight: integer,
});

export const agentBlock = v.object({
  session_id: optional(v.string(), "The conversation's id; it changes on /clear"),
  transcript: optional(v.string(), "Path of the conversation's transcript, which may not exist yet"),
  status: blockStatus,
  status_since: optional(time, 'Moves only when the status does'),
  in_flight_subagents: v.optional(integer),
  workflows: optional(v.array(workflow), 'The running ones, by id'),
  pending_writers: optional(v.array(v.string()), 'The writers of pending_prompts, sorted'),
  pending_prompts: optional(v.array(pendingPrompt), 'Open prompts, by writer, then oldest first'),
});

const node = v.object({
  id: v.string(),
  parent_id: optional(v.string(), 'Absent on the root'),
  nickname: v.optional(v.string()),
  role: v.optional(v.string()),
  description: v.optional(v.string()),
  runtime,
  attention,
  lifecycle: v.picklist([
    'unknown',
    'pending',
    'running',
    'completed',
    'interrupted',
    'errored',
    'shutdown',
    'not_found',
  ]),
  started_at: v.optional(time),
  updated_at: optional(time, 'When its state last changed'),
  completed_at: v.optional(time),
  workflow_run_id: v.optional(v.string()),
});

const agentGraph = v.object({
  root_id: v.string(),
  source: optional(v.string(), 'The evidence that decides the status'),
  observed_at: v.optional(time),
  fresh_until: optional(time, 'When that evidence expires; in the year 9999 if it does not'),
  complete: described(v.boolean(), 'True if a missing node is really gone'),
  summary: v.object({
    runtime,
    attention,
    status: blockStatus,
    live_children: integer,
    waiting_nodes: integer,
    approval_nodes: integer,
    user_input_nodes: integer,
    error_nodes: integer,
    paused_children: optional(integer, 'The live children, while the session is limited or in error'),
    since: v.optional(time),
  }),
  nodes: described(v.array(node), 'The root, then depth first; siblings by nickname, role and id'),
});

export const sessionSchema = v.object({
  pid: described(integer, "The agent's process"),
  hostname: optional(v.string(), 'Lower case. Only in the aggregate view, never in state.json'),
  cwd: described(v.string(), 'Working folder, or "". Not sanitised: escape it for wherever you show it'),
  tty: described(v.string(), 'Terminal device, or ""'),
  started_at: described(time, "The process's start. With the pid it identifies the session, so compare it as text"),
  birth: optional(v.string(), 'Opaque identity of the process'),
  focused: described(v.boolean(), 'Its pane is the active one, in the focused window'),
  remote: optional(v.boolean(), 'It runs on another host. Only in the aggregate view'),
  unseen: optional(v.boolean(), 'It finished a turn while not focused, and has not been looked at since'),
  suspended: optional(v.boolean(), 'Stopped by Ctrl-Z or SIGSTOP'),
  headless: optional(v.boolean(), 'Has no terminal interface, like claude -p'),
  worker: optional(v.string(), "Its address, if it is one of the hub's workers and no session asked for it"),
  usage_limit: optional(
    v.object({ observed_at: time, resets_at: v.optional(time), source: v.optional(v.string()) }),
    'While the status is limited',
  ),
  turn_failure: optional(
    v.object({ observed_at: time, kind: v.picklist(['unreachable', 'auth']), source: v.optional(v.string()) }),
    'From a failed turn until the session acts again',
  ),
  navigable: optional(v.boolean(), 'A jump can reach it. Only in the aggregate view'),
  observe_only: optional(v.string(), 'Why no jump can reach a remote session. Not sanitised'),
  local_workspace: optional(integer, "The workspace, on this machine, of a remote session's window"),
  agent: optional(v.string(), 'Which agent this is'),
  status: described(v.picklist([...KNOWN_STATUSES, 'unknown']), 'The status to show'),
  status_since: optional(time, 'When the status began; absent while it is unknown'),
  waiting_for: optional(
    v.object({ kind: waitKind, tool: v.optional(v.string()), child_id: v.optional(v.string()) }),
    'The oldest wait, while the status is permission',
  ),
  model: v.optional(v.string()),
  context: optional(
    v.object({ used_tokens: v.number(), window_tokens: v.optional(v.number()), used_percent: v.optional(integer) }),
    "The main thread's context at its last reply",
  ),
  quota: optional(
    v.array(v.object({ window: v.string(), used_percent: v.optional(v.number()), resets_at: v.optional(time) })),
    "The account's allowances, as the agent last reported them",
  ),
  display_name: optional(
    v.object({
      value: v.string(),
      origin: v.picklist(['generated', 'fallback', 'native']),
      conversation_id: v.string(),
      native_baseline: v.optional(v.string()),
    }),
    'A name that belongs to one conversation',
  ),
  resolved_name: optional(v.string(), 'The name to show. Not sanitised'),
  wezterm: optional(
    v.object({
      mux_pid: integer,
      mux_socket: v.string(),
      pane_id: integer,
      tab_id: integer,
      window_id: integer,
      window_title: described(v.string(), 'As last listed, without its spinner. Not sanitised'),
    }),
    'In a wezterm pane',
  ),
  hyprland: optional(
    v.object({
      address: described(v.string(), 'Opaque'),
      workspace: described(v.string(), 'Its name. Not sanitised'),
      workspace_id: described(integer, '0 if unknown'),
      monitor: described(v.string(), 'Always ""'),
    }),
    'Its window, under any window manager',
  ),
  herdr: optional(
    v.object({
      pane_id: v.string(),
      socket: v.string(),
      agent: v.optional(v.string()),
      status: v.optional(v.string()),
    }),
    "In a herdr pane, with herdr's own words for the agent and its status",
  ),
  claude: optional(agentBlock, 'The block named by `agent` is present once that agent has said anything'),
  codex: v.optional(agentBlock),
  pi: v.optional(agentBlock),
  opencode: v.optional(agentBlock),
  gemini: v.optional(agentBlock),
  agent_graph: optional(agentGraph, 'Present with the agent block'),
});

export const snapshotSchema = v.object({
  schema_version: v.literal(SCHEMA_VERSION),
  sessions: described(
    v.array(sessionSchema),
    'By workspace, with sessions that have none last; then oldest first, then by pid',
  ),
  updated_at: described(time, 'When anything else last changed'),
  capabilities: v.optional(
    v.object({ observe: v.boolean(), navigate: v.boolean(), wm: v.string(), terminal: v.string() }),
  ),
});

export type WirePrompt = v.InferOutput<typeof pendingPrompt>;
export type AgentBlock = v.InferOutput<typeof agentBlock>;
export type WireNode = v.InferOutput<typeof node>;
export type WireGraph = v.InferOutput<typeof agentGraph>;
export type WireSession = v.InferOutput<typeof sessionSchema>;
export type Snapshot = v.InferOutput<typeof snapshotSchema>;
export type Capabilities = NonNullable<Snapshot['capabilities']>;

/** The agents that have a block of their own. */
export const AGENTS_WITH_BLOCKS: readonly string[] = Object.entries(sessionSchema.entries)
  .filter(
    ([, schema]) => 'wrapped' in schema && 'entries' in schema.wrapped && schema.wrapped.entries === agentBlock.entries,
  )
  .map(([key]) => key);

export function wireTime(ms: number): string;
export function wireTime(ms: number | undefined): string | undefined;
export function wireTime(ms: number | undefined): string | undefined {
  return ms === undefined ? undefined : new Date(Math.max(0, Math.min(ms, END_OF_TIME))).toISOString();
}

export function wireContext({ contextTokens: used, contextWindow: size }: Usage): WireSession['context'] {
  return used && used > 0 && Number.isSafeInteger(used)
    ? { used_tokens: used, window_tokens: size, used_percent: size && Math.round((100 * used) / size) }
    : undefined;
}
