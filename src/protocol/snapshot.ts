/** The public shape of state.json and of every snapshot on the socket. Fields are only ever added. */
import * as v from 'valibot';

export const SCHEMA_VERSION = 3;

function described<Schema extends v.GenericSchema>(schema: Schema, description: string) {
  return v.pipe(schema, v.description<v.InferOutput<Schema>, string>(description));
}

function optional<Schema extends v.GenericSchema>(schema: Schema, description: string) {
  return v.optional(described(schema, description));
}

const integer = v.pipe(v.number(), v.integer());
const time = v.pipe(v.string(), v.isoTimestamp());
const KNOWN_STATUSES = ['working', 'idle', 'permission'] as const;

const pendingPrompt = v.object({
  writer: described(v.string(), '"main", or the id of the child agent that asks'),
  tool: v.optional(v.string()),
  input_hash: optional(v.string(), 'First 16 hex digits of the SHA-256 of the key-sorted tool input'),
  call_id: v.optional(v.string()),
  attention: v.optional(v.picklist(['approval', 'user_input'])),
  since: time,
});

const agentBlock = v.object({
  session_id: optional(v.string(), "The conversation's id; it changes on /clear"),
  transcript: optional(v.string(), "Path of the conversation's transcript, which may not exist yet"),
  status: described(v.picklist([...KNOWN_STATUSES, '']), 'The session\'s status, with "" for unknown'),
  status_since: optional(time, 'Moves only when the status does'),
  pending_writers: optional(v.array(v.string()), 'The writers of pending_prompts, sorted'),
  pending_prompts: optional(v.array(pendingPrompt), 'Open prompts that hooks reported, by writer, then oldest first'),
});

export const sessionSchema = v.object({
  pid: described(integer, "The agent's process"),
  hostname: optional(v.string(), 'Lower case. Only in the aggregate view, never in state.json'),
  cwd: described(v.string(), 'Working folder, or "". Not sanitised: escape it for wherever you show it'),
  tty: described(v.string(), 'Terminal device, or ""'),
  started_at: described(time, "The process's start. With the pid it identifies the session, so compare it as text"),
  birth: optional(v.string(), 'Opaque identity of the process'),
  focused: v.boolean(),
  suspended: optional(v.boolean(), 'Stopped by Ctrl-Z or SIGSTOP'),
  headless: optional(v.boolean(), 'Has no terminal interface, like claude -p'),
  agent: optional(v.string(), 'Which agent this is'),
  status: described(v.picklist([...KNOWN_STATUSES, 'unknown']), 'The status to show'),
  status_since: optional(time, 'When the status began; absent while it is unknown'),
  resolved_name: optional(v.string(), "The agent's own name for the session. Not sanitised"),
  claude: optional(agentBlock, 'Present once Claude Code has said anything'),
});

export const snapshotSchema = v.object({
  schema_version: v.literal(SCHEMA_VERSION),
  sessions: described(v.array(sessionSchema), 'Oldest first, then by pid'),
  updated_at: described(time, 'When anything else last changed'),
  capabilities: v.optional(
    v.object({ observe: v.boolean(), navigate: v.boolean(), wm: v.string(), terminal: v.string() }),
  ),
});

export type WirePrompt = v.InferOutput<typeof pendingPrompt>;
export type AgentBlock = v.InferOutput<typeof agentBlock>;
export type WireSession = v.InferOutput<typeof sessionSchema>;
export type Snapshot = v.InferOutput<typeof snapshotSchema>;
