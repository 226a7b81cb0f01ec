/** What the hub tells the daemon of a worker, on a connection that it keeps. All of it is dropped when that closes. */
import * as v from 'valibot';
import { type Answer, VERDICTS } from './prompts.ts';

const choice = v.object({
  question: v.string(),
  options: v.array(v.object({ label: v.string(), description: v.optional(v.string()) })),
  multiple: v.optional(v.boolean()),
});

const request = v.object({
  id: v.string(),
  kind: v.picklist(['approval', 'user_input']),
  tool: v.optional(v.string()),
  text: v.optional(v.string()),
  questions: v.optional(v.array(choice)),
  answers: v.array(v.picklist([...VERDICTS, 'choose'])),
  sessionGrant: v.optional(v.string()),
  since: v.number(),
});

const count = v.optional(v.number());

export const workerReportSchema = v.object({
  /** Its keeper's. */
  pid: v.number(),
  provider: v.string(),
  name: v.string(),
  cwd: v.string(),
  /** The worker that started it, or else the session. */
  parentWorker: v.optional(v.string()),
  parentPid: v.optional(v.number()),
  startedAt: v.number(),
  isBusy: v.boolean(),
  trouble: v.optional(
    v.object({ kind: v.picklist(['limit', 'auth', 'unreachable']), at: v.number(), resetsAt: count }),
  ),
  usage: v.object({ model: v.optional(v.string()), contextTokens: count, contextWindow: count }),
  requests: v.array(request),
});

export type WorkerReport = v.InferOutput<typeof workerReportSchema>;

/** The daemon sends this between its replies. The hub confirms it with a report that lacks the request. */
export interface WorkerAnswer {
  readonly worker: string;
  readonly request: string;
  readonly answer: Answer;
}
