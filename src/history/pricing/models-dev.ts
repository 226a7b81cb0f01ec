/** Reads the `api.json` of models.dev. */
import * as v from 'valibot';
import { lenient, parseOrNothing } from '../../protocol/json.ts';
import { type ModelPrices, type Provider, RATE_FIELDS } from './price-list.ts';

export const MODELS_DEV_URL = 'https://models.dev/api.json';

const Tier = v.object({ ...RATE_FIELDS, tier: v.object({ type: v.literal('context'), size: v.number() }) });

/** A model whose tiers are not understood is left out, since its base rates would be wrong for some requests. */
const Model = v.object({
  cost: v.object({ ...RATE_FIELDS, tiers: v.optional(v.array(Tier), []) }),
  experimental: lenient(v.object({ modes: v.record(v.string(), v.object({ cost: lenient(v.object(RATE_FIELDS)) })) })),
});

const Listed = v.object({ models: v.record(v.string(), v.unknown()) });

function pricesOf({ cost: { tiers, ...rates }, experimental }: v.InferOutput<typeof Model>): ModelPrices {
  const modes = Object.entries(experimental?.modes ?? {}).flatMap(([name, { cost }]) => (cost ? [[name, cost]] : []));
  const bands = tiers.map(({ tier, ...rest }) => ({ above: tier.size, ...rest })).sort((a, b) => a.above - b.above);
  return {
    ...rates,
    tiers: bands.length > 0 ? bands : undefined,
    modes: modes.length > 0 ? Object.fromEntries(modes) : undefined,
  };
}

export function modelsOf(document: unknown, provider: Provider): Record<string, ModelPrices> {
  const listed = parseOrNothing(v.object({ [provider]: Listed }), document)?.[provider];
  const models = Object.entries(listed?.models ?? {}).flatMap(([id, entry]) => {
    const model = parseOrNothing(Model, entry);
    // The source gives zeros where it has no price.
    return model && model.cost.input + model.cost.output > 0 ? [[id, pricesOf(model)] as const] : [];
  });
  if (models.length === 0) throw new Error(`it lists no prices for ${provider}`);
  return Object.fromEntries(models);
}
