import { messageOf } from '../../protocol/errors.ts';
import { clearFault, logFault } from '../../protocol/log.ts';
import type { Candidate } from './finder.ts';
import { Backoff, coalesced, inTime, NoAnswerError } from './pacing.ts';
import type { Connection, Events, Window } from './window-manager.ts';

export interface DesktopListener {
  changed(): void;
  lost(cause: Error): void;
}

/** One connection to a window manager, and what is known of its windows. */
export class Desktop {
  readonly name: string;
  readonly openedAt = performance.now();
  /** False for an X display that has no window manager just now. */
  isManaged = false;
  windows: readonly Window[] = [];
  readonly #listener: DesktopListener;
  readonly #life = new AbortController();
  readonly #connection: Promise<Connection>;
  /** Its first wait gathers a burst of events into one listing; the later ones space out retries. */
  readonly #relisting = new Backoff(() => void this.refresh().catch(() => {}));
  readonly #list = coalesced(() => this.#listOnce());
  readonly #focusWaiters = new Set<() => void>();
  #focused: string | undefined;
  #focusEvents = 0;
  #layout = '';
  #announced: { layout: string; focused?: string } = { layout: '' };

  constructor({ backend, socket, environment }: Candidate, listener: DesktopListener) {
    this.name = backend.name;
    this.#listener = listener;
    const { signal } = this.#life;
    const events: Events = {
      stale: () => {
        if (!signal.aborted) this.#relisting.schedule();
      },
      focused: (address) => {
        this.#focusEvents++;
        this.#setFocused(address);
      },
      lost: (cause) => {
        if (signal.aborted) return;
        this.close();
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
    const connection = await this.#connection;
    const eventsBefore = this.#focusEvents;
    await this.#inTime(connection.requestFocus(address));
    if (this.#focusEvents > eventsBefore && this.#focused === address) return;
    // No event comes for a window that had the focus already.
    await (connection.askFocused ? this.#noteFocused(connection.askFocused()) : this.refresh());
    await this.#untilFocused(address);
  }

  close(): void {
    this.#life.abort();
    this.#relisting.cancel();
  }

  #has(address: string | undefined): boolean {
    return this.windows.some((window) => window.address === address);
  }

  #inTime<Result>(work: Promise<Result>): Promise<Result> {
    return inTime(work, () => new NoAnswerError(this.name));
  }

  async #listOnce(): Promise<void> {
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

  async #untilFocused(address: string): Promise<void> {
    let check = () => {};
    const arrived = new Promise<void>((resolve, reject) => {
      check = () => {
        if (this.focused === address) resolve();
        else if (!this.#has(address)) reject(new Error(`window ${address} has closed`));
      };
    });
    this.#focusWaiters.add(check);
    check();
    try {
      await inTime(arrived, () => new Error(`${this.name} took the request but did not focus window ${address}`));
    } finally {
      this.#focusWaiters.delete(check);
    }
  }
}

function withoutTitle({ address, pid, workspace, workspaceId, x11Id }: Window): string {
  return [address, pid, workspace, workspaceId, x11Id].join('\0');
}
