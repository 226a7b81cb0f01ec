/** A request as a `usage_sample` line of the activity log. On a line, Codex's input includes its cache. */
import { textOf } from '../log/line.ts';
import type { Billable } from '../pricing/billable.ts';
import { type Fields, fieldsOf } from './fields.ts';
import { countOf, promptTokens, totalTokens, type Usage, wireUsage, withCacheOutOfInput } from './tokens.ts';

const INPUT_INCLUDES_CACHE = 'codex';

function usageOf(line: Fields): Usage {
  if (!line.usage) {
    return {
      input_tokens: countOf(line.tok_in),
      output_tokens: countOf(line.tok_out),
      cached_input_tokens: countOf(line.tok_cache_read),
      cache_write_input_tokens: countOf(line.tok_cache_create),
    };
  }
  const usage = wireUsage(fieldsOf(line.usage));
  const byLifetime = (usage.cache_write_5m_input_tokens ?? 0) + (usage.cache_write_1h_input_tokens ?? 0);
  if (byLifetime > (usage.cache_write_input_tokens ?? 0)) usage.cache_write_input_tokens = byLifetime;
  return usage;
}

/** Reads a parsed line of either form, the flat `tok_*` one or the one with `usage`. */
export function billableOfLine(line: Fields): Billable {
  const usage = usageOf(line);
  const cost = fieldsOf(line.cost);
  const reported = cost.pricing_kind === 'client_reported' ? cost.api_equivalent_usd : undefined;
  return {
    identity: {
      agent: textOf(line.agent),
      execution_provider: textOf(line.execution_provider),
      billing_route: textOf(line.billing_route),
      model: textOf(line.model),
      service_tier: textOf(line.service_tier),
      speed: textOf(line.speed),
      inference_geo: textOf(line.inference_geo),
    },
    usage: line.agent === INPUT_INCLUDES_CACHE ? withCacheOutOfInput(usage) : usage,
    reportedUsd: typeof reported === 'number' ? reported : undefined,
  };
}

/** Lines that share an id replace one another. Counts only grow, so the total serves as the revision. */
export function sampleFields(id: string, { identity, usage, reportedUsd }: Billable) {
  const input = identity.agent === INPUT_INCLUDES_CACHE ? promptTokens(usage) : usage.input_tokens;
  return {
    schema_version: 2,
    ...identity,
    usage_event_id: id,
    usage_revision: totalTokens(usage),
    usage: wireUsage({ ...usage, input_tokens: input, total_tokens: totalTokens(usage) }),
    cost: reportedUsd ? { api_equivalent_usd: reportedUsd, pricing_kind: 'client_reported' } : undefined,
  };
}
