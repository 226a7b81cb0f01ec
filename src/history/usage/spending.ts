/** The cost so far of a live session, read from its agent's own logs. */

import { blockOf } from '../../protocol/agent-block.ts';
import { messageOf } from '../../protocol/errors.ts';
import type { WireSession } from '../../protocol/snapshot.ts';
import { loadCatalog } from '../pricing/catalog.ts';
import { formatUsd } from '../pricing/cost.ts';
import { CostTally } from '../pricing/tally.ts';
import { logReaderFor } from './logs/registry.ts';
import { Meter } from './meter.ts';
import { RequestSet } from './request.ts';

const MAX_FOLLOWED = 16;

interface Followed {
  readonly meter: Meter;
  readonly requests: RequestSet;
  tally?: CostTally;
  reading?: Promise<CostTally>;
}

function describe(tally: CostTally): string | undefined {
  const cost = tally.cost();
  if (cost.api_equivalent_usd === null) return tally.events > 0 ? 'cost unknown' : undefined;
  return `${formatUsd(cost)} at ${cost.pricing_stale ? 'stale ' : ''}API prices`;
}

export class Spending {
  readonly #catalog = loadCatalog();
  /** The most recently asked for is last. */
  readonly #followed = new Map<string, Followed>();

  /** A few words for a list of facts. Nothing before the first request, or for a session of another host. */
  of(session: WireSession): Promise<string | undefined> {
    return this.tallyOf(session).then(
      (tally) => tally && describe(tally),
      (error) => `cost unknown (${messageOf(error instanceof Error ? (error.cause ?? error) : error)})`,
    );
  }

  /** Its conversation's requests so far. Throws if a log cannot be read. */
  async tallyOf(session: WireSession): Promise<CostTally | undefined> {
    const reader = logReaderFor(session.agent);
    const block = blockOf(session);
    if (!reader || !block?.session_id || session.remote) return undefined;
    const { session_id: id, transcript } = block;
    const followed: Followed = this.#followed.get(id) ?? {
      meter: new Meter(reader, process.env),
      requests: new RequestSet(),
    };
    this.#followed.delete(id);
    this.#followed.set(id, followed);
    for (const oldest of [...this.#followed.keys()].slice(0, -MAX_FOLLOWED)) this.#followed.delete(oldest);

    const read = async () => {
      await followed.meter.read({ id, transcript }, (request) => {
        followed.requests.add(request);
        followed.tally = undefined;
      });
      followed.tally ??= this.#sum(followed.requests);
      return followed.tally;
    };
    followed.reading = followed.reading?.then(read, read) ?? read();
    return followed.reading;
  }

  #sum(requests: RequestSet): CostTally {
    const tally = new CostTally(this.#catalog);
    for (const request of requests.values()) tally.add(request);
    return tally;
  }
}
