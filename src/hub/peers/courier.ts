/** Puts stored messages into conversations. A message is claimed before it leaves, so a crash never repeats it. */
import { messageOf } from '../../protocol/errors.ts';
import { log } from '../../protocol/log.ts';
import type { Delivery } from '../../protocol/prompts.ts';
import type { HubContext } from '../context.ts';
import { HubError } from '../errors.ts';
import { Signal } from '../signal.ts';
import type { Workers } from '../workers/service.ts';
import type { Chains } from './chains.ts';
import { type Directory, isAtRest, requireLocal } from './directory.ts';
import { framed } from './framing.ts';
import { type Mailbox, type Message, senderOf } from './mailbox.ts';
import type { Peer } from './service.ts';

/** A channel can open with no change of status, as when a plugin finds a restarted daemon. */
const RETRY_MS = [1000, 3000, 10_000, 60_000];
const MAX_BATCH = 20;
const MAX_BATCH_LENGTH = 64_000;

export interface PostOffice {
  readonly hub: HubContext;
  readonly workers: Workers;
  readonly directory: Directory;
  readonly mailbox: Mailbox;
  readonly chains: Chains;
  /** Whether its live sessions have a channel for messages. */
  takesMessages(provider: string): boolean;
}

/** The first messages that fit in one prompt, or in one result. At least one. */
export function firstThatFit(messages: readonly Message[]): Message[] {
  let length = 0;
  return messages.filter(({ text }, index) => {
    length += text.length;
    return index === 0 || length <= MAX_BATCH_LENGTH;
  });
}

/** A person's words have no frame, so they go alone. */
function batchOf(messages: readonly Message[]): Message[] {
  const persons = messages.findIndex(({ sender_kind }) => sender_kind === 'person');
  return firstThatFit(persons < 0 ? messages : messages.slice(0, Math.max(1, persons)));
}

export class Courier {
  /** An address that nothing is being pushed to any more. */
  readonly finished = new Signal<string>();
  readonly #office: PostOffice;
  readonly #rounds = new Map<string, Promise<void>>();
  /** Why the last push to an address did not arrive. */
  readonly #obstacles = new Map<string, string>();
  readonly #retries = new Map<string, NodeJS.Timeout>();

  constructor(office: PostOffice) {
    this.#office = office;
    office.directory.changed.on(({ before, after }) => before && !after && this.#obstacles.delete(before.address));
  }

  /** Pushes what the recipient can take now. Resolves once the outcomes are stored. */
  deliver(address: string, tries = 0): Promise<void> {
    const push = () =>
      this.#pushAll(address, tries).catch((error) => log(`cannot push a message: ${messageOf(error)}`));
    // Never at once: the caller may be inside a transaction that is yet to be committed.
    const round = (this.#rounds.get(address) ?? Promise.resolve()).then(push).finally(() => {
      if (this.#rounds.get(address) !== round) return;
      this.#rounds.delete(address);
      this.finished.emit(address);
    });
    this.#rounds.set(address, round);
    return round;
  }

  isPushingTo(address: string): boolean {
    return this.#rounds.has(address);
  }

  obstacleAt(address: string): string | undefined {
    return this.#obstacles.get(address);
  }

  async prompt(peer: Peer, text: string): Promise<Delivery> {
    const { hub, workers, directory } = this.#office;
    const session = directory.sessionAt(requireLocal(peer).address);
    if (!session) return workers.tell(peer.address, text);
    const { delivery } = await hub.daemon.ask({ cmd: 'send', pid: session.pid, started_at: session.started_at, text });
    // So that a wait which follows does not find the idle from before.
    await hub.daemon.catchUp();
    return delivery;
  }

  async #pushAll(address: string, tries: number): Promise<void> {
    const { directory, mailbox } = this.#office;
    this.#obstacles.delete(address);
    clearTimeout(this.#retries.get(address));
    this.#retries.delete(address);
    for (;;) {
      const peer = directory.get(address);
      if (!peer || !this.#canReach(peer)) return;
      // An unknown status may never turn idle, so its channel decides.
      const isFree = isAtRest(peer) || peer.status === 'error' || peer.status === 'unknown';
      const batch = batchOf(mailbox.pushable(address, isFree, MAX_BATCH));
      if (batch.length === 0) return;
      if (!(await this.#push(peer, batch))) break;
    }
    const again = () => this.deliver(address, tries + 1);
    if (tries < RETRY_MS.length) this.#retries.set(address, setTimeout(again, RETRY_MS[tries]));
  }

  /** A limited session would only fail the turn. */
  #canReach({ kind, provider, status, suspended }: Peer): boolean {
    const { hub, takesMessages } = this.#office;
    if (suspended || status === 'limited' || hub.stopping.aborted) return false;
    return kind === 'worker' || (takesMessages(provider) && !!hub.daemon.snapshot);
  }

  /** False if the messages are waiting again. */
  async #push(peer: Peer, batch: readonly Message[]): Promise<boolean> {
    const { hub, mailbox, chains } = this.#office;
    const { address } = peer;
    const text = batch.map((message) => framed(message.text, senderOf(message), message.id)).join('\n\n');
    const takeBack = hub.store.transaction(() => {
      mailbox.mark(batch, 'pushing');
      const isPersons = batch[0]?.sender_kind === 'person';
      return chains.pushed(address, Math.max(...batch.map(({ hops }) => hops)), isPersons || isAtRest(peer));
    });
    const { outcome, detail } = await this.prompt(peer, text).catch((error) => ({
      // The hub's own refusals, and a daemon that is not there, come before anything is sent.
      outcome: error instanceof HubError ? ('unsupported' as const) : ('unconfirmed' as const),
      detail: messageOf(error),
    }));
    if (hub.stopping.aborted) return false;
    if (detail) this.#obstacles.set(address, detail);
    mailbox.mark(batch, outcome === 'unsupported' ? 'waiting' : outcome);
    if (outcome === 'unsupported') takeBack();
    return outcome !== 'unsupported';
  }
}
