import { setBack, withoutFuture } from '../core/clock.ts';
import type { Evidence } from '../core/evidence.ts';
import { compareSessions } from '../core/order.ts';
import { reduce } from '../core/reducer.ts';
import type { Session } from '../core/session.ts';
import { log } from '../protocol/log.ts';

/** One side is missing when a session gains or loses its row. */
export type Listener = (before: Session | undefined, after: Session | undefined) => void;

function rowOf(session: Session | undefined): Session | undefined {
  return session?.listed ? session : undefined;
}

/** Timers stand still while a laptop sleeps and deadlines do not, so none is trusted for longer. */
const MAX_REVIEW_DELAY_MS = 30_000;

/** The state. Sessions are immutable, so an unchanged one keeps its identity. */
export class Store {
  /** How far the clock has been set back, all told. */
  setBackMs = 0;
  readonly #sessions = new Map<number, Session>();
  readonly #listeners: Listener[] = [];
  #reviewTimer: NodeJS.Timeout | undefined;
  #reviewAt = Number.POSITIVE_INFINITY;
  #clock = { wall: Date.now(), running: performance.now() };

  onChange(listener: Listener): void {
    this.#listeners.push(listener);
  }

  get(pid: number): Session | undefined {
    return this.#sessions.get(pid);
  }

  rows(): Session[] {
    return [...this.#sessions.values()].filter((session) => session.listed).sort(compareSessions);
  }

  add(session: Session): void {
    this.checkClock();
    this.#replace(session.pid, session);
  }

  remove(pid: number): void {
    this.#replace(pid, undefined);
  }

  apply(pid: number, batch: readonly Evidence[]): void {
    const now = this.checkClock();
    const session = this.#sessions.get(pid);
    if (session) this.#replace(pid, withoutFuture(reduce(session, batch, now), now));
  }

  /** Returns the time. A step forward needs nothing: it is like waking from sleep. */
  checkClock(): number {
    const [before, now] = [this.#clock, { wall: Date.now(), running: performance.now() }];
    this.#clock = now;
    if (now.wall >= before.wall) return now.wall;
    const byMs = Math.round(before.wall - now.wall + now.running - before.running);
    log(`clock: set back by ${Math.round(byMs / 1000)} s; statuses keep their age`);
    this.setBackMs += byMs;
    this.#reviewAt = Number.POSITIVE_INFINITY;
    for (const [pid, session] of this.#sessions) this.#replace(pid, setBack(session, byMs));
    return now.wall;
  }

  #replace(pid: number, session: Session | undefined): void {
    const before = rowOf(this.#sessions.get(pid));
    const after = rowOf(session);
    if (session) this.#sessions.set(pid, session);
    else this.#sessions.delete(pid);
    this.#scheduleReview(session?.decision.reviewAt);
    if (before !== after) for (const listener of this.#listeners) listener(before, after);
  }

  #scheduleReview(at: number | undefined): void {
    if (at === undefined || at >= this.#reviewAt) return;
    const delay = Math.min(at - Date.now(), MAX_REVIEW_DELAY_MS);
    this.#reviewAt = Date.now() + delay;
    clearTimeout(this.#reviewTimer);
    this.#reviewTimer = setTimeout(() => this.#review(), Math.max(1, delay));
  }

  /** An empty batch decides again where a deadline has passed. */
  #review(): void {
    this.#reviewAt = Number.POSITIVE_INFINITY;
    for (const pid of this.#sessions.keys()) this.apply(pid, []);
  }
}
