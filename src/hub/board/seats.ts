/** A seat is a live session or worker. Given a role, it is one that the board routes cards to. */
import type { CardSeat, Role } from '../../protocol/board.ts';
import { attempt } from '../../seams/process/files.ts';
import { type Caller, PERSON } from '../caller.ts';
import { asHubError, HubError } from '../errors.ts';
import { isGranted } from '../grants.ts';
import type { Peer, Peers } from '../peers/service.ts';
import type { Workers } from '../workers/service.ts';
import type { Ground } from './ground.ts';

interface SeatRow {
  readonly address: string;
  readonly name: string;
  readonly role: Role | null;
  /** The name of its lead, so that a team outlives the lead's process. */
  readonly team: string | null;
  readonly root: string;
}

export interface Seat extends Peer, Pick<SeatRow, 'role' | 'team'> {
  /** Absent until it has been seated. */
  readonly root?: string;
}

export interface Seating {
  readonly name?: string;
  readonly role?: Role | null;
  readonly team?: string | null;
  readonly root: string;
}

export function isAtWork(status: CardSeat['status']): boolean {
  return status === 'working' || status === 'delegating' || status === 'permission';
}

export function isBlocked(status: CardSeat['status']): boolean {
  return status === 'permission' || status === 'limited' || status === 'error';
}

/** A seat that is on nobody's team heads its own. */
export function teamOf({ team, name }: Seat): string {
  return (team ?? name).toLowerCase();
}

export class Seats {
  readonly #ground: Ground;
  readonly #peers: Peers;
  readonly #workers: Workers;

  constructor(ground: Ground, peers: Peers, workers: Workers) {
    this.#ground = ground;
    this.#peers = peers;
    this.#workers = workers;
  }

  /** Every live one that the caller's grants allow. Throws with no daemon. */
  list(caller = PERSON): Seat[] {
    return this.#peers
      .list()
      .filter(({ remote, provider }) => !remote && isGranted(caller, provider))
      .map((peer) => this.#seatOf(peer));
  }

  /** With no daemon, the workers alone. */
  reachable(caller = PERSON): Seat[] {
    const workers = () =>
      this.#workers.list().flatMap(({ address }) => attempt(() => this.resolve(address, caller)) ?? []);
    return attempt(() => this.list(caller)) ?? workers();
  }

  /** By its name on the board, or as any peer is named. */
  resolve(name: string, caller: Caller): Seat {
    const address = this.#rowNamed(name)?.address;
    const wanted = address && this.statuses()(address) !== 'gone' ? address : name;
    try {
      return this.#seatOf(this.#peers.resolve(wanted, caller));
    } catch (error) {
      if (asHubError(error).code !== 'NOT_FOUND') throw error;
      throw new HubError('NOT_FOUND', `no live seat is named "${name}"; \`switchboard-hub seats\` lists them`);
    }
  }

  /** The seat that a request says it is from, or else its caller's. */
  sender(from: string | undefined, caller: Caller): Seat {
    if (from === undefined && caller.kind !== 'session' && caller.kind !== 'worker') {
      throw new HubError('BAD_INPUT', 'the caller is no session or worker, so name the seat that is meant');
    }
    try {
      return this.resolve(from ?? caller.address, caller);
    } catch (error) {
      const { code, message } = asHubError(error);
      throw code === 'NOT_FOUND' ? new HubError('BAD_INPUT', message) : error;
    }
  }

  /** As of now, for any number of addresses. With no daemon, a session is not known to have gone. */
  statuses(): (address: string) => CardSeat['status'] {
    const peers = attempt(() => this.#peers.list());
    const known = new Map<string, CardSeat['status']>(
      (peers ?? this.#workers.list()).map(({ address, status }) => [address, status]),
    );
    return (address) => known.get(address) ?? (peers || address.startsWith('worker:') ? 'gone' : 'unknown');
  }

  /** What is left out stays as it was. */
  seat(seat: Seat, { name = seat.name, role = seat.role, team = seat.team, root }: Seating): Seat {
    const { store, plans } = this.#ground;
    const statusAt = this.statuses();
    store.transaction(() => {
      for (const { address } of store.all<SeatRow>('SELECT * FROM board_seats')) {
        if (statusAt(address) === 'gone') store.run('DELETE FROM board_seats WHERE address = ?', address);
      }
      const holder = this.#rowNamed(name);
      if (holder && holder.address !== seat.address)
        throw new HubError('CONFLICT', `another seat is named "${name}"; give this one another name`);
      if (seat.root) store.run('UPDATE board_seats SET team = ? WHERE team = ? COLLATE NOCASE', name, seat.name);
      store.run('INSERT OR REPLACE INTO board_seats VALUES (?, ?, ?, ?, ?)', seat.address, name, role, team, root);
      for (const { planId, updatedAt } of plans.givenTo(seat.address))
        plans.update(planId, { seatName: name, updatedAt });
    });
    return { ...seat, name, role, team, root };
  }

  /** The cards that it has not finished. */
  heldBy({ address }: Pick<Seat, 'address'>) {
    return this.#ground.plans.givenTo(address).filter(({ dispatchedAt }) => dispatchedAt);
  }

  /** The least busy seat of a role, on the sender's team if that has one. */
  pick(role: Role, root: string, caller: Caller, sender?: Seat): { seat: Seat; teamRouting?: string } {
    const fits = (seat: Seat) => seat.role === role && seat.root === root && !seat.suspended;
    // With no worker that fits, a missing daemon is the cause to name.
    const fitting = (this.reachable(caller).some(fits) ? this.reachable(caller) : this.list(caller)).filter(fits);
    const teammates = fitting.filter((seat) => sender && teamOf(seat) === teamOf(sender));
    const load = (seat: Seat) =>
      Number(isBlocked(seat.status)) * 1e6 + this.heldBy(seat).length * 2 + Number(isAtWork(seat.status));
    const [seat] = (teammates.length > 0 ? teammates : fitting).sort((a, b) => load(a) - load(b));
    if (!seat) {
      const remedy = `give a session that role with \`switchboard-hub seat NAME --role ${role}\`, or name a seat`;
      throw new HubError('CONFLICT', `no live seat in ${root} has the role ${role}; ${remedy}`);
    }
    const found =
      teammates.length > 0 ? `${seat.name} is its ${role}` : `it has no ${role}, so fell back to ${seat.name}`;
    return { seat, teamRouting: sender && `the team of ${sender.team ?? sender.name}: ${found}` };
  }

  #rowNamed(name: string): SeatRow | undefined {
    return this.#ground.store.get('SELECT * FROM board_seats WHERE name = ?', name);
  }

  #seatOf(peer: Peer): Seat {
    const row = this.#ground.store.get<SeatRow>('SELECT * FROM board_seats WHERE address = ?', peer.address);
    return { ...peer, role: null, team: null, ...row };
  }
}
