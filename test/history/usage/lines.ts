/** Log lines as the agents write them, cut down to the fields that are read. */
export const jsonl = (...lines) => lines.map((line) => `${JSON.stringify(line)}\n`).join('');
export const at = (seconds) => new Date(Date.UTC(2027, 0, 2, 12, 0, seconds)).toISOString();

export function reply(id, output, { usage = {}, model = 'claude-opus-5-5', ...line } = {}) {
  const message = { id, model, content: [{ type: 'text', text: 'a secret reply' }], usage };
  message.usage = { input_tokens: 1000, output_tokens: output, ...usage };
  return { type: 'assistant', timestamp: at(0), sessionId: 'a', cwd: '/srv/app', message, ...line };
}

export const meta = (seconds, payload) => ({ timestamp: at(seconds), type: 'session_meta', payload });

export function runningTotal(seconds, total, last) {
  const info = { total_token_usage: { input_tokens: total }, last_token_usage: last && { input_tokens: last } };
  return { timestamp: at(seconds), type: 'event_msg', payload: { type: 'token_count', info } };
}

export function record(seconds, response_id, total, usage) {
  const payload = { response_id, model: 'gpt-5.6-sol', usage, thread_token_usage: { input_tokens: total } };
  return { timestamp: at(seconds), type: 'token_usage_record', payload };
}
