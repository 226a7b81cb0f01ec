import * as v from 'valibot';
import type { Evidence } from '../../../core/evidence.ts';
import { type Call, MAIN } from '../../../core/session.ts';
import { lenient, parseOrNothing } from '../../../protocol/json.ts';
import { inputHash } from '../input-hash.ts';
import { safeId } from './session-record.ts';

const word = lenient(v.pipe(v.string(), v.maxLength(256)));

const payloadSchema = v.object({
  session_id: lenient(safeId),
  transcript_path: lenient(v.pipe(v.string(), v.startsWith('/'), v.maxLength(4096))),
  source: word,
  notification_type: word,
  tool_name: word,
  tool_use_id: word,
  tool_input: v.optional(v.unknown()),
  agent_id: lenient(safeId),
  agentId: lenient(safeId),
});

export type HookPayload = v.InferOutput<typeof payloadSchema>;

export function parsePayload(payload: unknown): HookPayload {
  return parseOrNothing(payloadSchema, payload) ?? {};
}

/** These wait for the user in every permission mode, even one that sends no PermissionRequest. */
const ALWAYS_ASKING = new Set(['AskUserQuestion', 'ExitPlanMode']);

export function evidenceFromHook(event: string, payload: HookPayload, at: number): Evidence[] {
  const writer = (payload.agent_id ?? payload.agentId)?.replace(/^agent-/, '') ?? MAIN;
  const { tool_name: tool, tool_use_id: callId } = payload;
  const call = (): Call => ({ writer, tool, callId, inputHash: inputHash(payload.tool_input) });
  const turn = (running: boolean): Evidence[] =>
    writer === MAIN ? [{ type: 'turn_changed', turn: { running, source: 'hook', at } }] : [];
  const prompt = (): Evidence => ({
    type: 'prompt_opened',
    prompt: { ...call(), attention: tool === 'AskUserQuestion' ? 'user_input' : 'approval', since: at },
  });

  switch (event) {
    case 'SessionStart':
      // Compaction restarts the session in the middle of a turn.
      return payload.source === 'compact' ? [] : turn(false);
    case 'UserPromptSubmit':
      return [{ type: 'writer_stopped', writer, at }, ...turn(true)];
    case 'PreToolUse':
      return [
        ...turn(true),
        ALWAYS_ASKING.has(tool ?? '')
          ? prompt()
          : { type: 'call_started', call: { ...call(), at, mayAsk: 'approval' } },
      ];
    case 'PermissionRequest':
      return [...turn(true), prompt()];
    case 'PostToolUse':
    case 'PostToolUseFailure':
    case 'PermissionDenied':
      return [...turn(true), { type: 'call_finished', call: call(), at }];
    case 'Stop':
    case 'StopFailure':
    case 'Interrupt':
    case 'SubagentStop':
      if (writer !== MAIN) return [{ type: 'writer_stopped', writer, at }];
      return event === 'SubagentStop' ? [] : turn(false);
    case 'Notification':
      return payload.notification_type === 'idle_prompt' ? turn(false) : [];
    default:
      return [];
  }
}
