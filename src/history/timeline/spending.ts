/** The tokens and cost of a window, with each request counted once. */
import { type LoggedEvent, textOf } from '../log/line.ts';
import type { Billable } from '../pricing/billable.ts';
import type { Catalog } from '../pricing/catalog.ts';
import { CostTally } from '../pricing/tally.ts';
import { billableOfLine } from '../usage/sample-line.ts';
import { countOf } from '../usage/tokens.ts';
import type { Span } from './spans.ts';
import type { Track } from './track.ts';
import type { Tracks } from './tracks.ts';
import { holds } from './window.ts';

export interface Bill {
  readonly tally: CostTally;
  /** Set where collection is known to have a gap. */
  coverage?: string;
  /** A vendor's running totals, the latest for each thread. They are never added to the tally. */
  readonly vendorUsage: Map<string, unknown>;
}

interface Sample {
  readonly at: number;
  readonly revision: number;
  /** Or else its session's id, for a request that is older than its lane. */
  readonly owner: Track | string | undefined;
  readonly billable: Billable;
}

export const SPENDING_TYPES = new Set(['usage_sample', 'usage_cutover', 'vendor_usage_snapshot']);

export class Spending {
  readonly #catalog: Catalog;
  readonly #window: Span;
  readonly #bills = new Map<Track | undefined, Bill>();
  /** Held back, since a later line may replace them, even on another day. */
  readonly #revisable = new Map<string, Sample>();

  constructor(catalog: Catalog, window: Span) {
    this.#catalog = catalog;
    this.#window = window;
  }

  take({ at, type, keys }: LoggedEvent, track: Track | undefined): void {
    const id = type === 'usage_sample' && textOf(keys.usage_event_id);
    const revision = countOf(keys.usage_revision);
    if (id && revision >= (this.#revisable.get(id)?.revision ?? 0)) {
      const owner = track ?? textOf(keys.session_id);
      this.#revisable.set(id, { at, revision, owner, billable: billableOfLine(keys) });
    }
    if (!holds(this.#window, at)) return;
    const bill = this.#billOf(track);
    bill.coverage = textOf(keys.usage_coverage) ?? bill.coverage;
    if (type === 'usage_sample' && !id) bill.tally.add(billableOfLine(keys));
    if (type === 'vendor_usage_snapshot' && keys.vendor_usage) {
      const thread = keys.thread_id ?? (keys.vendor_usage as { thread_id?: unknown }).thread_id ?? keys.session_id;
      bill.vendorUsage.set(textOf(thread) ?? '', keys.vendor_usage);
    }
  }

  settle(tracks: Tracks): { readonly bills: ReadonlyMap<Track | undefined, Bill>; readonly total: Bill } {
    for (const { at, owner, billable } of this.#revisable.values()) {
      const track = typeof owner === 'string' ? tracks.newestOf(owner) : owner;
      if (holds(this.#window, at)) this.#billOf(track).tally.add(billable);
    }
    this.#revisable.clear();
    const bills = [...this.#bills.values()];
    const total = {
      tally: CostTally.sum(
        this.#catalog,
        bills.map(({ tally }) => tally),
      ),
      coverage: bills.find(({ coverage }) => coverage)?.coverage,
      vendorUsage: new Map(bills.flatMap(({ vendorUsage }) => [...vendorUsage])),
    };
    return { bills: this.#bills, total };
  }

  #billOf(track: Track | undefined): Bill {
    let bill = this.#bills.get(track);
    if (!bill) {
      bill = { tally: new CostTally(this.#catalog), vendorUsage: new Map() };
      this.#bills.set(track, bill);
    }
    return bill;
  }
}
