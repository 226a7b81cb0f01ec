/** Turns the shared server's view of one conversation into evidence, saying each thing once. */
import { finished, isFinished, running } from '../../../core/children.ts';
import type { Evidence } from '../../../core/evidence.ts';
import { type Child, type ChildState, MAIN, type Report, type Session } from '../../../core/session.ts';
import { isWait, type LiveThread, SERVER, type ThreadState } from './threads.ts';
import type { Tui } from './tui.ts';

/** Long enough for the server to restart. */
const LOST_LINK_GRACE_MS = 10_000;

/** Dates a state that was found and not seen to begin, so that it neither restarts a clock nor lifts a limit. */
function foundSince({ decision, limit, failure }: Session, state: ThreadState): number {
  const { status, since } = decision;
  if (status === 'limited' || status === 'error') return (status === 'limited' ? limit : failure)?.at ?? since;
  if (status === 'permission') return isWait(state) ? since : Date.now();
  const agrees = status === 'working' ? state === 'working' : state === 'idle';
  return agrees && status !== 'unknown' ? since : Date.now();
}

function childState({ state, changedAt }: LiveThread, known: Child | undefined): ChildState | undefined {
  const at = Math.max(changedAt ?? Date.now(), known?.at ?? 0);
  if (state === 'failed') return { lifecycle: 'errored', runtime: 'system_error', at };
  if (state !== 'idle') return { ...running(at), attention: isWait(state) ? state : undefined };
  if (known && isFinished(known)) return undefined;
  // A new child is idle for a moment before its first turn.
  const isNew = changedAt !== undefined && known?.lifecycle === 'unknown';
  return isNew ? { lifecycle: 'pending', runtime: 'idle', at } : finished('completed', at);
}

export class ServerReports {
  readonly #tui: Tui;
  readonly #told = new Map<string, ThreadState>();
  #root: LiveThread | undefined;

  constructor(tui: Tui) {
    this.#tui = tui;
  }

  update(root: LiveThread, children: readonly LiveThread[]): void {
    const { session } = this.#tui;
    const batch: Evidence[] = this.#root ? [] : [{ type: 'children_expire', at: undefined }];
    if (root.model !== this.#root?.model) batch.push({ type: 'usage_seen', usage: { model: root.model } });
    this.#root = root;
    for (const child of children.filter((thread) => this.#isNews(thread))) {
      const state = childState(
        child,
        session.current().children.find(({ id }) => id === child.id),
      );
      batch.push({ type: 'child_seen', child: { id: child.id }, state }, ...this.#answered(child.id, child));
    }
    if (this.#isNews(root)) batch.push(...this.#report(root));
    if (batch.length > 0) session.tell(...batch);
  }

  /** The last report stands a little longer. What the rollout said of the turn may have died with the server. */
  lose(): void {
    const { session } = this.#tui;
    const { report, prompts } = session.current();
    const freshUntil = Date.now() + LOST_LINK_GRACE_MS;
    const questions = prompts.filter(({ sticky }) => sticky).map((prompt) => this.#tui.waiting(prompt));
    const lastWord: Evidence[] = report ? [{ type: 'reported', report: { ...report, freshUntil } }] : [];
    session.tell({ type: 'turn_withdrawn' }, ...questions, ...lastWord, { type: 'children_expire', at: freshUntil });
  }

  #isNews({ id, state }: LiveThread): boolean {
    const isNews = this.#told.get(id) !== state;
    this.#told.set(id, state);
    return isNews;
  }

  #report(root: LiveThread): Evidence[] {
    const { state, changedAt } = root;
    // It says so just before the rollout says why, and until just after the rollout begins the next turn.
    if (state === 'failed') return [{ type: 'report_withdrawn' }, ...this.#answered(MAIN, root)];
    const at = changedAt ?? foundSince(this.#tui.session.current(), state);
    const report: Report = { source: SERVER, at, activity: state };
    return [{ type: 'reported', report }, ...this.#answered(MAIN, root)];
  }

  /** Closes the prompts of a thread that no longer waits, or they would describe its next wait. */
  #answered(writer: string, { state, changedAt: at = Date.now() }: LiveThread): Evidence[] {
    const { prompts } = this.#tui.session.current();
    const open = isWait(state) ? [] : prompts.filter((prompt) => prompt.writer === writer && prompt.since <= at);
    return open.map((call) => ({ type: 'call_permitted', call, at }));
  }
}
