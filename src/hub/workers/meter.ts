import type { Billable } from '../../history/pricing/billable.ts';
import type { Catalog } from '../../history/pricing/catalog.ts';
import { CostTally } from '../../history/pricing/tally.ts';
import { totalTokens } from '../../history/usage/tokens.ts';

/** What a worker or one of its tasks has used. */
export class Meter {
  readonly #tally: CostTally;
  #reportedUsd = 0;
  #tokens = 0;

  constructor(catalog: Catalog) {
    this.#tally = new CostTally(catalog);
  }

  add(billable: Billable): void {
    const tokens = totalTokens(billable.usage);
    this.#tokens += tokens;
    // Agents report 0 for a model whose price they do not know.
    if ((billable.reportedUsd ?? 0) > 0) this.#reportedUsd += billable.reportedUsd ?? 0;
    else if (tokens > 0) this.#tally.add(billable);
  }

  get tokens(): number | undefined {
    return this.#tokens || undefined;
  }

  /** Null unless all of it has a price. */
  get usd(): number | null {
    const cost = this.#tally.events > 0 ? this.#tally.cost() : undefined;
    if (cost && cost.coverage < 1) return null;
    const usd = this.#reportedUsd + (cost?.api_equivalent_usd ?? 0);
    return cost || usd > 0 ? Number(usd.toFixed(6)) : null;
  }
}
