/** Sending and receiving. A message is claimed once: pushed into the conversation, or pulled. */
import type { Call } from '../action.ts';
import { PERSON } from '../caller.ts';
import { HubError } from '../errors.ts';
import { Signal, waitFor } from '../signal.ts';
import { Courier, firstThatFit, type PostOffice } from './courier.ts';
import { HUB, type Sender } from './framing.ts';
import type { Message, MessageState, Timing } from './mailbox.ts';
import type { PeerChange } from './service.ts';

export const MAX_WAITING = 1000;

export interface Receipt {
  readonly to: string;
  readonly id?: number;
  readonly state: MessageState | 'refused';
  readonly detail?: string;
}

export interface Arrival {
  readonly id: number;
  readonly recipient: string;
  readonly sender: string;
}

function reasonToWait(address: string, { directory, takesMessages }: PostOffice): string {
  const peer = directory.get(address);
  if (!peer || (peer.kind === 'session' && !takesMessages(peer.provider))) {
    return 'the recipient cannot be woken; it gets this when it looks into its inbox';
  }
  const status = peer.suspended ? 'suspended' : peer.status;
  return `the recipient is ${status}; it gets this once it is idle or looks into its inbox`;
}

export class Post {
  /** Just after the message is committed. */
  readonly arrived = new Signal<Arrival>();
  readonly courier: Courier;
  readonly #office: PostOffice;
  /** For each address that a reader waits at. */
  readonly #bells = new Map<string, { readonly cue: Signal; readers: number }>();

