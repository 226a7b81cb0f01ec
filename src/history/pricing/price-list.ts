import * as v from 'valibot';

export const PROVIDERS = ['anthropic', 'openai', 'google'] as const;
export type Provider = (typeof PROVIDERS)[number];

export const Rate = v.pipe(v.number(), v.minValue(0), v.maxValue(10_000));

/** US dollars per million tokens. */
export const RATE_FIELDS = { input: Rate, output: Rate, cache_read: v.optional(Rate), cache_write: v.optional(Rate) };

const Rates = v.object(RATE_FIELDS);
export type Rates = v.InferOutput<typeof Rates>;

const ModelPrices = v.object({
  ...RATE_FIELDS,
  /** For the whole of a request whose prompt has more than `above` tokens. Ascending. */
  tiers: v.optional(v.array(v.object({ above: v.number(), ...RATE_FIELDS }))),
  /** By speed or service tier, such as `fast` or `flex`. */
  modes: v.optional(v.record(v.string(), Rates)),
});
export type ModelPrices = v.InferOutput<typeof ModelPrices>;

/** One provider's rates, as one source gave them at one time. */
export const PriceList = v.object({
  provider: v.picklist(PROVIDERS),
  source: v.string(),
  retrieved_at: v.pipe(v.string(), v.isoTimestamp()),
  models: v.record(v.string(), ModelPrices),
});
export type PriceList = v.InferOutput<typeof PriceList>;
