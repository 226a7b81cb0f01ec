import { addUsage, emptyUsage, type Usage, wireUsage } from '../usage/tokens.ts';
import { type Billable, type PricingIdentity, sameIdentity } from './billable.ts';
import type { Catalog } from './catalog.ts';
import { type ChargedGroup, type Cost, costOf } from './cost.ts';
import { charge, chargeAsReported, noCharges, tariffFor } from './tariff.ts';

export interface PricingGroup {
  readonly identity: PricingIdentity;
  readonly usage: Usage;
  readonly cost: Cost;
  readonly events: number;
}

interface Group extends ChargedGroup {
  readonly usage: Required<Usage>;
  events: number;
}

/** Sums requests, pricing each by itself, since rates depend on a request's size. It keeps none of them. */
export class CostTally {
  readonly #catalog: Catalog;
  readonly #groups: Group[] = [];

  constructor(catalog: Catalog) {
    this.#catalog = catalog;
  }

  add({ identity, usage, reportedUsd = 0 }: Billable): void {
    // Agents report 0 for a model whose price they do not know.
    const group = this.#groupFor(identity, reportedUsd > 0);
    group.events++;
    addUsage(group.usage, usage);
    if (group.tariff) charge(group.charges, usage, group.tariff);
    else chargeAsReported(group.charges, usage, reportedUsd);
  }

  /** Everything in `tallies` as one, without pricing again. */
  static sum(catalog: Catalog, tallies: Iterable<CostTally>): CostTally {
    const total = new CostTally(catalog);
    for (const tally of tallies) for (const group of tally.#groups) total.#absorb(group);
    return total;
  }

  get events(): number {
    return this.#groups.reduce((sum, { events }) => sum + events, 0);
  }

  get identities(): PricingIdentity[] {
    return this.#groups.map(({ identity }) => identity);
  }

  usage(): Usage {
    const sum = emptyUsage();
    for (const { usage } of this.#groups) addUsage(sum, usage);
    return wireUsage(sum);
  }

  cost(): Cost {
    return costOf(this.#groups, this.#catalog);
  }

  /** The wire's `pricing_groups`. */
  groups(): PricingGroup[] {
    return this.#groups.map((group) => ({
      identity: group.identity,
      usage: wireUsage(group.usage),
      cost: costOf([group], this.#catalog),
      events: group.events,
    }));
  }

  #absorb({ identity, tariff, usage, charges, events }: Group): void {
    const group = this.#groupFor(identity, !tariff);
    group.events += events;
    addUsage(group.usage, usage);
    const { reasons, ...counts } = charges;
    for (const key of Object.keys(counts) as (keyof typeof counts)[]) group.charges[key] += counts[key];
    for (const reason of reasons) group.charges.reasons.add(reason);
  }

  /** There are a handful of groups, and searching them is faster than building a key for each request. */
  #groupFor(identity: PricingIdentity, reported: boolean): Group {
    for (const group of this.#groups) {
      if (!group.tariff === reported && sameIdentity(group.identity, identity)) return group;
    }
    const tariff = reported ? undefined : tariffFor(this.#catalog, identity);
    const group = { identity, tariff, usage: emptyUsage(), charges: noCharges(), events: 0 };
    this.#groups.push(group);
    return group;
  }
}
