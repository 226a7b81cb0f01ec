/** Drafting, pressing and settling. A card only ever runs an action of the registry, with the input frozen in it. */
import { setTimeout as sleep } from 'node:timers/promises';
import type { Card, CardKind, CardPress, CardRequest, CardState } from '../../protocol/cards.ts';
import { messageOf } from '../../protocol/errors.ts';
import { type Caller, PERSON } from '../caller.ts';
import type { HubContext } from '../context.ts';
import { digestOf } from '../digest.ts';
import { asHubError, HubError } from '../errors.ts';
import type { Peers } from '../peers/service.ts';
import { Signal } from '../signal.ts';
import { Turns } from '../turns.ts';
import { type CardRow, CardTable, isPressable } from './card-table.ts';
import { type AnyProposal, cardOf, DISMISS, HOLD } from './card-view.ts';
import { chosen } from './choose.ts';

export const HUB: Caller = { kind: 'agent', address: 'hub', label: 'Switchboard' };
/** It presses in the person's name. */
export const AUTOPILOT: Caller = { ...PERSON, label: 'autopilot' };
export const DRAFT_LIMITS = { openEach: 10, openInAll: 100, eachHour: 60, characters: 50_000 };
const HOUR_MS = 3_600_000;
/** Starting git holds up the hub, so the reply goes first, and a burst of changes gets one review. */
const REVIEW_DELAY_MS = 250;
const MAX_RESULT_CHARACTERS = 2000;
/** These say that the subject is no longer what it was. Any other error says only that it could not be read. */
const SUBJECT_GONE = ['NOT_FOUND', 'CONFLICT', 'BAD_INPUT'];

export const isAgents = (address: string) => address !== HUB.address && address !== PERSON.address;
const presserOf = (caller: Caller): 'person' | 'autopilot' => (caller === AUTOPILOT ? 'autopilot' : 'person');

export class Cards {
  /** A card was drafted, held, pressed or settled. */
  readonly changed = new Signal<Card>();
  readonly #hub: HubContext;
  readonly #peers: Pick<Peers, 'notify'>;
  readonly #table: CardTable;
  readonly #presses = new Turns();
  #reviews = Promise.resolve();
  #isReviewDue = false;

  constructor(hub: HubContext, peers: Pick<Peers, 'notify'>) {
    this.#hub = hub;
    this.#peers = peers;
    this.#table = new CardTable(hub.store);
    this.changed.on(() => hub.stale.emit('cards'));
    for (const row of this.#table.unsettled().filter(({ state }) => state === 'pressing')) {
      this.#settle(row, 'unknown', `unknown: the hub stopped while it tried to ${row.words}; look before asking again`);
    }
  }

  /** As stored: `review` first for the truth about staleness. */
  waiting(): Card[] {
    return this.#table.unsettled().map((row) => this.#view(row));
  }

  settled(count: number, proposer?: string): Card[] {
    return this.#table.settled(count, proposer).map((row) => this.#view(row));
  }

