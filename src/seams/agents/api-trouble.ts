/** What a failed model call means for its session. The plugins bundle this, so that an error's text stays in the agent. */

export interface Trouble {
  readonly kind: 'limit' | 'auth' | 'unreachable';
  readonly at: number;
  readonly resetsAt?: number;
}

export interface ApiError {
  readonly text: string;
  readonly status?: number;
  readonly headers?: Readonly<Record<string, string | undefined>>;
}

/** A bare 429 or an overload passes in moments, and is not a limit. */
const USED_UP =
  /usage[ _]?limit|insufficient[_ ](quota|balance|credits)|(exceeded|exhausted) your [\w ]{0,20}(quota|capacity)|credit balance is too low|out of (extra usage|credits)/i;
const REFUSED = /unauthori[sz]ed|unauthenticated|authentication|api[ _-]?key|token (has )?expired/i;
const OUT_OF_REACH =
  /connect|network|fetch failed|socket|timed? ?out|terminated|overloaded|unavailable|\bE(NOTFOUND|AI_AGAIN|CONN\w+)\b/i;
const STATUS_IN_TEXT = /(?:^|"code": ?|status:? )([45]\d\d)\b/;
const UNIT_MS: Readonly<Record<string, number>> = { d: 86_400_000, h: 3_600_000, m: 60_000, s: 1000 };

/** From "resets in 2 hours 5 minutes", "reset after 1h2m3s" or "try again in ~45 min". */
function delayIn(text: string): number {
  const [, phrase = ''] = /(?:resets?|try again) (?:in|after) ~?((?:[\d.]+ ?[a-z]+,? ?){1,4})/i.exec(text) ?? [];
  const parts = [...phrase.matchAll(/([\d.]+) ?(?!ms|mo)([dhms])/g)];
  return parts.reduce((sum, [, count, unit = '']) => sum + Number(count) * (UNIT_MS[unit] ?? 0), 0);
}

function resetTime({ text, headers = {} }: ApiError, at: number): number | undefined {
  const retryAfter = headers['retry-after'] ?? '';
  const candidates = [
    Number(/"resets_at": ?(\d+)/.exec(text)?.[1]) * 1000,
    Number(headers['anthropic-ratelimit-unified-reset']) * 1000,
    at + delayIn(text),
    /^[\d.]*$/.test(retryAfter) ? at + Number(retryAfter) * 1000 : Date.parse(retryAfter),
  ];
  return candidates.map(Math.round).find((time) => Number.isSafeInteger(time) && time > at);
}

/** Nothing for an error that is about the request, such as a context overflow: the session is then simply idle. */
export function troubleOf(error: ApiError, at: number): Trouble | undefined {
  const { text } = error;
  const status = error.status ?? Number(STATUS_IN_TEXT.exec(text)?.[1]);
  if (USED_UP.test(text) || status === 402) return { kind: 'limit', at, resetsAt: resetTime(error, at) };
  if (status === 429) return undefined;
  if (status === 401 || status === 403 || REFUSED.test(text)) return { kind: 'auth', at };
  return status >= 500 || (!(status >= 400) && OUT_OF_REACH.test(text)) ? { kind: 'unreachable', at } : undefined;
}
