/** Which failed turns are a usage limit or an error. A bare 429, an overload or any other 5xx is neither. */
import type { Evidence } from '../../../core/evidence.ts';
import type { Observation } from '../../../core/session.ts';
import { parseResetTime } from './reset-time.ts';

export interface ApiError {
  /** Claude Code's class for it, like `rate_limit`. */
  readonly error?: string;
  /** Its finer class, which only the transcript has. */
  readonly apiError?: string;
  /** What the screen says. */
  readonly text?: string;
  readonly quotaLimits?: { readonly resetsAt?: number; readonly rateLimitType?: string };
}

const LIMIT_TEXT = /hit your [\w -]*limit|limit reached|out of extra usage/i;
const HTTP_STATUS_TEXT = /API Error: (Request rejected \()?\d{3}\b/;
const UNREACHABLE_TEXT =
  /EAI_AGAIN|ENOTFOUND|ECONN[A-Z]+|ETIMEDOUT|E(NET|HOST)UNREACH|unable to connect|connection (error|refused)/i;

export function evidenceFromApiError(
  { error, apiError, text = '', quotaLimits }: ApiError,
  seen: Observation,
): Evidence[] {
  // Whatever else it says, a text with a status code quotes the server.
  const ownWords = HTTP_STATUS_TEXT.test(text) ? '' : text;
  if (apiError === 'usage_limit_reached' || (error === 'rate_limit' && LIMIT_TEXT.test(ownWords))) {
    const resetsAt = quotaLimits?.resetsAt ? quotaLimits.resetsAt * 1000 : parseResetTime(text, seen.at);
    const window = quotaLimits?.rateLimitType;
    const quota = window ? [{ window, usedPercent: 100, resetsAt }] : undefined;
    return [
      { type: 'limit_hit', limit: { ...seen, resetsAt } },
      { type: 'usage_seen', usage: { quota } },
    ];
  }
  if (error === 'authentication_failed') return [{ type: 'turn_failed', failure: { ...seen, kind: 'auth' } }];
  const isUnreachable = apiError === 'connection_failed' || UNREACHABLE_TEXT.test(ownWords);
  return isUnreachable ? [{ type: 'turn_failed', failure: { ...seen, kind: 'unreachable' } }] : [];
}
