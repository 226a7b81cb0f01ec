/** One line of a session file under ~/.gemini/tmp, as of 0.72.0. A message is written again whenever it changes. */
import * as v from 'valibot';
import type { Usage } from '../../../core/session.ts';
import { lenient, parseJsonOrNothing, parseOrNothing } from '../../../protocol/json.ts';
import { type Trouble, troubleOf } from '../api-trouble.ts';
import { inputHash } from '../input-hash.ts';

export const word = lenient(v.pipe(v.string(), v.maxLength(256)));
/** It names a folder. */
export const safeId = v.pipe(v.string(), v.regex(/^[\w-]{1,128}$/));
export const timestamp = v.pipe(v.string(), v.transform(Date.parse), v.number());

const callSchema = v.object({
  id: v.pipe(v.string(), v.maxLength(256)),
  name: v.pipe(v.string(), v.maxLength(256)),
  status: v.string(),
  timestamp,
  args: lenient(v.looseObject({ command: lenient(v.string()), agent_name: word, prompt: lenient(v.string()) })),
  agentId: lenient(safeId),
});

const lineSchema = v.object({
  sessionId: lenient(safeId),
  type: word,
  timestamp: lenient(timestamp),
  content: lenient(v.union([v.string(), v.array(v.object({ text: lenient(v.string()) }))])),
  model: word,
  tokens: lenient(v.object({ input: v.pipe(v.number(), v.finite()) })),
  toolCalls: lenient(v.array(callSchema)),
  summary: word,
  $set: lenient(v.object({ summary: word })),
});

export interface LoggedCall {
  readonly id: string;
  readonly tool: string;
  readonly at: number;
  readonly outcome?: 'completed' | 'interrupted' | 'errored';
  readonly inputHash?: string;
  /** Held only while the call is open, to recognise its dialog and its process. */
  readonly command?: string;
  /** For a call that runs a child agent. */
  readonly role?: string;
  readonly taskHash?: string;
  readonly childId?: string;
}

export type Entry =
  | { kind: 'header'; conversationId: string }
  | { kind: 'named'; name: string }
  | { kind: 'prompt'; at: number; taskHash?: string }
  | { kind: 'reply'; at: number; usage: Usage; calls: LoggedCall[] }
  | { kind: 'stop'; at: number; trouble?: Trouble };

const OUTCOMES: Readonly<Record<string, LoggedCall['outcome']>> = {
  success: 'completed',
  cancelled: 'interrupted',
  error: 'errored',
};
const CANCELLED = /^(Request cancelled|User cancelled the request)\./;
/** What Gemini CLI puts into the conversation by itself, with no turn to follow. */
const NOT_A_PROMPT = /^(<(session_context|state_snapshot)>|I ran the following shell command)/;

/** The sizes in Gemini CLI's own table. */
function contextWindowOf(model = ''): number | undefined {
  if (model.startsWith('gemma-4')) return 256_000;
  return model.startsWith('gemini-') ? 1_048_576 : undefined;
}

function callFrom({ id, name, status, timestamp, args, agentId }: v.InferOutput<typeof callSchema>): LoggedCall {
  const outcome = Object.hasOwn(OUTCOMES, status) ? OUTCOMES[status] : undefined;
  const call = { id, tool: name, at: timestamp, outcome, childId: agentId };
  if (outcome) return call;
  const { command, agent_name: role, prompt } = args ?? {};
  return { ...call, inputHash: inputHash(args), command: command?.trim(), role, taskHash: inputHash(prompt) };
}

export function parseEntry(text: string): Entry | undefined {
  const line = parseOrNothing(lineSchema, parseJsonOrNothing(text)) ?? {};
  const { sessionId, type, timestamp: at, content = '', model, tokens, toolCalls = [] } = line;
  const name = line.summary ?? line.$set?.summary;
  if (sessionId) return { kind: 'header', conversationId: sessionId };
  if (name) return { kind: 'named', name };
  if (at === undefined) return undefined;
  const said = typeof content === 'string' ? content : content[0]?.text;
  switch (type) {
    case 'user':
      return said && !NOT_A_PROMPT.test(said) ? { kind: 'prompt', at, taskHash: inputHash(said) } : undefined;
    case 'gemini': {
      // With no model it is a filler, like the note that a reply was interrupted.
      if (!model && toolCalls.length === 0) return undefined;
      const usage = { model, contextTokens: tokens?.input, contextWindow: contextWindowOf(model) };
      return { kind: 'reply', at, usage, calls: toolCalls.map(callFrom) };
    }
    case 'info':
      return CANCELLED.test(said ?? '') ? { kind: 'stop', at } : undefined;
    case 'error':
      return said?.startsWith('[API Error') ? { kind: 'stop', at, trouble: troubleOf({ text: said }, at) } : undefined;
    default:
      return undefined;
  }
}
