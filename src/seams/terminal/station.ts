/** Supervises one running terminal: loads its backend, spaces out its reads, and keeps its faults to itself. */
import { messageOf } from '../../protocol/errors.ts';
import { clearFault, logFault } from '../../protocol/log.ts';
import { watchDeath } from '../process/death.ts';
import { attempt } from '../process/files.ts';
import type { Stop } from '../process/native.ts';
import { pidExists } from '../process/proc.ts';
import type { Window } from '../wm/tracker.ts';
import { mastersOf } from './descriptors.ts';
import { birthOfTty, familyOf } from './owner.ts';
import type { End, Occupant, Owner, Pane, Seat, Terminal, TerminalBackend } from './terminal.ts';

/** After these, only the next event or jump tries again. */
const RETRY_DELAYS_MS = [250, 1000, 4000];

export interface Surroundings {
  windowsOf(pid: number): readonly Window[];
  refreshWindows(): Promise<void>;
  changed(): void;
  found(occupant: Occupant): void;
}

export function nowhere(to: End): Pane {
  return { outlets: [{ to, showing: false }] };
}

export class Station {
  readonly owner: Owner;
  readonly backend: TerminalBackend;
  readonly seats = new Set<Seat>();
  terminal: Terminal | undefined;
  hasEnded = false;
  readonly #surroundings: Surroundings;
  readonly #family: readonly number[];
  readonly #stopDeathWatch: Stop | undefined;
  /** The seats that the last finished read was about. */
  #covered: readonly Seat[] = [];
  #reading: Promise<void> | undefined;
  #selecting: Promise<unknown> = Promise.resolve();
  #dueAt: number[] = [];
  #timer: NodeJS.Timeout | undefined;
  #failure: string | undefined;
  #failures = 0;
  /** The owner's ptys as of the last read and the next, where they are what brought it on. */
  #ptys: { last?: string; next?: string } = {};

  constructor(owner: Owner, backend: TerminalBackend, surroundings: Surroundings) {
    this.owner = owner;
    this.backend = backend;
    this.#surroundings = surroundings;
    this.#family = familyOf(owner);
    this.#stopDeathWatch = attempt(() =>
      watchDeath(owner.pid, () => {
        this.stop();
        surroundings.changed();
      }),
    );
    this.hasEnded = !pidExists(owner.pid);
  }

  get isReading(): boolean {
    return this.#reading !== undefined;
  }

  /** Why the last read failed, if it did. */
  get failure(): string | undefined {
    return this.#failure;
  }

  windows(): readonly Window[] {
    return this.#family.map(this.#surroundings.windowsOf).find((windows) => windows.length > 0) ?? [];
  }

  paneOf(seat: Seat): Pane {
    const { program, pid } = this.owner;
    if (this.hasEnded) return nowhere({ type: 'detached', reason: `${program} (pid ${pid}) has exited` });
    const pane = this.terminal?.paneOf(seat);
    if (pane) return pane;
    if (!this.#covered.includes(seat)) return nowhere({ type: 'pending' });
    return nowhere({ type: 'unknown', reason: this.#failure ?? `${program} lists no pane on ${seat.tty}` });
  }

  readAfter(...delaysMs: number[]): void {
    const now = performance.now();
    const wanted = delaysMs.map((delay) => now + delay);
    const all = [...this.#dueAt, ...wanted];
    this.#dueAt = [...new Set([Math.min(...all), ...wanted.slice(1), Math.max(...all)])].sort((a, b) => a - b);
    this.#arm();
  }

  readIfPtysChanged(): void {
    // A number that was freed is the next to be given out.
    const ptys = mastersOf(this.owner.pid)
      .map((tty) => `${tty}@${birthOfTty(tty)}`)
      .join();
    if (ptys === this.#ptys.last) return;
    this.#ptys.next = ptys;
    this.readAfter(0);
  }

  /** Never rejects. A read that is under way and fails is not followed by another, which would fail as slowly. */
  async readForJump(seat: Seat): Promise<void> {
    while (this.#reading) {
      await this.#reading;
      if (this.#failure) return;
    }
    await this.#read(seat);
  }

  /** One at a time, so that of two quick jumps the later one wins. */
  select(select: () => Promise<void>): Promise<void> {
    const selected = this.#selecting.then(select);
    this.#selecting = selected.catch(() => {});
    return selected;
  }

  stop(): void {
    this.hasEnded = true;
    clearTimeout(this.#timer);
    this.#stopDeathWatch?.();
    this.terminal?.stop();
  }

  #arm(): void {
    clearTimeout(this.#timer);
    const [next] = this.#dueAt;
    if (next === undefined || this.#reading || this.hasEnded) return;
    this.#timer = setTimeout(
      () => {
        this.#dueAt = this.#dueAt.filter((at) => at > Math.max(next, performance.now()));
        void this.#read();
      },
      Math.max(0, next - performance.now()),
    );
  }

  #read(jumpTo?: Seat): Promise<void> {
    clearTimeout(this.#timer);
    const seats = [...this.seats];
    this.#ptys = { last: this.#ptys.next };
    this.#reading = this.#tryRead(seats, jumpTo).then(() => {
      this.#covered = seats;
      this.#reading = undefined;
      // The read may have set up watches since.
      if (this.hasEnded) this.terminal?.stop();
      this.#arm();
      this.#surroundings.changed();
    });
    return this.#reading;
  }

  async #tryRead(seats: readonly Seat[], jumpTo: Seat | undefined): Promise<void> {
    const subject = `terminal ${this.owner.program} pid=${this.owner.pid}`;
    try {
      this.terminal ??= await this.#open();
      await this.terminal.read({ seats, jumpTo });
      this.#failure = undefined;
      this.#failures = 0;
      clearFault(subject);
    } catch (error) {
      this.#failure = messageOf(error);
      if (!this.hasEnded) logFault(subject, this.#failure);
      const delay = RETRY_DELAYS_MS[this.#failures++];
      if (delay) this.readAfter(delay);
    }
  }

  async #open(): Promise<Terminal> {
    const { changed, found, refreshWindows } = this.#surroundings;
    return (await this.backend.load()).open({
      owner: this.owner,
      family: this.#family,
      windows: () => this.windows(),
      freshWindows: () => refreshWindows().then(() => this.windows()),
      readAfter: (...delaysMs) => this.readAfter(...delaysMs),
      changed,
      found,
    });
  }
}
