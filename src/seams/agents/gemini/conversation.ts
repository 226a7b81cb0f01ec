/** One conversation's hooks and transcripts, as evidence. It does no I/O. */
import { finished, isFinished, running } from '../../../core/children.ts';
import type { Evidence } from '../../../core/evidence.ts';
import { HOOK, type Lifecycle, MAIN, type Session } from '../../../core/session.ts';
import { inputHash } from '../input-hash.ts';
import { troubleSeen } from '../trouble-evidence.ts';
import type { HookPayload } from './hooks.ts';
import { Ledger } from './ledger.ts';
import type { Entry, LoggedCall } from './transcript.ts';

const TRANSCRIPT = 'gemini_transcript';
/** The tool that a child agent ends with. It runs nothing, and its result is never recorded. */
const COMPLETE_TASK = 'complete_task';

export class Conversation {
  readonly ledger: Ledger;
  /** Until a hook comes, the transcript has to tell when turns start and end too. */
  hasHooks = false;
  /** The children that have not ended. */
  readonly children: Set<string>;
  readonly #startedAt: number;

  constructor({ prompts, children, startedAt }: Pick<Session, 'prompts' | 'children' | 'startedAt'>) {
    this.ledger = new Ledger(prompts);
    this.children = new Set(children.filter((child) => !isFinished(child)).map(({ id }) => id));
    this.#startedAt = startedAt;
  }

  hook(event: string, payload: HookPayload, at: number): Evidence[] {
    this.hasHooks = true;
    switch (event) {
      case 'SessionStart':
      case 'AfterAgent':
        return this.#endTurn(HOOK, at);
      case 'BeforeAgent':
        return [...this.#endTurn(HOOK, at), { type: 'turn_changed', turn: { running: true, source: HOOK, at } }];
      case 'Notification':
        if (payload.notification_type && payload.notification_type !== 'ToolPermission') return [];
        return this.ledger.dialogOpened(payload.details ?? {}, at);
      case 'AfterTool':
        // It fires for a cancelled call too, after the turn has ended, so it never starts one.
        return this.ledger.toolEnded(payload.tool_name, inputHash(payload.tool_input), at);
      default:
        return [];
    }
  }

  mainEntry(entry: Entry): Evidence[] {
    if (entry.kind === 'header') return [];
    if (entry.kind === 'named') return [{ type: 'named', name: entry.name }];
    const usage: Evidence[] = entry.kind === 'reply' ? [{ type: 'usage_seen', usage: entry.usage }] : [];
    // A resumed conversation's past says nothing of this process.
    if (entry.at < this.#startedAt) return usage;
    switch (entry.kind) {
      case 'prompt':
        return this.hasHooks ? [] : [...this.#endTurn(TRANSCRIPT, entry.at), this.#turnRuns(entry.at)];
      case 'reply':
        return [...usage, ...entry.calls.flatMap((call) => this.#mainCall(call))];
      case 'stop':
        return [
          ...this.#endTurn(TRANSCRIPT, entry.at),
          ...(entry.trouble ? [troubleSeen(entry.trouble, TRANSCRIPT)] : []),
        ];
    }
  }

  /** The last reply has turned out to call no tool. */
  replyStood(at: number): Evidence[] {
    return this.hasHooks || at < this.#startedAt ? [] : this.#endTurn(TRANSCRIPT, at);
  }

  childEntry(id: string, entry: Entry): Evidence[] {
    if (entry.kind === 'prompt') {
      const runners = this.ledger.callsOf(MAIN).filter(({ role }) => role);
      const runner = runners.length === 1 ? runners[0] : runners.find(({ taskHash }) => taskHash === entry.taskHash);
      this.children.add(id);
      return [{ type: 'child_seen', child: { id, role: runner?.role }, state: running(entry.at) }];
    }
    if (entry.kind !== 'reply') return [];
    if (entry.calls.some(({ tool }) => tool === COMPLETE_TASK)) return this.#endChild(id, 'completed', entry.at);
    this.children.add(id);
    return [
      { type: 'child_seen', child: { id }, state: running(entry.at) },
      ...entry.calls.flatMap((call) => this.ledger.logged(id, call)),
    ];
  }

  #mainCall(call: LoggedCall): Evidence[] {
    const { outcome, childId, at } = call;
    if (!outcome) return [this.#turnRuns(at), ...this.ledger.logged(MAIN, call)];
    return [...this.ledger.logged(MAIN, call), ...(childId ? this.#endChild(childId, outcome, at) : [])];
  }

  #turnRuns(at: number): Evidence {
    return { type: 'turn_changed', turn: { running: true, source: TRANSCRIPT, at, blind: !this.hasHooks } };
  }

  #endChild(id: string, lifecycle: Lifecycle, at: number): Evidence[] {
    if (!this.children.delete(id)) return [];
    return [...this.ledger.stopped(at, id), { type: 'child_seen', child: { id }, state: finished(lifecycle, at) }];
  }

  #endTurn(source: string, at: number): Evidence[] {
    return [
      ...[...this.children].flatMap((id) => this.#endChild(id, 'interrupted', at)),
      ...this.ledger.stopped(at),
      { type: 'turn_changed', turn: { running: false, source, at } },
    ];
  }
}