  constructor(office: PostOffice) {
    this.#office = office;
    this.courier = new Courier(office);
    const { hub, directory } = office;
    // A push that could not leave has put its messages back, perhaps for a recipient that ended meanwhile.
    this.courier.finished.on((address) =>
      this.#isGone(address) ? this.#giveUp(address) : this.#bells.get(address)?.cue.emit(),
    );
    directory.changed.on((change) => this.#follow(change));
    hub.tokens.revoked.on((address) => this.#giveUp(address));
    let wasConnected = false;
    const resume = () => {
      const isConnected = !!hub.daemon.snapshot;
      if (isConnected && !wasConnected) this.#resume();
      wasConnected = isConnected;
    };
    hub.daemon.changed.on(resume);
    resume();
  }

  /** Every copy is committed before any is pushed. With several recipients, a full inbox costs only its own copy. */
  async send(from: Sender, recipients: readonly string[], text: string, timing: Timing): Promise<Receipt[]> {
    const { hub, mailbox, chains } = this.#office;
    // The way out of a loop is to tell the person.
    const hops = recipients.every((to) => to === PERSON.address) ? 0 : chains.next(from);
    const isFull = (to: string) => mailbox.count('waiting', to, MAX_WAITING) >= MAX_WAITING;
    const full = `its inbox already holds ${MAX_WAITING} unread messages`;
    const copies = hub.store.transaction(() =>
      recipients.map((to) => ({ to, id: isFull(to) ? undefined : this.#store(from, to, text, timing, hops) })),
    );
    if (copies.length === 1 && copies[0]?.id === undefined) throw new HubError('LIMIT_REACHED', full);
    return Promise.all(
      copies.map(async ({ to, id }): Promise<Receipt> => {
        if (id === undefined) return { to, state: 'refused', detail: full };
        await this.#announce({ id, recipient: to, sender: from.address });
        const state = mailbox.stateOf(id) ?? 'waiting';
        const fallback = state === 'waiting' ? reasonToWait(to, this.#office) : undefined;
        return { to, id, state, detail: state === 'pulled' ? undefined : (this.courier.obstacleAt(to) ?? fallback) };
      }),
    );
  }

  /** A full inbox does not refuse a notice; one that has ended does. It carries on its recipient's count of hops unless it has its own. */
  notify(
    recipient: string,
    text: string,
    timing: Timing = 'idle',
    hops = this.#office.chains.hopsOf(recipient),
  ): number {
    if (this.#isGone(recipient)) return 0;
    const id = this.#store(HUB, recipient, text, timing, hops);
    queueMicrotask(() => {
      // Its transaction may have been rolled back.
      if (this.#office.mailbox.stateOf(id)) void this.#announce({ id, recipient, sender: HUB.address });
    });
    return id;
  }

  /** Claims the caller's oldest messages, waiting for the first if there is none. */
  async pull({ caller: { address }, signal }: Call, limit: number, timeoutMs: number): Promise<Message[]> {
    const bell = this.#bells.get(address) ?? { cue: new Signal(), readers: 0 };
    this.#bells.set(address, bell);
    bell.readers++;
    try {
      const take = () => this.claim(address, this.#office.mailbox.inState('waiting', address, limit));
      return (await waitFor(take, bell.cue, timeoutMs, signal)) ?? [];
    } finally {
      if (--bell.readers === 0) this.#bells.delete(address);
    }
  }

  /** As many of them as fit in one result, or nothing. */
  claim(address: string, candidates: readonly Message[]): Message[] | undefined {
    const { hub, mailbox, chains } = this.#office;
    const messages = firstThatFit(candidates);
    if (messages.length === 0) return undefined;
    hub.store.transaction(() => {
      mailbox.mark(messages, 'pulled');
      if (messages.some(({ sender_kind }) => sender_kind === 'person')) chains.reset(address);
      else if (address !== PERSON.address) chains.raise(address, Math.max(...messages.map(({ hops }) => hops)));
    });
    return messages;
  }

  /** A process that outlives its row ends with no word from the daemon. */
  giveUpOnEnded(): void {
    for (const address of this.#office.mailbox.recipientsWithMail()) if (this.#isGone(address)) this.#giveUp(address);
  }

  #store(from: Sender, recipient: string, text: string, timing: Timing, hops: number): number {
    const conversation = this.#office.directory.get(recipient)?.conversation ?? null;
    const sender = { sender: from.address, sender_kind: from.kind, sender_label: from.label };
    return this.#office.mailbox.add({ recipient, conversation, ...sender, timing, hops, text });
  }

  /** A reader that is waiting comes first. */
  #announce(arrival: Arrival): Promise<void> {
    this.#bells.get(arrival.recipient)?.cue.emit();
    this.arrived.emit(arrival);
    return this.courier.deliver(arrival.recipient);
  }

  #follow({ before, after }: PeerChange): void {
    const { mailbox, chains, directory } = this.#office;
    chains.follow({ before, after });
    if (after?.conversation && after.conversation !== before?.conversation)
      mailbox.turnTo(after.address, after.conversation);
    if (after) void this.courier.deliver(after.address);
    else if (before && directory.hasEnded(before.address)) this.#giveUp(before.address);
  }

  /** Catches up with what happened while the hub or the daemon was away. */
  #resume(): void {
    const { mailbox, directory } = this.#office;
    for (const address of mailbox.recipientsWithMail()) {
      const peer = directory.get(address);
      if (peer) this.#follow({ after: peer });
    }
    this.giveUpOnEnded();
  }

  #isGone(address: string): boolean {
    const { hub, directory } = this.#office;
    return address.startsWith('token:') ? !hub.tokens.at(address) : directory.hasEnded(address);
  }

  /** Tells each sender, without waking it. */
  #giveUp(address: string): void {
    const { hub, mailbox } = this.#office;
    const unread = (['waiting', 'aside'] as const).flatMap((state) => mailbox.inState(state, address, -1));
    if (unread.length === 0) return;
    hub.store.transaction(() => {
      mailbox.mark(unread, 'undelivered');
      for (const sender of new Set(unread.map((message) => message.sender))) {
        const ids = unread.filter((message) => message.sender === sender).map(({ id }) => id);
        if (sender !== HUB.address)
          this.notify(sender, `${address} ended without reading your message ${ids.join(', ')}.`, 'never');
      }
    });
  }
}