  /** Settles the cards whose subject has changed. */
  async review(isWanted: (card: Card) => boolean = () => true): Promise<void> {
    const rows = this.#table.unsettled().filter((row) => isPressable(row) && isWanted(this.#view(row)));
    await Promise.all(
      rows.map(async (row) => {
        const staleness = await this.#staleness(row).catch(() => undefined);
        if (staleness && isPressable(this.#table.get(row.id))) this.#settle(row, 'stale', staleness);
      }),
    );
  }

  /** For whoever does not wait, and hears of a stale card as a change. Any number of calls cost one more review. */
  reviewSoon(): void {
    if (this.#isReviewDue) return;
    this.#isReviewDue = true;
    const review = async () => {
      await sleep(REVIEW_DELAY_MS);
      this.#isReviewDue = false;
      await this.review();
    };
    // A press checks again, so a review that fails costs nothing.
    this.#reviews = this.#reviews.then(review).catch(() => {});
  }

  async draft({ action, input: given }: CardRequest, why: string, caller: Caller, kind?: CardKind): Promise<Card> {
    const proposal = this.#proposalOf(action);
    if (!proposal) throw new HubError('BAD_INPUT', `${action} cannot be proposed`);
    if (JSON.stringify(given).length > DRAFT_LIMITS.characters) {
      throw new HubError('TOO_LARGE', `a card's request may have ${DRAFT_LIMITS.characters} characters`);
    }
    const frozen = (await proposal.freeze?.(given, caller)) ?? given;
    // The subject first: if it changes while the rest is read, the card is stale rather than wrong.
    const subject = digestOf(await proposal.subject(frozen));
    const words = await proposal.words(frozen);
    const details = (await proposal.details?.(frozen)) || null;
    await this.review(({ proposer }) => isAgents(caller.address) && proposer.address === caller.address);

    const input = JSON.stringify(frozen);
    const twins = this.#table
      .unsettled()
      .filter((row) => row.action === action && row.input === input && row.subject === subject);
    const own = twins.find(({ proposer }) => proposer === caller.address || caller === HUB);
    if (own) return this.#view(own);
    if (isAgents(caller.address)) this.#checkLimits(caller.address);
    const proposer = { proposer: caller.address, proposerLabel: caller.label };
    const face = { kind: kind ?? proposal.kind ?? 'proposal', why, words, details };
    const card = this.#announce(this.#table.add({ ...face, ...proposer, action, input, subject }));
    for (const twin of twins.filter((row) => row.proposer === HUB.address && isPressable(row))) {
      this.#settle(twin, 'stale', `stale: card ${card.id} asks for the same`);
    }
    return card;
  }

  /** Throws unless it did what was asked. */
  async press(press: CardPress, caller: Caller): Promise<Card> {
    const row = this.#table.get(press.id);
    const card = this.#view(row);
    if (!isPressable(row)) {
      throw new HubError('CONFLICT', `card ${row.id} is already ${row.outcome ?? 'being pressed'}`, { card });
    }
    const choice = chosen(card, press);
    if (choice === DISMISS) return this.#settle(row, 'dismissed', `dismissed: ${row.words}`);
    if (choice === HOLD) {
      this.#table.hold(row.id);
      this.#tell(row, `held for now: ${row.words}`);
      return this.#announce(this.#table.get(row.id));
    }
    // On disk before anything is done, and with no await since the check: neither a crash nor a rival repeats it.
    this.#table.claim(row.id, presserOf(caller));
    this.#announce(this.#table.get(row.id));
    // In turn, so that of two cards for the same thing the second finds its subject changed.
    return this.#presses.take(row.action, () => this.#carryOut(row, choice.id, press.note, caller));
  }

  async #carryOut(row: CardRow, choice: string, note: string | undefined, caller: Caller): Promise<Card> {
    const { registry, stopping } = this.#hub;
    const input = JSON.parse(row.input);
    const alternative = this.#proposalOf(row.action)?.alternatives?.find((other) => other.choice.id === choice);
    const request = alternative?.request(input, note) ?? { action: row.action, input };
    let words = row.words;
    let staleness: string | undefined;
    let result: unknown;
    try {
      staleness = await this.#staleness(row);
      if (!staleness) {
        if (alternative) words = (await this.#proposalOf(request.action)?.words(request.input)) ?? choice;
        const card = { proposer: row.proposer, pressedBy: presserOf(caller) };
        // A press goes on when whoever pressed stops waiting.
        result = await registry.call(request.action, request.input, { caller, signal: stopping, card });
      }
    } catch (error) {
      const { code, message } = asHubError(error);
      const card = this.#settle(row, 'couldnt', `couldn't ${alternative ? choice : words}: ${message}`);
      throw new HubError(code, card.outcome ?? message, { card });
    }
    if (staleness) throw new HubError('CONFLICT', staleness, { card: this.#settle(row, 'stale', staleness) });
    return this.#settle(row, 'done', `done: ${words}`, result);
  }

  /** Why it is stale, if it is. */
  async #staleness({ action, input, subject }: CardRow): Promise<string | undefined> {
    const proposal = this.#proposalOf(action);
    if (!proposal) return `stale: there is no longer an action ${action}`;
    try {
      if (digestOf(await proposal.subject(JSON.parse(input))) === subject) return undefined;
      // For its refusal, which says more.
      await proposal.words(JSON.parse(input));
      return 'stale: what it acts on has changed since it was drafted';
    } catch (error) {
      if (SUBJECT_GONE.includes(asHubError(error).code)) return `stale: ${messageOf(error)}`;
      throw error;
    }
  }

  #checkLimits(address: string): void {
    const { openEach, openInAll, eachHour } = DRAFT_LIMITS;
    const open = this.#table.unsettled().filter(({ proposer }) => isAgents(proposer));
    const refusal =
      (open.filter(({ proposer }) => proposer === address).length >= openEach &&
        `${openEach} of your cards are open`) ||
      (open.length >= openInAll && `${openInAll} agents' cards are open`) ||
      (this.#table.draftedSince(address, Date.now() - HOUR_MS) >= eachHour && `you drafted ${eachHour} in an hour`);
    if (refusal) throw new HubError('LIMIT_REACHED', `no more cards for now: ${refusal}`);
  }

  #settle(row: CardRow, state: CardState, outcome: string, result?: unknown): Card {
    const told = result === undefined ? '' : `\n${JSON.stringify(result).slice(0, MAX_RESULT_CHARACTERS)}`;
    const settled = this.#hub.store.transaction(() => {
      this.#tell(row, outcome + told);
      return this.#table.settle(row.id, state, outcome);
    });
    return this.#announce(settled);
  }

  #tell({ id, proposer }: CardRow, text: string): void {
    if (isAgents(proposer)) this.#peers.notify(proposer, `Card ${id}: ${text}`);
  }

  #announce(row: CardRow): Card {
    const card = this.#view(row);
    this.changed.emit(card);
    return card;
  }

  #view(row: CardRow): Card {
    return cardOf(row, this.#proposalOf(row.action));
  }

  #proposalOf(name: string): AnyProposal | undefined {
    return this.#hub.registry.list().find((action) => action.name === name)?.proposal;
  }
}
