/** Starting a seat's conversation afresh. Only a worker's can be: a session's agent takes `/clear` from its keyboard alone. */
import { messageOf } from '../../protocol/errors.ts';
import type { Caller } from '../caller.ts';
import { HubError } from '../errors.ts';
import type { PeerChange } from '../peers/service.ts';
import type { Workers } from '../workers/service.ts';
import { isAtWork, type Seat } from './seats.ts';

export interface Cleared {
  readonly cleared: string[];
  readonly deferred: string[];
  readonly skipped: { name: string; reason: string }[];
}

export class Clearing {
  readonly #workers: Workers;
  readonly #deferred = new Set<string>();

  constructor(workers: Workers) {
    this.#workers = workers;
  }

  /** Throws what stands in the way. */
  async clearNow(seat: Seat, caller: Caller): Promise<void> {
    const obstacle =
      this.#obstacle(seat, caller) ?? (isAtWork(seat.status) ? 'it is in the middle of a turn' : undefined);
    if (obstacle) throw new HubError('CONFLICT', `${seat.name} cannot be cleared: ${obstacle}`);
    await this.#workers.newSession(seat.address);
  }

  /** One that is in a turn is cleared when that ends. `spared` gives the reason for each address that is to be left alone. */
  async clear(
    seats: readonly Seat[],
    caller: Caller,
    spared: ReadonlyMap<string | undefined, string>,
  ): Promise<Cleared> {
    const result: Cleared = { cleared: [], deferred: [], skipped: [] };
    for (const seat of new Map(seats.map((seat) => [seat.address, seat])).values()) {
      const { name, address } = seat;
      const reason = spared.get(address) ?? this.#obstacle(seat, caller);
      if (reason) result.skipped.push({ name, reason });
      else if (isAtWork(seat.status)) {
        this.#deferred.add(address);
        result.deferred.push(name);
      } else {
        await this.#workers.newSession(address).then(
          () => result.cleared.push(name),
          (error) => result.skipped.push({ name, reason: messageOf(error) }),
        );
      }
    }
    return result;
  }

  async follow({ before, after }: PeerChange): Promise<void> {
    if (!before || (after && after.status !== 'idle') || !this.#deferred.delete(before.address) || !after) return;
    // Its next task may have begun already.
    await this.#workers.newSession(after.address).catch(() => this.#deferred.add(after.address));
  }

  #obstacle({ address }: Seat, caller: Caller): string | undefined {
    const worker = this.#workers.list().find((candidate) => candidate.address === address);
    if (address === caller.address) return 'it is the caller';
    if (!worker) return 'a session can be cleared only in its own terminal';
    if (caller.kind !== 'person' && worker.parent !== caller.address)
      return 'only a person, or whoever started it, may clear it';
    return undefined;
  }
}
