/** Keeps what a notification server shows equal to a list of pop-ups. */
import { setTimeout as sleep } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import type { NotifierEvent, Popup } from './popup.ts';
import { buttonsFor, describeBusError, type NotificationBus, type Server, type ServerEvents } from './server.ts';

/** A prompt loses its details a moment before its session stops waiting, and a group goes one by one. */
const REWORDING_DELAY_MS = 500;

interface Shown {
  readonly server: Server;
  readonly id: number;
  readonly popup: Popup;
}

export class Screen implements ServerEvents {
  readonly #bus: NotificationBus;
  readonly #tell: (event: NotifierEvent) => void;
  readonly #shown = new Map<string, Shown>();
  /** The edition at which each was closed. A list that crossed the news of it must not bring it back. */
  readonly #closed = new Map<string, number>();
  #wanted: readonly Popup[] = [];
  #work = Promise.resolve();
  /** Moves with the server, so that nothing waits for one that hung and was replaced. */
  #era = 0;
  #owner: string | undefined;

  constructor(bus: NotificationBus, tell: (event: NotifierEvent) => void) {
    this.#bus = bus;
    this.#tell = tell;
  }

  get isEmpty(): boolean {
    return this.#shown.size === 0;
  }

  /** Resolves once the server has been told. */
  async want(popups: readonly Popup[]): Promise<void> {
    this.#wanted = popups;
    for (const key of this.#closed.keys()) if (!this.#isWanted(key)) this.#closed.delete(key);
    const outdated = [...this.#shown.values()].filter(({ popup }) => !this.#isWanted(popup.key));
    const era = this.#era;
    this.#work = this.#work
      .then(() => this.#catchUp(era))
      .catch((error) => this.#tell({ type: 'fault', message: describeBusError(error) }));
    // These never wait their turn: a hung server must find them when it wakes, though this process has gone.
    await Promise.all([this.#work, ...outdated.map((shown) => this.#withdraw(shown))]);
  }

  pressed(owner: string, id: number, button: string): void {
    const shown = this.#find(owner, id);
    if (shown && buttonsFor(shown.popup, shown.server).some(({ key }) => key === button)) {
      this.#tell({ type: 'pressed', key: shown.popup.key, button });
    }
  }

  closed(owner: string, id: number): void {
    const shown = this.#find(owner, id);
    if (!shown) return;
    const { key, edition } = shown.popup;
    this.#shown.delete(key);
    this.#closed.set(key, edition);
    this.#tell({ type: 'closed', key, edition });
  }

  replaced(owner: string | undefined): void {
    if (owner && owner === this.#owner) return;
    this.#owner = owner;
    this.#era++;
    this.#work = Promise.resolve();
    for (const shown of this.#shown.values()) void this.#withdraw(shown);
    // Asking now would make the bus start again a server that the person has just stopped.
    if (owner) void this.want(this.#wanted);
  }

  #find(owner: string, id: number): Shown | undefined {
    return [...this.#shown.values()].find((shown) => shown.server.owner === owner && shown.id === id);
  }

  #nextToShow(): Popup | undefined {
    return this.#wanted.find(
      (popup) =>
        popup.edition > (this.#closed.get(popup.key) ?? -1) &&
        !isDeepStrictEqual(popup, this.#shown.get(popup.key)?.popup),
    );
  }

  #isWanted(key: string): boolean {
    return this.#wanted.some((popup) => popup.key === key);
  }

  #withdraw({ server, id, popup }: Shown): Promise<void> {
    if (this.#shown.get(popup.key)?.server.owner === server.owner) this.#shown.delete(popup.key);
    return this.#bus.withdraw(server, id);
  }

  /** One at a time, each from the newest list. */
  async #catchUp(era: number): Promise<void> {
    for (let next = this.#nextToShow(); next && era === this.#era; next = this.#nextToShow()) {
      if (this.#shown.has(next.key)) await sleep(REWORDING_DELAY_MS);
      if (this.#nextToShow()) await this.#showNext(era);
    }
  }

  async #showNext(era: number): Promise<void> {
    // Asked each time: a hung server holds things up here, before it has been given anything that may go stale.
    const server = await this.#bus.findServer();
    const popup = this.#nextToShow();
    if (!popup || era !== this.#era) return;
    this.#owner = server.owner;
    const shown = { server, popup, id: await this.#bus.show(server, popup, this.#shown.get(popup.key)?.id) };
    if (era !== this.#era || !this.#isWanted(popup.key)) return this.#withdraw(shown);
    this.#shown.set(popup.key, shown);
    this.#tell({ type: 'shown' });
  }
}
