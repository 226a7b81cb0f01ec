/** The only code here that touches the network. */
import { messageOf } from '../../protocol/errors.ts';
import { refreshedListPath } from './catalog.ts';
import { modelsOf } from './models-dev.ts';
import type { PriceList, Provider } from './price-list.ts';
import { savePrivately } from './private-file.ts';

const TIMEOUT_MS = 30_000;

async function download(url: URL): Promise<unknown> {
  const response = await fetch(url, { signal: AbortSignal.timeout(TIMEOUT_MS) });
  if (!response.ok) throw new Error(`it answered HTTP ${response.status}`);
  return response.json();
}

/** Returns why each provider that failed did. Such a provider keeps its old list. */
export async function refreshPrices(url: URL, providers: readonly Provider[], folder: string) {
  // Without credentials or query, since the source is printed with every cost.
  const source = url.origin + url.pathname;
  const document = download(url);
  const faults = new Map<Provider, string>();
  for (const provider of providers) {
    try {
      const models = modelsOf(await document, provider);
      const list: PriceList = { provider, source, retrieved_at: new Date().toISOString(), models };
      savePrivately(refreshedListPath(folder, provider), JSON.stringify(list));
    } catch (error) {
      faults.set(provider, `${source}: ${messageOf((error as Error).cause ?? error)}`);
    }
  }
  return faults;
}
