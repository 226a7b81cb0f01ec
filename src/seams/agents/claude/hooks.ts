import * as v from 'valibot';
import { finished, running } from '../../../core/children.ts';
import type { Evidence } from '../../../core/evidence.ts';
import { type Call, type ChildState, HOOK, MAIN, type Usage } from '../../../core/session.ts';
import { lenient, parseOrNothing } from '../../../protocol/json.ts';
import { inputHash } from '../input-hash.ts';
import { evidenceFromApiError } from './api-errors.ts';
import { safeId } from './session-record.ts';
import { ALWAYS_ASKING, attentionFor, mayAskFor } from './tools.ts';

const word = lenient(v.pipe(v.string(), v.maxLength(256)));
const number = lenient(v.pipe(v.number(), v.finite()));

const payloadSchema = v.object({
  session_id: lenient(safeId),
  transcript_path: lenient(v.pipe(v.string(), v.startsWith('/'), v.maxLength(4096))),
  prompt_id: word,
  source: word,
  notification_type: word,
  tool_name: word,
  tool_use_id: word,
  tool_input: v.optional(v.unknown()),
  permission_suggestions: lenient(v.array(v.unknown())),
  agent_id: lenient(safeId),
  agentId: lenient(safeId),
  agent_type: word,
  agentType: word,
  error: word,
  last_assistant_message: lenient(v.string()),
  context_window: lenient(v.object({ context_window_size: number })),
  /** Only the status line's input has it. */
  rate_limits: lenient(v.record(v.string(), lenient(v.object({ used_percentage: number, resets_at: number })))),
});

export type HookPayload = v.InferOutput<typeof payloadSchema>;

export function parsePayload(payload: unknown): HookPayload {
  return parseOrNothing(payloadSchema, payload) ?? {};
}

export function writerOf(payload: HookPayload): string {
  return (payload.agent_id ?? payload.agentId)?.replace(/^agent-/, '') ?? MAIN;
}

const MAX_QUOTA_WINDOWS = 8;

function usageFrom({ context_window, rate_limits }: HookPayload): Usage {
  const windows = Object.entries(rate_limits ?? {}).slice(0, MAX_QUOTA_WINDOWS);
  const quota = windows.flatMap(([window, limit]) =>
    limit ? [{ window, usedPercent: limit.used_percentage, resetsAt: limit.resets_at && limit.resets_at * 1000 }] : [],
  );
  return { contextWindow: context_window?.context_window_size, quota: rate_limits && quota };
}

function activityFrom(event: string, payload: HookPayload, at: number): Evidence[] {
  const writer = writerOf(payload);
  const { tool_name: tool, tool_use_id: callId } = payload;
  const role = (payload.agent_type ?? payload.agentType) || undefined;
  const call = (): Call => ({ writer, tool, callId, inputHash: inputHash(payload.tool_input) });
  const prompt = (): Evidence => ({
    type: 'prompt_opened',
    prompt: { ...call(), attention: attentionFor(tool), since: at },
  });
  const turn = (isRunning: boolean): Evidence => ({
    type: 'turn_changed',
    turn: { running: isRunning, source: HOOK, at },
  });
  const child = (state: ChildState): Evidence => ({ type: 'child_seen', child: { id: writer, role }, state });
  const works = (): Evidence => (writer === MAIN ? turn(true) : child(running(at)));
  const stops = (): Evidence =>
    writer === MAIN ? turn(false) : child(finished(event === 'StopFailure' ? 'errored' : 'completed', at));

  switch (event) {
    case 'SessionStart':
      // Compaction restarts the session in the middle of a turn.
      return payload.source === 'compact' || writer !== MAIN ? [] : [stops()];
    case 'UserPromptSubmit':
      return writer === MAIN ? [{ type: 'user_prompted', at }, works()] : [works()];
    case 'PreToolUse':
      return [
        works(),
        ALWAYS_ASKING.has(tool) ? prompt() : { type: 'call_started', call: { ...call(), at, mayAsk: mayAskFor(tool) } },
      ];
    case 'PermissionRequest':
      return [works(), prompt()];
    case 'PostToolUse':
    case 'PostToolUseFailure':
    case 'PermissionDenied':
      // A child's hand-back is its last act, and its hook can come after SubagentStop.
      return [...(tool === 'SubagentHandback' ? [] : [works()]), { type: 'call_finished', call: call(), at }];
    case 'Stop':
    case 'Interrupt':
      return [stops()];
    case 'StopFailure': {
      const error = { error: payload.error, text: payload.last_assistant_message };
      return [stops(), ...(writer === MAIN ? evidenceFromApiError(error, { source: 'claude_stop_failure', at }) : [])];
    }
    case 'SubagentStart':
      return writer === MAIN ? [] : [works()];
    case 'SubagentStop':
      // Compaction sends one with an empty type, for a child that never started.
      return writer === MAIN || payload.agent_type === '' ? [] : [stops()];
    case 'Notification':
      return payload.notification_type === 'idle_prompt' ? [turn(false)] : [];
    default:
      return [];
  }
}

export function evidenceFromHook(event: string, payload: HookPayload, at: number): Evidence[] {
  const batch = activityFrom(event, payload, at);
  const hasUsage = (payload.context_window || payload.rate_limits) && writerOf(payload) === MAIN;
  return hasUsage ? [{ type: 'usage_seen', usage: usageFrom(payload) }, ...batch] : batch;
}
