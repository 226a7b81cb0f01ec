/** Folds OpenCode's events into one report for the process, which may hold several conversations and projects. */

import type { BusEvent, Client, Hooks, ModelCall } from '../../src/seams/agents/opencode/events.ts';
import type { PluginReport, ReportedChild } from '../../src/seams/agents/plugin-report.ts';
import type { Send } from '../shared/daemon-link.ts';
import { harmless } from '../shared/harmless.ts';
import { Thread } from '../shared/thread.ts';
import { OpenCodeApi } from './api.ts';
import type { Conversations } from './commands.ts';
import { Conversation } from './conversation.ts';
import type { View } from './screen-channel.ts';

/** Past this, those at rest that were heard of first are forgotten. */
const MAX_CONVERSATIONS = 128;
const TELLING_EVENT =
  /^(session\.(created|updated|deleted|status|error)|message(\.part)?\.updated|(permission|question)\.\w+)$/;

export class OpenCodeTracker {
  readonly #send: Send;
  readonly #conversations = new Map<string, Conversation>();
  readonly #contextWindows = new Map<string | undefined, number | undefined>();
  /** The start screen, which belongs to no conversation. */
  readonly #blank = new Thread();
  /** The one on the screen, or where that is not known, the one prompted last. */
  #current: Conversation | undefined;
  /** The row keeps the id of the last conversation while there is none. */
  #rowId: string | undefined;
  #seesScreen = false;
  #newestApi = new OpenCodeApi(undefined);

  constructor(send: Send) {
    this.#send = send;
  }

  get conversations(): Conversations {
    return { current: this.#current, all: [...this.#conversations.values()] };
  }

  show(view: View): void {
    this.#seesScreen = view !== 'unknown';
    if (typeof view === 'string') this.#current = undefined;
    else {
      const { info, lastReply, contextWindow } = view;
      this.#current = this.#conversations.get(info.id) ?? this.#add(info.id, this.#newestApi);
      this.#current.recall(view);
      if (contextWindow) this.#contextWindows.set(lastReply?.modelID, contextWindow);
    }
    this.#publish();
  }

  /** OpenCode asks once per project, and again whenever it reloads its settings. */
  hooks(client?: Client): Hooks {
    const api = new OpenCodeApi(client);
    this.#newestApi = api;
    const own = new Set<string>();
    const take = harmless((event: BusEvent) => this.#take(event, own, api));
    const noteModel = harmless(({ model }: ModelCall) => void this.#contextWindows.set(model.id, model.limit?.context));
    const dispose = harmless(() => {
      for (const id of own) this.#conversations.get(id)?.stop();
      this.#publish();
    });
    this.#publish();
    return {
      event: async (input) => take(input.event),
      'chat.params': async (input) => noteModel(input),
      dispose: async () => dispose(),
    };
  }

  #take(event: BusEvent, running: Set<string>, api: OpenCodeApi): void {
    const id = TELLING_EVENT.test(event.type) && event.properties.sessionID;
    if (!id) return;
    const conversation = this.#conversations.get(id) ?? this.#add(id, api);
    conversation.api = api;
    const wasBusy = conversation.isBusy;
    conversation.take(event);
    if (conversation.isBusy) running.add(id);
    else running.delete(id);
    const isTakenUp = event.type === 'session.created' || (conversation.isBusy && !wasBusy);
    // The first one works just before the screen opens it, and would stay among its own children. `send` looks afresh.
    const mayLead = !this.#seesScreen || this.#rowId === undefined;
    if (isTakenUp && !conversation.parentId && mayLead) this.#current = conversation;
    if (event.type === 'session.deleted') this.#forget(conversation);
    this.#publish();
    conversation.events.emit('taken', event, conversation.state === 'working');
  }

  #add(id: string, api: OpenCodeApi): Conversation {
    const known = [...this.#conversations.values()];
    const stale = known.length >= MAX_CONVERSATIONS && known.find((old) => !old.isBusy && old !== this.#current);
    if (stale) this.#forget(stale);
    const conversation = new Conversation(id, api);
    this.#conversations.set(id, conversation);
    return conversation;
  }

  #forget(conversation: Conversation): void {
    this.#conversations.delete(conversation.id);
    if (conversation === this.#current) this.#current = undefined;
  }

  /** The current conversation's descendants, and whatever else works or waits. */
  #children(): ReportedChild[] {
    const family = new Set([this.#current?.id ?? '']);
    // No child may share the row's id.
    const idOf = (id: string) => (id === this.#rowId ? `${id}:left` : id);
    // A parent is heard of before its children.
    return [...this.#conversations.values()].flatMap((conversation) => {
      const { id, parentId, role, isBusy } = conversation;
      if (parentId && family.has(parentId)) family.add(id);
      if (conversation === this.#current || !(isBusy || family.has(id))) return [];
      const isNested = parentId !== this.#current?.id;
      return [
        {
          ...conversation.report(),
          id: idOf(id),
          parentId: isNested && parentId ? idOf(parentId) : undefined,
          role: parentId ? role : 'conversation',
        },
      ];
    });
  }

  /** The parent only waits while its child runs into the limit. */
  #trouble(): PluginReport['trouble'] {
    const running = [...this.#conversations.values()].filter(({ isBusy }) => isBusy);
    const leaves = running.filter(({ id }) => !running.some(({ parentId }) => parentId === id));
    if (leaves.length === 0) return this.#current?.trouble;
    return leaves.every(({ trouble }) => trouble) ? leaves[0]?.trouble : undefined;
  }

  #publish(): void {
    const current = this.#current;
    this.#rowId = current?.id ?? this.#rowId;
    this.#send({
      root: { ...(current ?? this.#blank).report(), id: current?.id },
      seesScreen: this.#seesScreen,
      children: this.#children(),
      model: current?.model,
      contextTokens: current?.contextTokens ?? 0,
      contextWindow: this.#contextWindows.get(current?.model) || undefined,
      trouble: this.#trouble(),
    });
  }
}
