/**
 * Decides which pids are worth a look, so that the cost follows new processes and not all of them.
 * A process keeps its pid through exec, so one look is not enough: a shell or launcher may yet become an agent.
 */
import { NewPids } from './new-pids.ts';
import { pidExists, readStat } from './proc.ts';
import type { ProcessStat } from './stat.ts';

/** Returns true once the process needs no further look. */
type Examine = (stat: ProcessStat) => boolean;

/** An executable is opened a fraction of a millisecond before its process shows it, and much longer on a cold disk. */
const RETRY_DELAYS_MS = [1, 1, 2, 4, 8, 16, 32, 64, 128, 256];
/** `exec agent` makes no new pid. Old shells are searched early if nothing new turned up, and late in any case. */
const TERMINAL_SEARCH_RETRIES = { early: 2, late: 7 };
/** A starting agent is among the newest processes. Beside a build, a look at all of them would hold up its row. */
const NEWEST_FIRST = 4;
const RECENT_FOR_MS = 3000;
const TERMINALS_PER_SWEEP = 8;

export class Births {
  readonly #examine: Examine;
  readonly #recent = new Map<number, number>();
  /** Older processes that have a terminal, in the order they are next looked at. */
  readonly #onTerminal = new Set<number>();
  readonly #pids = new NewPids();
  #retry: NodeJS.Timeout | undefined;
  #settledSinceHint = false;

  constructor(examine: Examine) {
    this.#examine = examine;
  }

  scanAll(): void {
    for (const pid of this.#pids.all()) this.#lookAtOlder(pid);
  }

  /** Looks at the processes born since the last call, and at recent ones again. Any past `limit` wait for the next. */
  scanNew(limit = Number.POSITIVE_INFINITY): void {
    const now = performance.now();
    for (const pid of this.#pids.next()) this.#recent.set(pid, now);
    for (const [pid, seenAt] of [...this.#recent].slice(-limit).reverse()) {
      if (now - seenAt > RECENT_FOR_MS) {
        this.#recent.delete(pid);
        this.#lookAtOlder(pid);
      } else if (!this.#look(pid)) {
        this.#recent.delete(pid);
      }
    }
  }

  /** The backstop for `exec agent` in an old shell, when nothing else gave it away. */
  sweepTerminals(count = TERMINALS_PER_SWEEP): void {
    for (const pid of [...this.#onTerminal].slice(0, count)) this.#lookAtOlder(pid);
  }

  /** Something suggests that an agent is starting. */
  expectBirth(): void {
    this.#settledSinceHint = false;
    if (!this.#retry) this.scanNew(NEWEST_FIRST);
    clearTimeout(this.#retry);
    this.#scheduleRetry(0);
  }

  #scheduleRetry(index: number): void {
    const delay = RETRY_DELAYS_MS[index];
    this.#retry = undefined;
    if (delay === undefined) return;
    this.#retry = setTimeout(() => {
      this.#scheduleRetry(index + 1);
      this.scanNew(NEWEST_FIRST * 2 ** index);
      const { early, late } = TERMINAL_SEARCH_RETRIES;
      if (index === late || (index === early && !this.#settledSinceHint)) this.sweepTerminals(this.#onTerminal.size);
    }, delay);
  }

  #lookAtOlder(pid: number): void {
    this.#onTerminal.delete(pid);
    if (this.#look(pid)?.tty) this.#onTerminal.add(pid);
  }

  /** Returns the process if it may yet become an agent. */
  #look(pid: number): ProcessStat | undefined {
    const stat = pidExists(pid) ? readStat(pid) : undefined;
    if (!stat || stat.isTask || stat.exited) return undefined;
    if (!this.#examine(stat)) return stat;
    this.#settledSinceHint = true;
    return undefined;
  }
}
