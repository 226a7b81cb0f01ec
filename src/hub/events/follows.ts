/** Standing requests to be told of a peer's events by a notice. Each ends at its count, at its time, or with the peer. */
import { randomBytes } from 'node:crypto';
import { wireTime } from '../../protocol/snapshot.ts';
import type { Caller } from '../caller.ts';
import { HubError } from '../errors.ts';
import type { PeersInside } from '../peers/start.ts';
import type { EventType, HubEvent } from './catalog.ts';

const MAX_PER_OWNER = 64;
/** These cannot be known across a gap, so a change of status stands for them. */
const TURN_TYPES: readonly EventType[] = ['turn.started', 'turn.ended', 'turn.failed'];

export interface FollowOrder {
  readonly address: string;
  readonly recipient: string;
  readonly types: readonly EventType[];
  readonly count: number;
  readonly forMs: number;
}

interface Follow {
  readonly id: string;
  readonly owner: string;
  readonly recipient: string;
  readonly address: string;
  readonly types: string;
  readonly remaining: number;
  readonly expires_at: number;
  readonly hops: number;
}

function matches(follow: Follow, { type, after_gap }: HubEvent): boolean {
  const types: EventType[] = JSON.parse(follow.types);
  const standsIn = after_gap && type === 'status.changed' && types.some((wanted) => TURN_TYPES.includes(wanted));
  return types.includes(type) || type === 'session.ended' || !!standsIn;
}

export class Follows {
  readonly #peers: PeersInside;

  constructor(peers: PeersInside) {
    this.#peers = peers;
    const { store, tokens } = peers.office.hub;
    store.migrate('follows', [
      `CREATE TABLE follows (
        id TEXT PRIMARY KEY, owner TEXT NOT NULL, recipient TEXT NOT NULL, address TEXT NOT NULL, types TEXT NOT NULL,
        remaining INTEGER NOT NULL, expires_at INTEGER NOT NULL, hops INTEGER NOT NULL) STRICT`,
    ]);
    tokens.revoked.on((address) => this.#dropAllOf(address));
  }

  /** `missed` are events from before it, which it is told of at once. */
  add({ address, recipient, types, count, forMs }: FollowOrder, owner: Caller, missed: Iterable<HubEvent>) {
    const { hub, chains } = this.#peers.office;
    const hops = chains.next(owner);
    const id = randomBytes(4).toString('hex');
    const expiresAt = Date.now() + forMs;
    const current = () => hub.store.get<Follow>('SELECT * FROM follows WHERE id = ?', id);
    return hub.store.transaction(() => {
      hub.store.run('DELETE FROM follows WHERE expires_at <= ?', Date.now());
      if (this.#live().filter((follow) => follow.owner === owner.address).length >= MAX_PER_OWNER) {
        throw new HubError('LIMIT_REACHED', `you already have ${MAX_PER_OWNER} follows; cancel one`);
      }
      const values = [id, owner.address, recipient, address, JSON.stringify(types), count, expiresAt, hops];
      hub.store.run('INSERT INTO follows VALUES (?, ?, ?, ?, ?, ?, ?, ?)', ...values);
      for (const event of missed) {
        const follow = current();
        if (!follow) break;
        this.#tellOne(follow, event);
      }
      return { id, address, remaining: current()?.remaining ?? 0, expires_at: wireTime(expiresAt) };
    });
  }

  cancel(id: string, { address }: Caller): void {
    const sql = "DELETE FROM follows WHERE id = ?1 AND ?2 IN (owner, recipient, 'person')";
    if (!this.#peers.office.hub.store.run(sql, id, address))
      throw new HubError('NOT_FOUND', `you have no follow ${id}; it may have ended`);
  }

  tell(event: HubEvent, audience: string | undefined): void {
    if (audience) return;
    for (const follow of this.#live()) this.#tellOne(follow, event);
    if (event.type === 'session.ended' && event.address) this.#dropAllOf(event.address);
  }

  #tellOne(follow: Follow, event: HubEvent): void {
    const { post, office } = this.#peers;
    const { id, owner, recipient, address, hops } = follow;
    const name = `Follow ${id}${owner === recipient ? '' : `, which ${owner} set up for you`}`;
    if (event.type === 'observation.gap') {
      post.notify(recipient, `${name}: events of ${address} may have been missed (${event.reason}).`, 'never', hops);
    }
    if (event.address !== address || !matches(follow, event)) return;
    const remaining = event.type === 'session.ended' ? 0 : follow.remaining - 1;
    if (remaining > 0) office.hub.store.run('UPDATE follows SET remaining = ? WHERE id = ?', remaining, id);
    else office.hub.store.run('DELETE FROM follows WHERE id = ?', id);
    const what = `${event.type} at ${address}${event.status ? `, now ${event.status}` : ''}`;
    post.notify(
      recipient,
      `${name}: ${what}. ${remaining > 0 ? `Notices left: ${remaining}.` : 'This is its last notice.'}`,
      'idle',
      hops,
    );
  }

  #live(): Follow[] {
    return this.#peers.office.hub.store.all('SELECT * FROM follows WHERE expires_at > ?', Date.now());
  }

  #dropAllOf(address: string): void {
    this.#peers.office.hub.store.run('DELETE FROM follows WHERE ? IN (owner, recipient)', address);
  }
}
