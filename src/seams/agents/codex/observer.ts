import { isFinished } from '../../../core/children.ts';
import { countFault } from '../diagnostics.ts';
import { resumedThread } from './command-line.ts';
import { Conversation } from './conversation.ts';
import { EmbeddedThreads } from './embedded.ts';
import type { CodexHook } from './hooks.ts';
import { ServerReports } from './server-reports.ts';
import { type LiveThread, ROLLOUT, type Thread } from './threads.ts';
import { type Tui, WORK_FRESH_MS } from './tui.ts';

/** Keeps one TUI's row on the thread that it shows, by whichever means can tell. */
export class CodexObserver {
  readonly tui: Tui;
  /** A thread that its command line or its hooks say is its own, for when the server cannot say. */
  claimedThread: string | undefined;
  readonly #namingModel: string | undefined;
  readonly #embedded: EmbeddedThreads;
  #conversation: Conversation | undefined;
  #reports: ServerReports | undefined;
  #holdsThreads = false;

  constructor(tui: Tui, namingModel: string | undefined, filesChanged: () => void) {
    this.tui = tui;
    this.claimedThread = tui.isCertain ? resumedThread(tui.process.args) : undefined;
    this.#namingModel = namingModel;
    this.#embedded = new EmbeddedThreads(tui, filesChanged);
    this.readOwnThreads();
    if (!this.#conversation) this.#carryOn();
  }

  includes(threadId: string | undefined): boolean {
    return this.#conversation?.includes(threadId) ?? false;
  }

  rolloutOf(writer: string): string | undefined {
    return this.#conversation?.rolloutOf(writer);
  }

  readOwnThreads(): void {
    const family = this.tui.isLinked ? undefined : this.#embedded.read();
    if (!family) return;
    this.tui.isEmbedded = true;
    this.#holdsThreads = true;
    const conversation = this.#enter(family.root);
    conversation.followOnly(family.children);
    conversation.assumeIdle(ROLLOUT, family.root.loadedAt);
  }

  /** What the shared server says of the thread that is joined to this TUI. */
  serverSays(root: LiveThread, children: readonly LiveThread[]): void {
    this.tui.isLinked = true;
    const conversation = this.#enter(root);
    conversation.followOnly(children);
    if (root.name) conversation.names.takeNative(root.name);
    if (!this.#reports) {
      this.#reports = new ServerReports(this.tui);
      conversation.reconsider();
    }
    this.#reports.update(root, children);
  }

  /** The link is down, or the server no longer has a thread of this TUI. */
  serverLost(): void {
    this.tui.isLinked = false;
    this.#reports?.lose();
    this.#reports = undefined;
  }

  /** A hook from the TUI's own process. */
  ownHook(hook: CodexHook): void {
    this.tui.isEmbedded ||= !this.tui.isLinked;
    if (!this.includes(hook.session_id)) this.readOwnThreads();
    this.hook(hook);
  }

  /** A hook that is known to come from one of its threads, though perhaps one that it has left. */
  hook(hook: CodexHook): void {
    const { session_id: id, event, source } = hook;
    if (id && !this.includes(id)) {
      const isLate = this.tui.session.current().retired.includes(id) && source !== 'resume';
      if (isLate || event === 'SessionEnd' || this.tui.isLinked || this.#holdsThreads) {
        countFault('codex', 'hook_for_other_thread');
        return;
      }
      this.claimedThread = id;
      this.#enter({ id, path: hook.transcript_path?.includes(id) ? hook.transcript_path : undefined });
    }
    if (this.#conversation) this.#conversation.hook(hook);
    else countFault('codex', 'hook_without_thread');
    const { childrenFreshUntil } = this.tui.session.current();
    if (hook.agent_id && childrenFreshUntil) this.tui.session.tell({ type: 'children_expire', at: undefined });
  }

  /** A new thread has begun that may be this TUI's, so it can no longer be taken for idle. */
  doubtIdle(): void {
    const { session, isLinked } = this.tui;
    if (!isLinked && session.current().decision.status === 'idle') session.tell({ type: 'turn_withdrawn' });
  }

  stop(): void {
    this.#embedded.stop();
    this.#conversation?.stop();
  }

  #enter(root: Thread): Conversation {
    if (this.#conversation?.id !== root.id) {
      this.#conversation?.stop();
      this.#reports = undefined;
      this.#conversation = new Conversation(this.tui, root, this.#namingModel);
    }
    this.#conversation.follow(root);
    return this.#conversation;
  }

  /** After a restart. What the server said had no deadline, and gets one in case the server is not heard again. */
  #carryOn(): void {
    const { tui } = this;
    const { conversation, turn, children } = tui.session.current();
    if (!conversation) return;
    const deadline = Date.now() + WORK_FRESH_MS;
    if (turn) tui.session.tell({ type: 'turn_changed', turn: { ...turn, freshUntil: turn.freshUntil ?? deadline } });
    if (!children.every(isFinished)) tui.session.tell({ type: 'children_expire', at: deadline });
    this.#enter({ id: conversation.id, path: conversation.transcript });
  }
}
