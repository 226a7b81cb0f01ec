import { printable, printableJson } from '../core/text.ts';
import {
  BUNDLED_LISTS,
  type Catalog,
  defaultPricingFolder,
  loadCatalog,
  versionOf,
} from '../history/pricing/catalog.ts';
import { MODELS_DEV_URL } from '../history/pricing/models-dev.ts';
import { PROVIDERS, type PriceList, type Provider } from '../history/pricing/price-list.ts';
import { refreshPrices } from '../history/pricing/refresh.ts';
import type { Invocation } from '../protocol/command-line.ts';
import { UsageError } from '../protocol/errors.ts';

function diagnose(catalog: Catalog, provider: Provider, refreshError: string | undefined) {
  const lists = catalog.lists.filter((list) => list.provider === provider);
  const newest = lists[0] as PriceList;
  const isStale = catalog.isStale(newest);
  return {
    provider,
    source: newest.source,
    retrieved_at: newest.retrieved_at,
    age_seconds: Math.max(0, Math.floor((catalog.now - Date.parse(newest.retrieved_at)) / 1000)),
    version_hash: versionOf(newest),
    model_count: new Set(lists.flatMap(({ models }) => Object.keys(models))).size,
    freshness: isStale ? 'stale' : 'current',
    needs_refresh: isStale,
    used_fallback: BUNDLED_LISTS.includes(newest) || undefined,
    validation_error: catalog.faults.get(provider),
    refresh_error: refreshError,
    lists: lists.map(({ source, retrieved_at, models }) => ({
      source,
      retrieved_at,
      model_count: Object.keys(models).length,
    })),
  };
}

function linesOf(diagnostic: ReturnType<typeof diagnose>): string[] {
  const { provider, freshness, model_count, used_fallback, lists, validation_error: damage } = diagnostic;
  return [
    `${provider}: ${freshness}, ${model_count} models${used_fallback ? ', bundled' : ''}`,
    ...lists.map((list) => `  ${list.retrieved_at.slice(0, 10)}  ${`${list.model_count}`.padStart(3)}  ${list.source}`),
    ...(damage ? [`  ignored ${damage}`] : []),
  ];
}

function sourceOf(text = MODELS_DEV_URL): URL {
  if (!/^https?:/.test(text) || !URL.canParse(text)) throw new UsageError(`--url needs an http(s) URL, not "${text}"`);
  return new URL(text);
}

export async function pricing({ operands: [action = 'status'], values, switches }: Invocation): Promise<void> {
  if (action !== 'status' && action !== 'refresh') {
    throw new UsageError(`pricing takes status or refresh, not "${action}"`);
  }
  const folder = values['cache-dir'] ?? defaultPricingFolder();
  const providers = PROVIDERS.filter((provider) => values.provider === 'all' || values.provider === provider);
  const faults = action === 'refresh' ? await refreshPrices(sourceOf(values.url), providers, folder) : undefined;
  const catalog = loadCatalog(folder);
  const diagnostics = providers.map((provider) => diagnose(catalog, provider, faults?.get(provider)));
  const lines = diagnostics.flatMap(linesOf).map(printable);
  if (!faults && diagnostics.some(({ needs_refresh }) => needs_refresh)) {
    lines.push('Run `switchboard-ctl pricing refresh` for current prices.');
  }
  console.log(switches.has('json') ? printableJson({ action, diagnostics }, 2) : lines.join('\n'));
  if (faults?.size) throw new Error(`cannot refresh prices from ${[...new Set(faults.values())].join('; ')}`);
}
