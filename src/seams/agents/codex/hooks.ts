import * as v from 'valibot';
import type { Evidence } from '../../../core/evidence.ts';
import { HOOK, MAIN } from '../../../core/session.ts';
import { lenient, parseOrNothing } from '../../../protocol/json.ts';
import type { Hook } from '../agent.ts';
import { ASYNC_QUESTION, describeCall, whatItMayAsk } from './calls.ts';
import type { Approver } from './rollout.ts';
import { redFrom } from './stalled-calls.ts';
import { filePath, label, threadId } from './threads.ts';
import type { Tui } from './tui.ts';

const payloadSchema = v.object({
  session_id: lenient(threadId),
  agent_id: lenient(threadId),
  agentId: lenient(threadId),
  agent_type: label,
  agentType: label,
  transcript_path: filePath,
  cwd: filePath,
  model: label,
  source: label,
  tool_name: label,
  tool_use_id: label,
  tool_input: v.optional(v.unknown()),
  prompt: lenient(v.string()),
  last_assistant_message: lenient(v.string()),
});

export type CodexHook = Omit<Hook, 'payload'> & v.InferOutput<typeof payloadSchema>;

export function parseHook({ event, at, payload }: Hook): CodexHook {
  const fields = parseOrNothing(payloadSchema, payload) ?? {};
  const { agentId, agent_id = agentId, agentType, agent_type = agentType } = fields;
  return { ...fields, agent_id, agent_type, event, at };
}

export function evidenceFromHook(tui: Tui, hook: CodexHook, writer: string, approver?: Approver): Evidence[] {
  const { at } = hook;
  const call = { writer, callId: hook.tool_use_id, ...describeCall(hook.tool_name, hook.tool_input) };
  const working = tui.working(writer, HOOK, at);
  switch (hook.event) {
    case 'SessionStart':
      return hook.source === 'compact' ? working : [];
    case 'UserPromptSubmit':
      return writer === MAIN ? [{ type: 'user_prompted', at }, ...working] : working;
    case 'PreToolUse':
      return call.tool === ASYNC_QUESTION
        ? [...working, tui.waiting({ ...call, attention: 'user_input', since: at, sticky: true })]
        : [...working, { type: 'call_started', call: { ...call, at, mayAsk: whatItMayAsk(call.tool) } }];
    case 'PermissionRequest':
      return [...working, tui.waiting({ ...call, attention: 'approval', since: at, redFrom: redFrom(approver, at) })];
    case 'PostToolUse': {
      // A command left in the background can finish after its turn, and must not start it again.
      const progress = writer === MAIN && tui.session.current().turn?.running === false ? [] : working;
      return [{ type: 'call_permitted', call, at }, { type: 'call_finished', call, at }, ...progress];
    }
    case 'SubagentStart':
      return writer === MAIN ? [] : working;
    case 'SubagentStop':
      return writer === MAIN ? [] : [tui.resting(writer, HOOK, at)];
    case 'Stop':
      return [tui.resting(writer, HOOK, at)];
    case 'Interrupt':
      return [tui.resting(writer, HOOK, at, 'interrupted')];
    default:
      return [];
  }
}
