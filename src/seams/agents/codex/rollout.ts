/** The lines of a rollout, Codex's log of one thread. */
import * as v from 'valibot';
import type { Call, QuotaWindow, Usage } from '../../../core/session.ts';
import { lenient, parseJsonOrNothing, parseOrNothing } from '../../../protocol/json.ts';
import type { Trouble } from '../api-trouble.ts';
import { describeCall } from './calls.ts';
import { label, type Thread, threadId } from './threads.ts';

/** Who settles a request for approval. */
export type Approver = 'user' | 'reviewer' | 'nobody';
export type Fault = Trouble['kind'];

export type RolloutEvent =
  | { type: 'turn_started' }
  | { type: 'turn_ended'; outcome: 'completed' | 'interrupted' | 'errored'; fault?: Fault; reply?: string }
  | { type: 'settings'; model?: string; approver?: Approver }
  | { type: 'prompted'; text: string }
  | { type: 'responded' }
  | { type: 'called'; call: Omit<Call, 'writer'>; isEscalated: boolean }
  | { type: 'returned'; callId: string }
  | { type: 'asked'; id?: string }
  | { type: 'counted'; usage: Usage };

const count = lenient(v.pipe(v.number(), v.minValue(0), v.maxValue(1e11)));
const text = lenient(v.string());
const quotaWindow = lenient(v.object({ used_percent: count, window_minutes: count, resets_at: count }));

const payloadSchema = v.object({
  type: label,
  model: label,
  approval_policy: label,
  approvals_reviewer: label,
  name: label,
  namespace: label,
  call_id: label,
  arguments: text,
  input: text,
  message: text,
  last_agent_message: text,
  error: lenient(v.object({ codex_error_info: v.optional(v.unknown()) })),
  info: lenient(
    v.object({ last_token_usage: lenient(v.object({ total_tokens: count })), model_context_window: count }),
  ),
  rate_limits: lenient(v.object({ primary: quotaWindow, secondary: quotaWindow })),
  item: lenient(
    v.object({
      type: label,
      id: label,
      content: lenient(v.array(v.object({ text }))),
      questions: lenient(v.array(v.unknown())),
    }),
  ),
});
type Payload = v.InferOutput<typeof payloadSchema>;

const lineSchema = v.object({
  timestamp: v.pipe(v.string(), v.transform(Date.parse), v.number()),
  type: v.string(),
  payload: payloadSchema,
});

const WINDOW_NAMES: Record<number, string> = { 300: 'five_hour', 10080: 'seven_day' };

function faultOf(info: unknown): Fault | undefined {
  const [name, details] = typeof info === 'string' ? [info] : (Object.entries(info ?? {})[0] ?? ['']);
  const status = Object(details).http_status_code;
  if (/(usage|spend)_limit_exceeded/.test(name)) return 'limit';
  if (name === 'unauthorized' || status === 401 || status === 403) return 'auth';
  return /connection_failed|disconnected|failed_attempts|server_(overloaded|error)/.test(name)
    ? 'unreachable'
    : undefined;
}

function usageOf({ info, rate_limits: limits }: Payload): Usage {
  const quota = Object.entries(limits ?? {}).flatMap(([slot, window]): QuotaWindow[] => {
    if (!window) return [];
    const { window_minutes: minutes, used_percent: usedPercent, resets_at: resetsAt } = window;
    const name = minutes ? (WINDOW_NAMES[minutes] ?? `${minutes}_minute`) : slot;
    return [{ window: name, usedPercent, resetsAt: resetsAt ? resetsAt * 1000 : undefined }];
  });
  return {
    contextTokens: info?.last_token_usage?.total_tokens,
    contextWindow: info?.model_context_window,
    quota: quota.length > 0 ? quota : undefined,
  };
}

function approverOf({ approval_policy: policy, approvals_reviewer: reviewer }: Payload): Approver | undefined {
  if (policy === 'never') return 'nobody';
  return reviewer === undefined ? undefined : reviewer === 'user' ? 'user' : 'reviewer';
}

function callOf({ name, namespace, call_id: callId, arguments: json, input }: Payload): RolloutEvent {
  const args = json === undefined ? { command: input } : parseJsonOrNothing(json);
  const tool = namespace?.startsWith('mcp__') ? `${namespace.replace(/_+$/, '')}__${name}` : name;
  const { sandbox_permissions: permissions = 'use_default' } = Object(args);
  return { type: 'called', call: { callId, ...describeCall(tool, args) }, isEscalated: permissions !== 'use_default' };
}

function itemOf({ item }: Payload): RolloutEvent | undefined {
  if (item?.type === 'UserMessage') return { type: 'prompted', text: item.content?.[0]?.text ?? '' };
  return item?.type === 'AgentMessage' && item.questions?.length ? { type: 'asked', id: item.id } : undefined;
}

function eventOf(kind: string | undefined, payload: Payload): RolloutEvent | undefined {
  const { error, call_id: callId } = payload;
  switch (kind) {
    case 'task_started':
      return { type: 'turn_started' };
    case 'task_complete':
      return error
        ? { type: 'turn_ended', outcome: 'errored', fault: faultOf(error.codex_error_info) }
        : { type: 'turn_ended', outcome: 'completed', reply: payload.last_agent_message };
    case 'turn_aborted':
      return { type: 'turn_ended', outcome: 'interrupted' };
    case 'turn_context':
      return { type: 'settings', model: payload.model, approver: approverOf(payload) };
    case 'user_message':
      return { type: 'prompted', text: payload.message ?? '' };
    case 'item_completed':
      return itemOf(payload);
    case 'token_usage_record':
      return { type: 'responded' };
    case 'token_count':
      return { type: 'counted', usage: usageOf(payload) };
    case 'function_call':
    case 'custom_tool_call':
      return callId ? callOf(payload) : undefined;
    case 'function_call_output':
    case 'custom_tool_call_output':
      return callId ? { type: 'returned', callId } : undefined;
    default:
      return undefined;
  }
}

export function parseRolloutLine(line: string): (RolloutEvent & { at: number }) | undefined {
  const parsed = parseOrNothing(lineSchema, parseJsonOrNothing(line));
  if (!parsed) return undefined;
  const { type, payload, timestamp: at } = parsed;
  const event = eventOf(type === 'event_msg' || type === 'response_item' ? payload.type : type, payload);
  return event && { ...event, at };
}

const headSchema = v.object({
  type: v.literal('session_meta'),
  payload: v.object({
    id: threadId,
    parent_thread_id: lenient(threadId),
    forked_from_id: lenient(threadId),
    thread_source: label,
    source: v.optional(v.unknown()),
    agent_nickname: label,
    agent_role: label,
  }),
});

/** Whose thread it is, from the start of its rollout. `isInternal` marks one that Codex runs for itself. */
export function parseRolloutHead(start: string): (Thread & { isInternal: boolean }) | undefined {
  const [line = ''] = start.split('\n', 1);
  // The instructions can outrun what was read, and all that matters comes before them.
  const json = parseJsonOrNothing(line) ?? parseJsonOrNothing(`${line.split(',"base_instructions":', 1)[0]}}}`);
  const meta = parseOrNothing(headSchema, json)?.payload;
  if (!meta) return undefined;
  const parentId = meta.parent_thread_id ?? (meta.thread_source === 'tui_side_chat' ? meta.forked_from_id : undefined);
  const isInternal = !parentId && typeof meta.source === 'object';
  return { id: meta.id, parentId, nickname: meta.agent_nickname, role: meta.agent_role, isInternal };
}
