/** Each result reaches its asker once: as the answer to a call that waits for it, or else as a notice. */
import type { Call } from '../action.ts';
import type { Peers } from '../peers/service.ts';
import { waitFor } from '../signal.ts';
import type { Store } from '../store.ts';
import type { Ticket } from './service.ts';
import { isOpen, type Tickets } from './tickets.ts';
import { resultInWords } from './wording.ts';

export class Results {
  readonly #store: Store;
  readonly #tickets: Tickets;
  readonly #peers: Peers;
  /** How many of the asker's calls wait for each ticket. */
  readonly #awaited = new Map<string, number>();

  constructor(store: Store, tickets: Tickets, peers: Peers) {
    this.#store = store;
    this.#tickets = tickets;
    this.#peers = peers;
    tickets.settled.on((ticket) => this.#announce(ticket));
    for (const ticket of tickets.owed()) this.#announce(ticket);
  }

  /** The ticket once it has settled, or as it stands when the time is up or the caller leaves. */
  async await({ id, asker }: Ticket, timeoutMs: number, { caller, signal }: Call): Promise<Ticket> {
    let latest = this.#tickets.get(id) as Ticket;
    const isAsker = caller.address === asker;
    const stop = this.#tickets.settled.on((ticket) => {
      if (ticket.id === id) latest = ticket;
    });
    if (isAsker) this.#countWaiter(id, 1);
    try {
      // A caller that has left may retry under its requestId, and then needs the ticket.
      await waitFor(() => !isOpen(latest), this.#tickets.settled, timeoutMs, signal).catch(() => {});
      if (isOpen(latest)) return this.#tickets.get(id) as Ticket;
      if (isAsker && !signal.aborted) this.#handOver(id);
      return latest;
    } finally {
      stop();
      if (isAsker) this.#countWaiter(id, -1);
      this.#announce(latest);
    }
  }

  /** The caller's tickets as a deed has left them. If it fails they are in no answer, so their notices are sent. */
  async after(deed: () => Promise<void>, tickets: readonly Ticket[], call: Call): Promise<Ticket[]> {
    for (const { id } of tickets) this.#countWaiter(id, 1);
    try {
      await deed();
      return await Promise.all(tickets.map((ticket) => this.await(ticket, 0, call)));
    } finally {
      for (const { id } of tickets) {
        this.#countWaiter(id, -1);
        this.#announce(this.#tickets.get(id) as Ticket);
      }
    }
  }

  #handOver(id: string): void {
    this.#store.transaction(() => {
      this.#tickets.setOwed(id, false);
      const notice = this.#tickets.noticeOf(id);
      if (notice) this.#peers.withdraw(notice);
    });
  }

  #countWaiter(id: string, change: number): void {
    const count = (this.#awaited.get(id) ?? 0) + change;
    if (count > 0) this.#awaited.set(id, count);
    else this.#awaited.delete(id);
  }

  #announce(ticket: Ticket): void {
    if (isOpen(ticket) || this.#awaited.has(ticket.id)) return;
    this.#store.transaction(() => {
      if (!this.#tickets.setOwed(ticket.id, false)) return;
      this.#tickets.setNotice(ticket.id, this.#peers.notify(ticket.asker, resultInWords(ticket)));
    });
  }
}
