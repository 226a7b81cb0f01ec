/** The hub's cards in the live list. It never starts a hub, and with none it only watches for the socket. */
import { existsSync, watch } from 'node:fs';
import { basename, dirname } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { counted } from '../../core/text.ts';
import type { Card, CardPress } from '../../protocol/cards.ts';
import { messageOf } from '../../protocol/errors.ts';
import { KeyGuard } from '../key-guard.ts';
import { type Line, span } from '../line.ts';
import type { Key } from '../state.ts';
import { type Desk, type DeskFrame, deskKey, deskView, onCards } from './desk.ts';

/** A socket is there a moment before it listens. One that a killed hub left is then let be. */
const RETRIES_MS = [0, 100, 1000];
const LIST_KEYS = ['C-c', 'C-z'];

export class CardsPanel {
  readonly #path: string;
  readonly #redraw: () => void;
  readonly #guard = new KeyGuard();
  #cards: readonly Card[] = [];
  #desk: Desk | undefined;
  #frame: DeskFrame | undefined;
  #following = Promise.resolve();

  constructor(hubSocketPath: string, redraw: () => void) {
    this.#path = hubSocketPath;
    this.#redraw = redraw;
    const follow = () => {
      this.#following = this.#following.then(() => this.#follow());
    };
    try {
      watch(dirname(hubSocketPath), (_, name) => name === basename(hubSocketPath) && follow()).on('error', () => {});
    } catch {
      // With no watch to be had, a hub that runs already still shows.
    }
    follow();
  }

  /** For the list's header. */
  badge(): Line {
    const count = this.#cards.filter(({ state }) => state === 'open' || state === 'held').length;
    return count > 0 ? [span(' · '), span(`${counted(count, 'card')} (c)`, 'amber')] : [];
  }

  /** The screen under the list's header, while the cards are on show. */
  view(viewport: Parameters<typeof deskView>[2]): readonly Line[] | undefined {
    this.#desk &&= onCards(this.#desk, this.#cards);
    this.#frame = this.#desk && deskView(this.#cards, this.#desk, viewport);
    this.#guard.drawn(this.#frame?.card?.id, performance.now());
    return this.#frame?.lines;
  }

  /** Returns whether the key was the cards'. */
  take(key: Key, mayOpen: boolean): boolean {
    if (!this.#desk || !this.#frame) {
      if (!mayOpen || key.name !== 'c' || key.isPasted) return false;
      this.#desk = { scroll: 0 };
    } else {
      const { writing } = this.#desk;
      if (LIST_KEYS.includes(key.name) || (key.name === 'q' && !writing && !key.isPasted)) return false;
      // Any choice counts as one that allows: held down, it would press card after card.
      const isStray = !writing && /^\d$/.test(key.name) && this.#guard.isStray('y', performance.now());
      const { desk, press, closes } = isStray
        ? { desk: { ...this.#desk, notice: 'this is a new card; press again to choose' } }
        : deskKey(this.#desk, key, this.#cards, this.#frame);
      this.#desk = closes ? undefined : desk;
      if (press) void this.#press(press);
    }
    this.#redraw();
    return true;
  }

  async #press(press: CardPress): Promise<void> {
    const { pressAt } = await import('./hub-link.ts');
    const notice = await pressAt(this.#path, press).then(({ outcome, state }) => outcome ?? state, messageOf);
    this.#desk &&= { ...this.#desk, notice };
    this.#redraw();
  }

  async #follow(): Promise<void> {
    for (const delay of RETRIES_MS) {
      if (!existsSync(this.#path)) return;
      await sleep(delay);
      try {
        for await (const cards of (await import('./hub-link.ts')).cardsAt(this.#path)) this.#show(cards);
      } catch {
        // No hub, so no cards.
      }
      this.#show([]);
    }
  }

  #show(cards: readonly Card[]): void {
    this.#cards = cards;
    this.#redraw();
  }
}
