/** What can be asked on the socket: one JSON object per line, each way. */
import * as v from 'valibot';
import type { AgentDiagnostic, DecisionEntry, Explanation, ObserverHealth, StandingFault } from './diagnosis.ts';
import type { HostStatus } from './hosts.ts';
import { answerSchema, type Delivery, type QueuedPrompt } from './prompts.ts';
import type { Snapshot } from './snapshot.ts';
import { workerReportSchema } from './workers.ts';

/** Well above a hook payload that carries a whole edited file or an image. native/relay.c has the same limit. */
export const MAX_REQUEST_BYTES = 8 * 1024 * 1024;

const noFields = v.object({});
const sessionFields = { hostname: v.optional(v.string()), pid: v.number(), started_at: v.string() };
/** wezterm's ids. One that is left out is 0. */
const paneFields = { gui_pid: v.number(), window_id: v.optional(v.number()), pane_id: v.optional(v.number()) };

const REQUESTS = {
  list: noFields,
  'list-all': noFields,
  subscribe: noFields,
  'subscribe-all': noFields,
  /** What `remote-stream` prints. */
  'subscribe-frames': noFields,
  'announce-bindings': noFields,
  'pane-bind': v.object({ ...paneFields, binding: v.unknown() }),
  'pane-state': v.object({ ...paneFields, window_focused: v.optional(v.boolean()) }),
  hosts: v.object({ retry: v.optional(v.boolean()) }),
  /** The sender must be the agent or descend from it. With `hold` the reply may wait, for as long as it takes. */
  'agent-hook': v.object({
    agent: v.string(),
    event: v.string(),
    payload: v.optional(v.unknown()),
    hold: v.optional(v.boolean()),
  }),
  focus: v.object({ selector: v.optional(v.string()) }),
  'focus-session': v.object(sessionFields),
  cycle: v.object({ direction: v.picklist(['next', 'prev']) }),
  attention: noFields,
  explain: v.object({ pid: v.number(), hostname: v.optional(v.string()) }),
  prompts: noFields,
  answer: v.object({ id: v.string(), answer: answerSchema }),
  send: v.object({ ...sessionFields, text: v.string() }),
  replies: v.object({ ...sessionFields, count: v.pipe(v.number(), v.minValue(1)) }),
  /** Which session a process descends from. */
  trace: v.object({ pid: v.number() }),
  /** The hub's. With no report, that worker has ended. */
  worker: v.object({ address: v.pipe(v.string(), v.startsWith('worker:')), report: v.optional(workerReportSchema) }),
  decisions: noFields,
  version: noFields,
  faults: noFields,
  activity: v.object({ activity: v.picklist(['idle', 'active']) }),
  /** Puts history.json in force before it replies. */
  'history-reload': noFields,
  'agent-diagnostics': noFields,
  /** The relay's: a whole switchboard-ctl command line. */
  run: v.object({ at: v.optional(v.number()), args: v.array(v.string()), stdin: v.string() }),
};

type Requests = typeof REQUESTS;
export type Request = { [Cmd in keyof Requests]: { cmd: Cmd } & v.InferOutput<Requests[Cmd]> }[keyof Requests];

interface Replies {
  list: { snapshot: Snapshot };
  'list-all': { snapshot: Snapshot };
  'announce-bindings': { ok: true };
  'pane-bind': { ok: true };
  'pane-state': { ok: true };
  hosts: { ok: true; hosts: HostStatus[] };
  'agent-hook': { ok: true; output?: string };
  focus: { ok: true };
  'focus-session': { ok: true };
  cycle: { ok: true };
  attention: { ok: true };
  explain: { ok: true; explanation: Explanation };
  prompts: { ok: true; prompts: QueuedPrompt[] };
  answer: { ok: true };
  send: { ok: true; delivery: Delivery };
  replies: { ok: true; replies: string[] };
  trace: {
    ok: true;
    under_agent: boolean;
    session?: { hostname: string; pid: number; started_at: string; agent: string; cwd: string };
  };
  worker: { ok: true };
  activity: { ok: true };
  /** `folder` is there while the log is on. */
  'history-reload': { ok: true; folder?: string };
  version: { ok: true; version: string; build: string; pid: number };
  faults: { ok: true; faults: StandingFault[] };
  decisions: { ok: true; decisions: readonly DecisionEntry[] };
  'agent-diagnostics': { ok: true; diagnostics?: AgentDiagnostic[]; observers: Record<string, ObserverHealth> };
}

/** A request that gets exactly one JSON reply. */
export type Question<Cmd extends keyof Replies = keyof Replies> = Extract<Request, { cmd: Cmd }>;
export type Reply<Cmd extends keyof Replies = keyof Replies> = Replies[Cmd];

/** Rejects with the daemon's error. */
export type Ask = <Cmd extends keyof Replies>(question: Question<Cmd> & { cmd: Cmd }) => Promise<Reply<Cmd>>;

export function parseRequest(value: unknown): Request {
  const cmd = (value as { cmd?: unknown } | null)?.cmd ?? '';
  if (typeof cmd !== 'string') throw new Error('bad request: cmd must be a string');
  if (!Object.hasOwn(REQUESTS, cmd)) throw new Error(`unknown cmd: ${cmd.slice(0, 200)}`);
  const { issues } = v.safeParse(REQUESTS[cmd as keyof Requests], value, { abortEarly: true });
  if (issues) throw new Error(`bad ${cmd} request: ${v.getDotPath(issues[0])} must be ${issues[0].expected}`);
  return value as Request;
}
