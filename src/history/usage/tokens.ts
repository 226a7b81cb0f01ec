/** The keys of a `usage` object on the wire. Each is left out at 0. */
export const USAGE_KEYS = [
  'input_tokens',
  'cached_input_tokens',
  'cache_write_input_tokens',
  'cache_write_5m_input_tokens',
  'cache_write_1h_input_tokens',
  'output_tokens',
  'reasoning_output_tokens',
  'total_tokens',
  'web_search_requests',
  'web_fetch_requests',
  'code_execution_requests',
  'unclassified_server_tool_units',
] as const;

/**
 * Input, cached input, cache writes and output never overlap, whichever agent counted them. The two lifetimes are
 * parts of the cache writes, and reasoning is part of the output.
 */
export type Usage = { [Key in (typeof USAGE_KEYS)[number]]?: number };

/** Every key at 0, for a running sum. */
export function emptyUsage(): Required<Usage> {
  return Object.fromEntries(USAGE_KEYS.map((key) => [key, 0])) as Required<Usage>;
}

/** Spelled out, because a loop over the keys is ten times slower and this runs once per request. */
export function addUsage(sum: Required<Usage>, usage: Usage): void {
  sum.input_tokens += usage.input_tokens ?? 0;
  sum.cached_input_tokens += usage.cached_input_tokens ?? 0;
  sum.cache_write_input_tokens += usage.cache_write_input_tokens ?? 0;
  sum.cache_write_5m_input_tokens += usage.cache_write_5m_input_tokens ?? 0;
  sum.cache_write_1h_input_tokens += usage.cache_write_1h_input_tokens ?? 0;
  sum.output_tokens += usage.output_tokens ?? 0;
  sum.reasoning_output_tokens += usage.reasoning_output_tokens ?? 0;
  sum.total_tokens += totalTokens(usage);
  sum.web_search_requests += usage.web_search_requests ?? 0;
  sum.web_fetch_requests += usage.web_fetch_requests ?? 0;
  sum.code_execution_requests += usage.code_execution_requests ?? 0;
  sum.unclassified_server_tool_units += usage.unclassified_server_tool_units ?? 0;
}

export function promptTokens(usage: Usage): number {
  return (usage.input_tokens ?? 0) + (usage.cached_input_tokens ?? 0) + (usage.cache_write_input_tokens ?? 0);
}

export function totalTokens(usage: Usage): number {
  return promptTokens(usage) + (usage.output_tokens ?? 0);
}

/** Anything but a whole, positive count is 0. */
export function countOf(value: unknown): number {
  return Number.isSafeInteger(value) && (value as number) > 0 ? (value as number) : 0;
}

/** The wire form: known keys with a count, and no others. */
export function wireUsage(usage: Readonly<Record<string, unknown>>): Usage {
  const wire: Usage = {};
  for (const key of USAGE_KEYS) if (countOf(usage[key])) wire[key] = countOf(usage[key]);
  return wire;
}

/** OpenAI and Google count cached and written tokens as input too. */
export function withCacheOutOfInput(usage: Usage): Usage {
  const cache = (usage.cached_input_tokens ?? 0) + (usage.cache_write_input_tokens ?? 0);
  return { ...usage, input_tokens: Math.max(0, (usage.input_tokens ?? 0) - cache) };
}
