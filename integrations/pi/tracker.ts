/** Folds pi's events into one report. Its first session is the conversation; others that run beside it are children. */
import type { Command, Outcome } from '../../src/seams/agents/plugin-channel.ts';
import type { Send } from '../shared/daemon-link.ts';
import { harmless } from '../shared/harmless.ts';
import { Conversation } from './conversation.ts';
import { type Context, EVENTS, type ExtensionApi, type PiEvent } from './events.ts';
import { Messenger } from './messenger.ts';

/** /new, /resume and /reload end one session just before they start the next. */
const HANDOVER_MS = 5000;
const SETTLE_MS = 250;
const MAX_RESTING_CHILDREN = 64;
/** Counting the context walks the whole conversation, so it is done only where it may have changed. */
const DESCRIBING_EVENT = /^(session_(start|info_changed|compact|tree)|model_select|turn_end|agent_settled)$/;

export class PiTracker {
  readonly #send: Send;
  readonly #children = new Set<Conversation>();
  readonly #messengers = new WeakMap<Conversation, Messenger>();
  #root: Conversation | undefined;
  #mode: Conversation['details']['mode'];
  #handover: NodeJS.Timeout | undefined;

  constructor(send: Send) {
    this.#send = send;
  }

  /** pi loads its extensions afresh for each session. */
  attach(api: ExtensionApi): void {
    const conversation = new Conversation();
    const messenger = new Messenger(api);
    this.#messengers.set(conversation, messenger);
    let hasEnded = false;
    const handle = harmless((event: PiEvent, context: Context): void => {
      if (hasEnded) return;
      if (event.type === 'agent_end') setTimeout(settleIfIdle, SETTLE_MS, context).unref();
      if (event.type === 'session_shutdown') {
        hasEnded = true;
        this.#leave(conversation);
        return;
      }
      conversation.take(event);
      if (!conversation.id || DESCRIBING_EVENT.test(event.type)) describe(context);
      this.#join(conversation);
      if (this.#root) this.#publish();
      messenger.take(event, context);
    });
    const describe = harmless((context: Context) => conversation.describe(context));
    // Older versions have no agent_settled, and would stay green for ever.
    const settleIfIdle = harmless((context: Context) => {
      if (conversation.state === 'working' && context.isIdle()) handle({ type: 'agent_settled' }, context);
    });
    for (const type of EVENTS) api.on(type, handle);
  }

  async obey(command: Command, deadline: AbortSignal): Promise<Outcome> {
    if (command.type !== 'send') throw new Error('its extension takes only messages');
    const messenger = this.#root && this.#messengers.get(this.#root);
    if (!messenger) throw new Error('pi is between two conversations; try again');
    if (this.#root?.refusesMessages) throw new Error('pi takes no message while it compacts; try again');
    return { delivery: await messenger.send(command.text, deadline) };
  }

  #join(conversation: Conversation): void {
    const { mode } = conversation.details;
    this.#mode ??= mode;
    // A child may still speak between one conversation and the next.
    if (mode === this.#mode) this.#root ??= conversation;
    if (conversation !== this.#root) this.#children.add(conversation);
    const resting = [...this.#children].filter(({ isBusy }) => !isBusy);
    for (const child of resting.slice(0, -MAX_RESTING_CHILDREN)) this.#children.delete(child);
  }

  #leave(conversation: Conversation): void {
    if (conversation === this.#root) {
      this.#root = undefined;
      this.#children.clear();
      clearTimeout(this.#handover);
      this.#handover = setTimeout(() => this.#publish(), HANDOVER_MS).unref();
    } else if (this.#children.delete(conversation) && this.#root) {
      this.#publish();
    }
  }

  #publish(): void {
    const root = this.#root;
    this.#send({
      ...root?.details,
      root: root && { ...root.report(), id: root.id },
      children: [...this.#children].map((child) => ({ ...child.report(), id: child.id })),
      trouble: root?.trouble,
    });
  }
}
