/** Any program that holds a pty's master: a terminal with no remote control, an editor, or a wrapper like `script`. */
import { readEnvironment } from '../process/proc.ts';
import { ptysOf, relayingSeat } from './owner.ts';
import type { Destination, Pane, Reading, Seat, Terminal, TerminalContext } from './terminal.ts';
import { watchInput } from './watches.ts';
import { WindowBinder } from './window-binder.ts';

/** A tab that is being left may read the news of that just after the title has changed. */
const PARTING_INPUT_MS = 100;
/** A wrapper makes its pty before it takes over the tty that it runs on. */
const SECOND_LOOK_MS = 500;

class PtyOwner implements Terminal {
  readonly readsCheaply = true;
  readonly #context: TerminalContext;
  readonly #binder: WindowBinder;
  readonly #input = watchInput((tty) => this.#typedAt(tty));
  readonly #x11Ids = new WeakMap<Seat, number>();
  #ptys: readonly string[] | undefined;
  #seats = new Set<Seat>();
  #outer: Seat | undefined;
  /** Tabs cannot be listed, so only typing tells which is in front. */
  #frontTab: string | undefined;
  #retitledAt = Number.NEGATIVE_INFINITY;

  constructor(context: TerminalContext) {
    this.#context = context;
    this.#binder = new WindowBinder(context);
  }

  async read({ seats, jumpTo }: Reading): Promise<void> {
    const isFirst = !this.#ptys;
    const hasWindows = this.#context.windows().length > 0;
    this.#seats = new Set(seats);
    this.#outer = hasWindows ? undefined : this.#context.family.map(relayingSeat).find(Boolean);
    this.#ptys = this.followsPtys() ? ptysOf(this.#context.owner) : [];
    if (isFirst && !hasWindows && !this.#outer) this.#context.readAfter(SECOND_LOOK_MS);
    this.#input.keep(this.#hasTabs() ? this.#ptys : []);
    if (!hasWindows) return;
    const surfaces = seats
      .filter((seat) => !this.#hasClosed(seat))
      .map((seat) => ({ key: seat.tty, seat, x11Id: this.#x11IdOf(seat) }));
    await this.#binder.bind(surfaces, Math.max(1, this.#ptys.length), jumpTo?.tty);
  }

  paneOf(seat: Seat): Pane | undefined {
    const { tty } = seat;
    if (!this.#seats.has(seat)) return undefined;
    if (this.#hasClosed(seat))
      return { outlets: [{ to: { type: 'detached', reason: `${tty} has closed` }, showing: false }] };
    const to: Destination = this.#outer ? { type: 'seat', seat: this.#outer } : this.#binder.endOf(tty);
    return { outlets: [{ to, showing: !this.#hasTabs() || this.#frontTab === tty }] };
  }

  windowsChanged(): void {
    this.#context.readAfter(0);
  }

  followsPtys(): boolean {
    return this.#outer !== undefined || this.#context.windows().length > 0;
  }

  followsTitles(): boolean {
    return this.#hasTabs();
  }

  retitled(): void {
    this.#retitledAt = performance.now();
    if (this.#frontTab) this.#context.changed();
    this.#frontTab = undefined;
  }

  stop(): void {
    this.#input.keep([]);
  }

  /** A terminal that hides its descriptors shows no pty at all. */
  #hasClosed({ tty }: Seat): boolean {
    return Boolean(this.#ptys?.length) && !this.#ptys?.includes(tty);
  }

  #hasTabs(): boolean {
    return (this.#ptys?.length ?? 0) > Math.max(1, this.#context.windows().length);
  }

  #typedAt(tty: string): void {
    if (tty === this.#frontTab || performance.now() - this.#retitledAt < PARTING_INPUT_MS) return;
    this.#frontTab = tty;
    this.#context.changed();
  }

  /** It may be inherited from another terminal, so it counts only if it names one of this process's windows. */
  #x11IdOf(seat: Seat): number {
    const id = this.#x11Ids.get(seat) ?? Number(readEnvironment(seat.pid)?.WINDOWID ?? 0);
    this.#x11Ids.set(seat, id);
    return id;
  }
}

export function open(context: TerminalContext): Terminal {
  return new PtyOwner(context);
}
