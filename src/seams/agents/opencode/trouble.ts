import { type Trouble, troubleOf } from '../api-trouble.ts';
import type { Retry, SessionError } from './events.ts';

/** OpenCode's own pause starts at 2 s and doubles, so one past this and a minute is the provider's reset time. */
const backoffBoundMs = (attempt: number) => Math.max(60_000, 2000 * 2 ** attempt);

export function limitBehind({ message, action, attempt, next }: Retry, now: number): Trouble | undefined {
  const trouble = troubleOf({ text: message }, now);
  if (trouble?.kind !== 'limit' && !action?.reason.endsWith('_limit')) return undefined;
  return { kind: 'limit', at: now, resetsAt: next - now > backoffBoundMs(attempt) ? next : trouble?.resetsAt };
}

export function troubleBehind({ name, data = {} }: SessionError, now: number): Trouble | undefined {
  if (name === 'ProviderAuthError') return { kind: 'auth', at: now };
  const text = `${data.message} ${data.responseBody ?? ''}`;
  return troubleOf({ text, status: data.statusCode, headers: data.responseHeaders }, now);
}
