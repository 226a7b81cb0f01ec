/** What the rest of the hub may ask about live sessions and workers alike. */
import type { Delivery } from '../../protocol/prompts.ts';
import type { WireSession } from '../../protocol/snapshot.ts';
import type { Caller } from '../caller.ts';
import type { Signal } from '../signal.ts';

export interface Peer {
  /** A session's selector, or `worker:ID`. */
  readonly address: string;
  readonly kind: 'session' | 'worker';
  readonly provider: string;
  /** Not sanitised, and not unique. */
  readonly name: string;
  readonly cwd: string;
  readonly status: WireSession['status'];
  /** A session's, once known. It changes on /clear. */
  readonly conversation?: string;
  readonly suspended?: boolean;
  /** It runs on another host, so it can be seen but not read or messaged. */
  readonly remote?: boolean;
}

/** `before` is absent for a new peer, and `after` for one that has gone. */
export interface PeerChange {
  readonly before?: Peer;
  readonly after?: Peer;
}

export interface Peers {
  /** Silent about sessions while the daemon is away. What differs at its return is told then. */
  readonly changed: Signal<PeerChange>;
  /** Throws with no daemon. */
  list(): Peer[];
  /** By address, or by a name that only one has. Throws otherwise, and for one outside the caller's grants. */
  resolve(addressOrName: string, caller?: Caller): Peer;
  /** Puts text into its conversation now, marked as from the caller unless that is a person. It counts as a hop, and is not stored. */
  prompt(address: string, text: string, from: Caller): Promise<Delivery>;
  /** Stores a notice from the hub in that address's inbox, and wakes it if it is idle. Synchronous, so it can share a transaction. */
  notify(address: string, text: string): number;
  /** Takes back the notice with that number, if it still waits. */
  withdraw(notice: number): void;
}
