import { messageOf } from '../../protocol/errors.ts';
import { clearFault, logFault } from '../../protocol/log.ts';
import type { Candidate } from './finder.ts';
import { Backoff, coalesced, Deadlines, NoAnswerError } from './pacing.ts';
import type { Connection, Events, Window } from './window-manager.ts';

export interface DesktopListener extends Pick<Events, 'wantsTitles' | 'retitled'> {
  changed(): void;
  lost(cause: Error): void;
}

/** One connection to a window manager, and what is known of its windows. */
export class Desktop {
  readonly name: string;
  readonly openedAt = Date.now();
  /** False for an X display that has no window manager just now. */
  isManaged = false;
  windows: readonly Window[] = [];
  readonly #listener: DesktopListener;
  readonly #life = new AbortController();
  readonly #deadlines = new Deadlines();
  readonly #connection: Promise<Connection>;
  /** Its first wait gathers a burst of events into one listing; the later ones space out retries. */
  readonly #relisting = new Backoff(() => void this.refresh().catch(() => {}));
  readonly #list = coalesced(() => this.#listOnce());
  readonly #focusWaiters = new Set<() => void>();
  #focused: string | undefined;
  #focusEvents = 0;
  #lastTarget: string | undefined;
  #layout = '';
  #announced: { layout: string; focused?: string } = { layout: '' };

  constructor({ backend, socket, environment }: Candidate, listener: DesktopListener) {
    this.name = backend.name;
    this.#listener = listener;
    const { signal } = this.#life;
    const events: Events = {
      stale: () => {
        if (!signal.aborted) this.#relisting.soon();
      },
      focused: (address) => {
        this.#focusEvents++;
        this.#setFocused(address);
      },
      wantsTitles: listener.wantsTitles,
      retitled: listener.retitled,
      lost: (cause) => {
        if (signal.aborted) return;
        this.close(cause.message);
        listener.lost(cause);
      },
    };
    this.#connection = backend.connect({ socket, environment, events, signal });
  }

  /** Focus can also rest on a container, a panel or a window that is yet to be listed. */
  get focused(): string | undefined {
    return this.#has(this.#focused) ? this.#focused : undefined;
  }

  get isClosed(): boolean {
    return this.#life.signal.aborted;
  }

  refresh(): Promise<void> {
    return this.#inTime(this.#list());
  }

  async focus(address: string): Promise<void> {
    if (!this.#has(address)) throw new Error(`${this.name} has no window ${address}`);
    this.#lastTarget = address;
    const eventsBefore = this.#focusEvents;
    let hasArrived = false;
    let wake = () => {};
    const check = () => {
      hasArrived ||= this.focused === address && this.#focusEvents > eventsBefore;
      wake();
    };
    this.#focusWaiters.add(check);
    try {
      const connection = await this.#connection;
      await this.#inTime(connection.requestFocus(address));
      if (hasArrived) return;
      // No event comes for a window that had the focus already.
      await (connection.askFocused ? this.#noteFocused(connection.askFocused()) : this.refresh());
      const settled = new Promise<void>((resolve, reject) => {
        wake = () => {
          if (hasArrived || this.focused === address) resolve();
          else if (!this.#has(address)) reject(new Error(`window ${address} has closed`));
          else if (this.focused === this.#lastTarget) reject(new Error('a later jump took the focus'));
        };
        wake();
      });
      const ignored = () => new Error(`${this.name} took the request but did not focus window ${address}`);
      await this.#deadlines.keep(settled, ignored);
    } finally {
      this.#focusWaiters.delete(check);
    }
  }

  close(cause = 'it is no longer in use'): void {
    this.#life.abort();
    this.#relisting.cancel();
    this.#deadlines.failAll(new Error(`lost ${this.name}: ${cause}`));
  }

  #has(address: string | undefined): boolean {
    return this.windows.some((window) => window.address === address);
  }

  #inTime<Result>(work: Promise<Result>): Promise<Result> {
    return this.#deadlines.keep(work, () => new NoAnswerError(this.name));
  }

  async #listOnce(): Promise<void> {
    if (this.isClosed) throw new Error(`lost ${this.name}`);
    try {
      const eventsBefore = this.#focusEvents;
      const listing = await this.#inTime(this.#connection.then((connection) => connection.list()));
      this.isManaged = listing !== undefined;
      this.windows = listing?.windows ?? [];
      // An event that came meanwhile may be newer than the listing. If it is older, another follows.
      if (this.#focusEvents === eventsBefore) this.#focused = listing?.focused;
      this.#relisting.reset();
      clearFault(this.name);
    } catch (error) {
      if (this.isManaged && !this.isClosed) logFault(this.name, `cannot list windows: ${messageOf(error)}`);
      if (!this.isClosed) this.#relisting.schedule();
      throw error;
    }
    this.#layout = JSON.stringify([this.isManaged, this.windows.map(withoutTitle).sort()]);
    this.#announce();
  }

  async #noteFocused(answer: Promise<string | undefined>): Promise<void> {
    const eventsBefore = this.#focusEvents;
    const address = await this.#inTime(answer);
    if (this.#focusEvents === eventsBefore) this.#setFocused(address);
  }

  #setFocused(address: string | undefined): void {
    this.#focused = address;
    this.#announce();
  }

  /** Tells the listener, if anything but a title differs from what it last heard of. */
  #announce(): void {
    for (const check of this.#focusWaiters) check();
    if (this.#announced.layout === this.#layout && this.#announced.focused === this.focused) return;
    this.#announced = { layout: this.#layout, focused: this.focused };
    if (!this.isClosed) this.#listener.changed();
  }
}

function withoutTitle({ address, pid, workspace, workspaceId, x11Id }: Window): string {
  return [address, pid, workspace, workspaceId, x11Id].join('\0');
}
