/** The wire `cost` object. */
import type { PricingIdentity } from './billable.ts';
import { type Catalog, versionOf } from './catalog.ts';
import type { Charges, Tariff } from './tariff.ts';

export interface Cost {
  /** What the priced part would cost at the vendor's API list prices. Null when nothing could be priced. */
  readonly api_equivalent_usd: number | null;
  readonly vendor_estimated_usd: null;
  readonly plan_credits: null;
  /** Only when every request is known to have gone over a metered API. */
  readonly estimated_billed_usd: number | null;
  readonly status: 'unknown' | 'partial' | 'stale' | 'included' | 'estimated';
  /** The priced share, from 0 to 1. */
  readonly coverage: number;
  readonly priced_tokens?: number;
  readonly unpriced_tokens?: number;
  readonly priced_tool_units?: number;
  readonly unpriced_tool_units?: number;
  readonly unpriced_events?: number;
  readonly unpriced_reasons?: readonly string[];
  readonly pricing_provider?: string;
  readonly pricing_source?: string;
  readonly pricing_sources?: readonly string[];
  /** Of the oldest list used. */
  readonly pricing_retrieved_at?: string;
  readonly pricing_version?: string;
  readonly pricing_versions?: readonly string[];
  readonly mixed_pricing_versions?: true;
  readonly pricing_kind?: 'client_reported';
  /** Also set when `status` says `partial`. */
  readonly pricing_stale?: true;
}

export interface ChargedGroup {
  readonly identity: PricingIdentity;
  readonly charges: Charges;
  /** None where the agent reported the cost itself. */
  readonly tariff: Tariff | undefined;
}

const distinct = (values: readonly string[]) => [...new Set(values)].sort();
const only = (values: readonly string[]) => (values.length === 1 ? values[0] : undefined);
const several = (values: readonly string[]) => (values.length > 1 ? values : undefined);

export function costOf(groups: readonly ChargedGroup[], catalog: Catalog): Cost {
  const sum = (key: Exclude<keyof Charges, 'reasons'>) => groups.reduce((n, { charges }) => n + charges[key], 0);
  const allOn = (route: string) => groups.every(({ identity }) => identity.billing_route === route);
  const priced = sum('pricedTokens') + sum('pricedToolUnits');
  const unpriced = sum('unpricedTokens') + sum('unpricedToolUnits');
  // A free tool call alone says nothing of what its request cost.
  const usd = sum('pricedTokens') + sum('micros') > 0 ? sum('micros') / 1e6 : null;
  const lists = groups.flatMap(({ tariff, charges }) => (tariff?.list && charges.pricedTokens ? [tariff.list] : []));
  const stale = lists.some((list) => catalog.isStale(list));
  const sources = distinct(lists.map(({ source }) => source));
  const versions = distinct(lists.map(versionOf));
  const reasons = distinct(groups.flatMap(({ charges }) => [...charges.reasons]));

  const status = (): Cost['status'] => {
    if (usd === null) return 'unknown';
    if (unpriced > 0) return 'partial';
    if (stale) return 'stale';
    return allOn('subscription') ? 'included' : 'estimated';
  };
  return {
    api_equivalent_usd: usd,
    vendor_estimated_usd: null,
    plan_credits: null,
    estimated_billed_usd: allOn('api') ? usd : null,
    status: status(),
    coverage: priced && priced / (priced + unpriced),
    priced_tokens: sum('pricedTokens') || undefined,
    unpriced_tokens: sum('unpricedTokens') || undefined,
    priced_tool_units: sum('pricedToolUnits') || undefined,
    unpriced_tool_units: sum('unpricedToolUnits') || undefined,
    unpriced_events: sum('unpricedEvents') || undefined,
    unpriced_reasons: reasons.length > 0 ? reasons : undefined,
    pricing_provider: only(distinct(lists.map(({ provider }) => provider))),
    pricing_source: only(sources),
    pricing_sources: several(sources),
    pricing_retrieved_at: distinct(lists.map(({ retrieved_at }) => retrieved_at))[0],
    pricing_version: only(versions),
    pricing_versions: several(versions),
    mixed_pricing_versions: versions.length > 1 || undefined,
    pricing_kind: usd !== null && groups.every(({ tariff }) => !tariff) ? 'client_reported' : undefined,
    pricing_stale: stale || undefined,
  };
}

/** `$1.23`, with `+` when part is unpriced. A known cost never shows as zero, nor an unknown one as a number. */
export function formatUsd({ api_equivalent_usd: usd, status }: Cost): string {
  if (usd === null) return 'unknown';
  const amount = usd.toFixed(usd > 0 && usd < 0.01 ? 4 : 2);
  return `${usd > 0 && Number(amount) === 0 ? '<$0.0001' : `$${amount}`}${status === 'partial' ? '+' : ''}`;
}
