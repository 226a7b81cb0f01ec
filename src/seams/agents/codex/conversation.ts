import { isFinished } from '../../../core/children.ts';
import { HOOK, MAIN, type OpenCall } from '../../../core/session.ts';
import { type CodexHook, evidenceFromHook } from './hooks.ts';
import { loadTime } from './host.ts';
import { Names } from './names.ts';
import type { Approver } from './rollout.ts';
import { RolloutFollower } from './rollout-follower.ts';
import { StalledCalls } from './stalled-calls.ts';
import { creationTime, ROLLOUT, type Thread } from './threads.ts';
import type { Tui } from './tui.ts';

/** SessionStart comes just before the first prompt's own hook. */
const SESSION_START_HOLD_MS = 250;

/** The root thread that a TUI shows, with its children: their rollouts, their hooks and their name. */
export class Conversation {
  readonly id: string;
  readonly names: Names;
  readonly #tui: Tui;
  readonly #stalls: StalledCalls;
  readonly #rollouts = new Map<string, RolloutFollower>();
  #startHold: NodeJS.Timeout | undefined;
  #prompt = '';

  constructor(tui: Tui, { id, path }: Thread, namingModel: string | undefined) {
    this.id = id;
    this.#tui = tui;
    const isNew = tui.session.current().conversation?.id !== id;
    tui.session.tell({ type: 'conversation_seen', conversation: { id, transcript: path } });
    if (isNew) tui.session.tell({ type: 'named', name: undefined });
    this.names = new Names(tui, id, namingModel);
    this.#stalls = new StalledCalls(tui, this);
  }

  includes(id: string | undefined): boolean {
    return id === this.id || this.#tui.session.current().children.some((child) => child.id === id);
  }

  approverOf(writer: string): Approver | undefined {
    return this.#rollouts.get(writer)?.approver ?? this.#rollouts.get(MAIN)?.approver;
  }

  rolloutOf(writer: string): string | undefined {
    const path = this.#rollouts.get(writer)?.path;
    return path && this.#tui.reach(path);
  }

  isEscalated({ writer, callId }: OpenCall): boolean {
    return this.#rollouts.get(writer)?.isEscalated(callId) ?? false;
  }

  /** Takes in the root or one of its descendants. */
  follow({ id, parentId, nickname, role, path }: Thread): void {
    const tui = this.#tui;
    const writer = this.#writerOf(id);
    const known = this.#rollouts.get(writer);
    if (known && (!path || path === known.path)) return;
    const parent = parentId === this.id ? undefined : parentId;
    tui.session.tell(
      writer === MAIN
        ? { type: 'conversation_seen', conversation: { id, transcript: path } }
        : { type: 'child_seen', child: { id, parentId: parent, nickname, role, startedAt: creationTime(id) } },
    );
    if (!path) return;
    known?.stop();
    const loadedAt = Math.max(loadTime(tui.home, id), tui.isEmbedded ? tui.process.startedAt : 0);
    const follower = new RolloutFollower(tui, writer, path, loadedAt, {
      exchanged: (prompt, reply) => this.names.exchanged(prompt, reply),
      caughtUp: () => this.reconsider(),
    });
    this.#rollouts.set(writer, follower);
    follower.start();
  }

  /** Follows exactly these descendants: any other has been unloaded. */
  followOnly(children: readonly Thread[]): void {
    for (const child of children) this.follow(child);
    const { session } = this.#tui;
    for (const child of session.current().children) {
      if (children.some(({ id }) => id === child.id)) continue;
      this.#unfollow(child.id);
      if (!isFinished(child)) session.tell(this.#tui.resting(child.id, ROLLOUT, Date.now(), 'shutdown'));
    }
  }

  hook(hook: CodexHook): void {
    const tui = this.#tui;
    const { event, at, transcript_path: path, model } = hook;
    const id = hook.agent_id ?? hook.session_id ?? this.id;
    const writer = this.#writerOf(id);
    clearTimeout(this.#startHold);
    if (event === 'SessionEnd') return;
    if (event === 'PreToolUse') this.#stalls.hasHooks = true;
    // SubagentStop carries the parent's rollout. The server's own account of a child is fuller than a hook's.
    if (!tui.isLinked) this.follow({ id, role: hook.agent_type, path: path?.includes(id) ? path : undefined });
    const batch = evidenceFromHook(tui, hook, writer, this.approverOf(writer));
    if (writer === MAIN) {
      batch.push({ type: 'usage_seen', usage: { model } });
      this.#noteExchange(hook);
    }
    tui.session.tell(...batch);
    if (event === 'SubagentStop' && !tui.isLinked && !tui.isEmbedded) this.#unfollow(writer);
    if (event === 'SessionStart' && writer === MAIN)
      this.#startHold = setTimeout(() => this.assumeIdle(HOOK, at), SESSION_START_HOLD_MS);
    this.reconsider();
  }

  /** For a thread that is open and has shown no turn. */
  assumeIdle(source: string, at: number): void {
    const { session } = this.#tui;
    if (!session.current().turn) session.tell(this.#tui.resting(MAIN, source, at));
  }

  reconsider(): void {
    this.#stalls.check();
  }

  stop(): void {
    clearTimeout(this.#startHold);
    this.names.stop();
    this.#stalls.stop();
    for (const writer of this.#rollouts.keys()) this.#unfollow(writer);
  }

  #writerOf(id: string): string {
    return id === this.id ? MAIN : id;
  }

  #unfollow(writer: string): void {
    this.#rollouts.get(writer)?.stop();
    this.#rollouts.delete(writer);
  }

  #noteExchange({ event, prompt = '', last_assistant_message: reply = '' }: CodexHook): void {
    if (event === 'Stop') this.names.exchanged(this.#prompt, reply);
    if (event === 'Stop' || event === 'Interrupt' || event === 'UserPromptSubmit') this.#prompt = prompt;
  }
}
