/** Puts stored messages into conversations. A message is claimed before it leaves, so a crash never repeats it. */
import { messageOf } from '../../protocol/errors.ts';
import type { Delivery } from '../../protocol/prompts.ts';
import type { HubContext } from '../context.ts';
import { HubError } from '../errors.ts';
import type { Workers } from '../workers/service.ts';
import type { Chains } from './chains.ts';
import { type Directory, isAtRest, requireLocal } from './directory.ts';
import { framed } from './framing.ts';
import { type Mailbox, type Message, senderOf } from './mailbox.ts';
import type { Peer } from './service.ts';

const MAX_BATCH = 20;
const MAX_BATCH_LENGTH = 64_000;

export interface PostOffice {
  readonly hub: HubContext;
  readonly workers: Workers;
  readonly directory: Directory;
  readonly mailbox: Mailbox;
  readonly chains: Chains;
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
  readonly #office: PostOffice;
  readonly #rounds = new Map<string, Promise<void>>();
  /** Why the last push to an address did not arrive. */
  readonly #obstacles = new Map<string, string>();

  constructor(office: PostOffice) {
    this.#office = office;
  }

  /** Pushes what the recipient can take now. Resolves once the outcomes are stored. */
  deliver(address: string): Promise<void> {
    const push = () => this.#pushAll(address);
    // Never at once: the caller may be inside a transaction that is yet to be committed.
    const round = (this.#rounds.get(address) ?? Promise.resolve()).then(push, push).finally(() => {
      if (this.#rounds.get(address) === round) this.#rounds.delete(address);
    });
    this.#rounds.set(address, round);
    return round;
  }

  obstacleAt(address: string): string | undefined {
    return this.#obstacles.get(address);
  }

  async prompt(peer: Peer, text: string): Promise<Delivery> {
    const { hub, workers, directory } = this.#office;
    const session = directory.sessionAt(requireLocal(peer).address);
    if (!session) return workers.tell(peer.address, text);
    return (await hub.daemon.ask({ cmd: 'send', pid: session.pid, started_at: session.started_at, text })).delivery;
  }

  async #pushAll(address: string): Promise<void> {
    const { hub, directory, mailbox } = this.#office;
    this.#obstacles.delete(address);
    for (;;) {
      const peer = directory.get(address);
      if (!peer || peer.suspended || hub.stopping.aborted || (peer.kind === 'session' && !hub.daemon.snapshot)) return;
      // A limited session would fail the turn. An unknown status may never turn idle, so its channel decides.
      const isFree = isAtRest(peer) || peer.status === 'error' || peer.status === 'unknown';
      const batch = peer.status === 'limited' ? [] : batchOf(mailbox.pushable(address, isFree, MAX_BATCH));
      if (batch.length === 0 || !(await this.#push(peer, batch))) return;
    }
  }

  /** False if the messages are waiting again. */
  async #push(peer: Peer, batch: readonly Message[]): Promise<boolean> {
    const { hub, mailbox, chains } = this.#office;
    const { address } = peer;
    const text = batch.map((message) => framed(message.text, senderOf(message), message.id)).join('\n\n');
    hub.store.transaction(() => {
      mailbox.mark(batch, 'pushing');
      const isPersons = batch[0]?.sender_kind === 'person';
      chains.pushed(address, Math.max(...batch.map(({ hops }) => hops)), isPersons || isAtRest(peer));
    });
    const { outcome, detail } = await this.prompt(peer, text).catch((error) => ({
      // The hub's own refusals, and a daemon that is not there, come before anything is sent.
      outcome: error instanceof HubError ? ('unsupported' as const) : ('unconfirmed' as const),
      detail: messageOf(error),
    }));
    if (hub.stopping.aborted) return false;
    if (detail) this.#obstacles.set(address, detail);
    mailbox.mark(batch, outcome === 'unsupported' ? 'waiting' : outcome);
    return outcome !== 'unsupported';
  }
}
