/** Rollout lines, with the fields that are read. */
import { randomUUID } from 'node:crypto';

const event = (type: string, fields: object = {}) => ({ type: 'event_msg', payload: { type, ...fields } });
const item = (fields: object) => event('item_completed', { item: fields });

export const lines = {
  meta: (id: string, fields: object = {}) => ({ type: 'session_meta', payload: { id, source: 'cli', ...fields } }),
  started: () => event('task_started'),
  context: (approvals_reviewer = 'user', approval_policy = 'on-request') => ({
    type: 'turn_context',
    payload: { model: 'mock-model', approvals_reviewer, approval_policy },
  }),
  prompt: (text: string) => item({ type: 'UserMessage', content: [{ text }] }),
  question: (id: string) => item({ type: 'AgentMessage', id, questions: [{ title: 'Which?' }] }),
  call: (call_id: string, name: string, input: object = {}, namespace?: string) => ({
    type: 'response_item',
    payload: { type: 'function_call', call_id, name, namespace, arguments: JSON.stringify(input) },
  }),
  escalated: (id: string, cmd = 'make') =>
    lines.call(id, 'exec_command', { cmd, sandbox_permissions: 'require_escalated' }),
  output: (call_id: string) => ({ type: 'response_item', payload: { type: 'function_call_output', call_id } }),
  response: () => ({ type: 'token_usage_record', payload: {} }),
  quota: (used_percent: number, resets_at: number) =>
    event('token_count', { rate_limits: { primary: { used_percent, window_minutes: 300, resets_at } } }),
  completed: (last_agent_message = 'Done.') => event('task_complete', { last_agent_message }),
  failed: (codex_error_info: unknown) => event('task_complete', { error: { codex_error_info } }),
};

export function rolloutText(...entries: object[]): string {
  return entries.map((entry) => `${JSON.stringify({ timestamp: new Date().toISOString(), ...entry })}\n`).join('');
}

export function newThreadId(): string {
  const time = Date.now().toString(16).padStart(12, '0');
  return `${time.slice(0, 8)}-${time.slice(8)}-7${randomUUID().slice(15)}`;
}

/** Relative to the home folder. */
export function rolloutPath(id: string): string {
  return `.codex/sessions/${new Date().toISOString().slice(0, 10).replaceAll('-', '/')}/rollout-0-${id}.jsonl`;
}
