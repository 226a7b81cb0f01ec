/** Stops agents from waking each other for ever: each message counts the messages that led to it. */
import { HubError } from '../errors.ts';
import type { Store } from '../store.ts';
import { isAtRest } from './directory.ts';
import type { Sender } from './framing.ts';
import type { PeerChange } from './service.ts';

/** A turn that follows the last more closely than this was queued behind it. */
const PAUSE_MS = 1000;
/** For a caller whose turns cannot be seen, and that the hub therefore never wakes. */
const QUIET_MS = 10 * 60_000;

interface Chain {
  readonly hops: number;
  /** The hub has pushed a message, so the next turn is not a person's doing. */
  readonly woken: number;
  readonly at: number;
}

export class Chains {
  readonly #store: Store;
  readonly #maxHops: number;
  readonly #restingSince = new Map<string, number>();

  constructor(store: Store, maxHops: number) {
    this.#store = store;
    this.#maxHops = maxHops;
    store.migrate('chains', [
      'CREATE TABLE chains (address TEXT PRIMARY KEY, hops INTEGER NOT NULL, woken INTEGER NOT NULL, at INTEGER NOT NULL) STRICT',
    ]);
  }

  hopsOf(address: string): number {
    const chain = this.#get(address);
    return !chain || (/^(token|agent):/.test(address) && Date.now() - chain.at > QUIET_MS) ? 0 : chain.hops;
  }

  /** The count for what this sender sends now. Throws at the limit. */
  next({ kind, address }: Sender): number {
    if (kind === 'person') return 0;
    const hops = this.hopsOf(address) + 1;
    if (hops <= this.#maxHops) return hops;
    throw new HubError(
      'LIMIT_REACHED',
      `agents have passed ${this.#maxHops} messages in a row with no word from the user; stop, and tell the user where things stand`,
    );
  }

  /** It has been given a message in the middle of whatever it was doing. */
  raise(address: string, hops: number): void {
    if (hops > this.hopsOf(address)) this.#set(address, hops, !!this.#get(address)?.woken);
  }

  /** A turn that begins with these messages counts from them alone. Returns what to call if they never left. */
  pushed(address: string, hops: number, beginsTurn: boolean): () => void {
    const [before, wasWoken] = [this.hopsOf(address), !!this.#get(address)?.woken];
    this.#set(address, beginsTurn ? hops : Math.max(hops, before), true);
    return () => this.#set(address, before, wasWoken);
  }

  reset(address: string): void {
    if (this.#get(address)) this.#store.run('DELETE FROM chains WHERE address = ?', address);
  }

  follow({ before, after }: PeerChange): void {
    if (!before) return;
    const { address, kind } = before;
    if (!after) {
      this.#restingSince.delete(address);
      this.reset(address);
    } else if (isAtRest(after) && !isAtRest(before)) {
      this.#restingSince.set(address, performance.now());
    } else if (kind === 'session' && before.status === 'idle' && after.status === 'working') {
      const chain = this.#get(address);
      const rest = performance.now() - (this.#restingSince.get(address) ?? -PAUSE_MS);
      if (chain?.woken) this.#set(address, chain.hops, false);
      else if (rest >= PAUSE_MS) this.reset(address);
    }
  }

  forget(before: number): void {
    this.#store.run('DELETE FROM chains WHERE at < ?', before);
  }

  #get(address: string): Chain | undefined {
    return this.#store.get('SELECT * FROM chains WHERE address = ?', address);
  }

  #set(address: string, hops: number, woken: boolean): void {
    this.#store.run('INSERT OR REPLACE INTO chains VALUES (?, ?, ?, ?)', address, hops, Number(woken), Date.now());
  }
}
