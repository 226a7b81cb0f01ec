/** Keeps what a notification server shows equal to a list of pop-ups. */
import { isDeepStrictEqual } from 'node:util';
import type { NotifierEvent, Popup } from './popup.ts';
import { buttonsFor, describeBusError, type NotificationBus, type Server, type ServerEvents } from './server.ts';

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
  want(popups: readonly Popup[]): Promise<void> {
    this.#wanted = popups;
    for (const key of this.#closed.keys()) if (!popups.some((popup) => popup.key === key)) this.#closed.delete(key);
    const era = this.#era;
    this.#work = this.#work
      .then(() => this.#catchUp(era))
      .catch((error) => this.#tell({ type: 'fault', message: describeBusError(error) }));
    return this.#work;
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
    for (const { server, id } of this.#shown.values()) void this.#bus.withdraw(server, id);
    this.#shown.clear();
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

  /** One step at a time, each from the newest list. */
  async #catchUp(era: number): Promise<void> {
    while (era === this.#era) {
      const outdated = [...this.#shown.values()].filter(({ popup }) => !this.#wanted.some((p) => p.key === popup.key));
      for (const { popup } of outdated) this.#shown.delete(popup.key);
      if (outdated.length > 0) await Promise.all(outdated.map(({ server, id }) => this.#bus.withdraw(server, id)));
      else if (this.#nextToShow()) await this.#showNext(era);
      else return;
    }
  }

  async #showNext(era: number): Promise<void> {
    // Asked each time: a hung server holds things up here, before it has been given anything that may go stale.
    const server = await this.#bus.findServer();
    const popup = this.#nextToShow();
    if (!popup || era !== this.#era) return;
    this.#owner = server.owner;
    const id = await this.#bus.show(server, popup, this.#shown.get(popup.key)?.id);
    if (era !== this.#era) return this.#bus.withdraw(server, id);
    this.#shown.set(popup.key, { server, id, popup });
    this.#tell({ type: 'shown' });
  }
}
