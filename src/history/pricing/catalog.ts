import { createHash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import * as v from 'valibot';
import { codeOf, messageOf } from '../../protocol/errors.ts';
import { defaultStatePath } from '../../protocol/paths.ts';
import bundled from './bundled.json' with { type: 'json' };
import { type ModelPrices, PROVIDERS, PriceList, type Provider } from './price-list.ts';

const STALE_AFTER_MS = 7 * 24 * 3_600_000;

/** Claude Code's mark for the long context window. The rates are the model's own. */
const CONTEXT_MARK = /\[1m\]$/;

export interface Listing {
  readonly prices: ModelPrices;
  readonly list: PriceList;
}

const versions = new WeakMap<PriceList, string>();

export function versionOf(list: PriceList): string {
  const version = versions.get(list) ?? createHash('sha256').update(JSON.stringify(list.models)).digest('hex');
  versions.set(list, version);
  return version.slice(0, 16);
}

/** Price lists, of which the newest that names a model prices it. */
export class Catalog {
  readonly lists: readonly PriceList[];
  readonly now: number;
  /** Why a provider's refreshed list was passed over. */
  readonly faults: ReadonlyMap<Provider, string>;

  constructor(lists: readonly PriceList[], now: number, faults: ReadonlyMap<Provider, string> = new Map()) {
    this.lists = lists.toSorted((a, b) => Date.parse(b.retrieved_at) - Date.parse(a.retrieved_at));
    this.now = now;
    this.faults = faults;
  }

  /** By exact id, never by family. */
  find(model: string): Listing | undefined {
    const id = model.replace(CONTEXT_MARK, '');
    const list = this.lists.find(({ models }) => Object.hasOwn(models, id));
    const prices = list?.models[id];
    return list && prices && { prices, list };
  }

  isStale(list: PriceList): boolean {
    return this.now - Date.parse(list.retrieved_at) > STALE_AFTER_MS;
  }
}

export const BUNDLED_LISTS = bundled as unknown as readonly PriceList[];

export function defaultPricingFolder(): string {
  return join(dirname(defaultStatePath()), 'pricing');
}

export function refreshedListPath(folder: string, provider: Provider): string {
  return join(folder, `${provider}.prices.json`);
}

/** The bundled lists and whatever `pricing refresh` has saved. Never touches the network. */
export function loadCatalog(folder = defaultPricingFolder(), now = Date.now()): Catalog {
  const lists = [...BUNDLED_LISTS];
  const faults = new Map<Provider, string>();
  for (const provider of PROVIDERS) {
    const path = refreshedListPath(folder, provider);
    try {
      lists.push(v.parse(PriceList, JSON.parse(readFileSync(path, 'utf8'))));
    } catch (error) {
      if (codeOf(error) !== 'ENOENT') faults.set(provider, `${path}: ${messageOf(error)}`);
    }
  }
  return new Catalog(lists, now, faults);
}
