/** Prices one request. */
import { promptTokens, totalTokens, type Usage } from '../usage/tokens.ts';
import type { PricingIdentity } from './billable.ts';
import type { Catalog } from './catalog.ts';
import type { PriceList, Rates } from './price-list.ts';

// The vendors' rules that the price lists do not carry. docs/cost.md gives their source and date.
const HOUR_WRITE_TIMES_INPUT = 2;
const US_INFERENCE_FACTOR = 1.1;
const WEB_SEARCH_MICROS = 10_000;

const STANDARD = new Set(['', 'standard', 'default', 'auto']);
const MILLION = 1_000_000;

/** Millionths of a micro-dollar per token: whole numbers, so that sums are exact. */
interface Band {
  readonly above: number;
  readonly input: number;
  readonly output: number;
  readonly read: number | undefined;
  readonly write: number | undefined;
}

/** The rates for one identity. */
export interface Tariff {
  readonly list?: PriceList;
  /** Highest first. A reason stands in for rates that are not known. */
  readonly bands: readonly (Band | { readonly above: number; readonly reason: string })[];
}

/** What a run of requests comes to. */
export interface Charges {
  micros: number;
  pricedTokens: number;
  unpricedTokens: number;
  pricedToolUnits: number;
  unpricedToolUnits: number;
  unpricedEvents: number;
  readonly reasons: Set<string>;
}

export function noCharges(): Charges {
  return {
    micros: 0,
    pricedTokens: 0,
    unpricedTokens: 0,
    pricedToolUnits: 0,
    unpricedToolUnits: 0,
    unpricedEvents: 0,
    reasons: new Set(),
  };
}

function modeOf({ speed = '', service_tier: tier = '' }: PricingIdentity, list: PriceList): string | undefined {
  if (!STANDARD.has(speed)) return speed;
  if (STANDARD.has(tier)) return undefined;
  // OpenAI sells its fast mode as the priority tier. Anthropic's priority tier is a contract with no list price.
  return tier === 'priority' && list.provider === 'openai' ? 'fast' : tier;
}

export function tariffFor(catalog: Catalog, identity: PricingIdentity): Tariff {
  const { model } = identity;
  const listing = model === undefined ? undefined : catalog.find(model);
  if (!listing) return { bands: [{ above: -1, reason: model ? `no price for model ${model}` : 'no model recorded' }] };
  const { prices, list } = listing;
  const factor = identity.inference_geo === 'us' ? US_INFERENCE_FACTOR : 1;
  const scaled = (rate: number) => Math.round(rate * factor * MILLION);
  const band = (above: number, { input, output, cache_read: read, cache_write: write }: Rates): Band => ({
    above,
    input: scaled(input),
    output: scaled(output),
    read: read === undefined ? undefined : scaled(read),
    write: write === undefined ? undefined : scaled(write),
  });
  const tiers = (prices.tiers ?? []).toReversed();
  const mode = modeOf(identity, list);
  if (!mode) return { list, bands: [...tiers.map((tier) => band(tier.above, tier)), band(-1, prices)] };
  const rates = prices.modes && Object.hasOwn(prices.modes, mode) ? prices.modes[mode] : undefined;
  const reason = `no ${mode} price for model ${model}`;
  if (!rates) return { list, bands: [{ above: -1, reason }] };
  const long = tiers.map(({ above }) => ({ above, reason: `${reason} above ${above} tokens` }));
  return { list, bands: [...long, band(-1, rates)] };
}

function leaveUnpriced(charges: Charges, tokens: number, reason: string): 0 {
  if (tokens > 0) {
    charges.unpricedTokens += tokens;
    charges.reasons.add(reason);
  }
  return 0;
}

function priceWrites(charges: Charges, usage: Usage, band: Band, byLifetime: boolean): number {
  const writes = usage.cache_write_input_tokens ?? 0;
  if (band.write === undefined) return leaveUnpriced(charges, writes, 'no price for cache writes');
  if (!byLifetime) return writes * band.write;
  const short = usage.cache_write_5m_input_tokens ?? 0;
  const long = usage.cache_write_1h_input_tokens ?? 0;
  leaveUnpriced(charges, writes - short - long, 'cache writes of unknown lifetime');
  return short * band.write + long * band.input * HOUR_WRITE_TIMES_INPUT;
}

function priceTokens(charges: Charges, usage: Usage, { bands, list }: Tariff): number {
  const prompt = promptTokens(usage);
  const band = bands.find(({ above }) => prompt > above);
  if (!band || 'reason' in band) return leaveUnpriced(charges, totalTokens(usage), band?.reason ?? 'no price');
  const reads = usage.cached_input_tokens ?? 0;
  return (
    (usage.input_tokens ?? 0) * band.input +
    (usage.output_tokens ?? 0) * band.output +
    (band.read === undefined ? leaveUnpriced(charges, reads, 'no price for cache reads') : reads * band.read) +
    priceWrites(charges, usage, band, list?.provider === 'anthropic')
  );
}

function chargeTools(charges: Charges, usage: Usage, { list }: Tariff): void {
  const searches = usage.web_search_requests ?? 0;
  // A fetch costs only its tokens.
  const listed = searches + (usage.web_fetch_requests ?? 0);
  let unlisted = (usage.code_execution_requests ?? 0) + (usage.unclassified_server_tool_units ?? 0);
  if (list?.provider === 'anthropic') {
    charges.micros += searches * WEB_SEARCH_MICROS;
    charges.pricedToolUnits += listed;
  } else {
    unlisted += listed;
  }
  if (unlisted === 0) return;
  charges.unpricedToolUnits += unlisted;
  charges.reasons.add('no price for a server tool');
}

/** Adds one request, in whole micro-dollars rounded half up. */
export function charge(charges: Charges, usage: Usage, tariff: Tariff): void {
  const { unpricedTokens, unpricedToolUnits } = charges;
  charges.micros += Math.round(priceTokens(charges, usage, tariff) / MILLION);
  charges.pricedTokens += totalTokens(usage) - (charges.unpricedTokens - unpricedTokens);
  chargeTools(charges, usage, tariff);
  if (charges.unpricedTokens > unpricedTokens || charges.unpricedToolUnits > unpricedToolUnits) {
    charges.unpricedEvents++;
  }
}

export function chargeAsReported(charges: Charges, usage: Usage, usd: number): void {
  charges.micros += Math.round(usd * MILLION);
  charges.pricedTokens += totalTokens(usage);
}
