import { setImmediate as nextTurn, setTimeout as sleep } from 'node:timers/promises';

/** The share of a core that one host may keep busy. */
const SHARE = 0.1;
const BURST_MS = 100;
const SLICE_MS = 2;
/** Time in which the daemon was stopped or starved is not the host's doing. */
const MAX_DEBT_MS = 300;

/** Rations the daemon's time for one host. While it waits, the pipe fills and that host alone falls behind. */
export class Pace {
  #creditMs = BURST_MS;
  #creditedAt = performance.now();
  #sinceTurnMs = 0;

  get isOverspent(): boolean {
    return this.#credit() < 0;
  }

  /** Runs a piece of the host's work. */
  charge<Result>(work: () => Result, extraMs = 0): Result {
    const start = performance.now();
    try {
      return work();
    } finally {
      const spent = performance.now() - start;
      this.#sinceTurnMs += spent;
      this.#creditMs = Math.max(-MAX_DEBT_MS, this.#credit() - spent - extraMs);
    }
  }

  /** Lets hooks, jumps and other hosts in between two pieces. */
  giveWay(): Promise<void> | undefined {
    if (this.#sinceTurnMs < SLICE_MS) return undefined;
    this.#sinceTurnMs = 0;
    return nextTurn();
  }

  rest(): Promise<void> {
    this.#sinceTurnMs = 0;
    const credit = this.#credit();
    return credit < 0 ? sleep(-credit / SHARE) : nextTurn();
  }

  #credit(): number {
    const now = performance.now();
    this.#creditMs = Math.min(BURST_MS, this.#creditMs + (now - this.#creditedAt) * SHARE);
    this.#creditedAt = now;
    return this.#creditMs;
  }
}
