/** A run's life, from its worktree to its merge. Each step takes the run's turn, and asks git rather than the agent. */
import { randomBytes } from 'node:crypto';
import type { Run, RunState } from '../../protocol/cards.ts';
import { messageOf } from '../../protocol/errors.ts';
import { wireTime } from '../../protocol/snapshot.ts';
import type { Board, PlanWorktree } from '../board/service.ts';
import { PERSON } from '../caller.ts';
import type { HubContext } from '../context.ts';
import { HubError } from '../errors.ts';
import { gitOrNothing } from '../git/run.ts';
import { Signal } from '../signal.ts';
import type { Store } from '../store.ts';
import { Turns } from '../turns.ts';
import type { Ticket, Worker, Workers } from '../workers/service.ts';
import { briefFor, followUp } from './brief.ts';
import { merge } from './merge.ts';
import { checkState, LIVE, nameOf, OVER, RESTING, type RunRecord, RunTable } from './run-table.ts';
import { checkApprovable, verdictOn } from './verdict.ts';

export type RunOrder = Pick<
  RunRecord,
  'workspaceRoot' | 'planId' | 'title' | 'provider' | 'model' | 'instructions' | 'base' | 'startedBy' | 'proposer'
>;

export interface RunChange {
  readonly run: RunRecord;
  /** Absent on a new run. */
  readonly was?: RunState;
}

/** The states that a person may end a run from. */
export const UNDECIDED: readonly RunState[] = [...RESTING, 'approved'];
export const RETRIABLE: readonly RunState[] = [...UNDECIDED, 'rejected'];

export class Runs {
  readonly changed = new Signal<RunChange>();
  readonly table: RunTable;
  readonly #store: Store;
  readonly #board: Board;
  readonly #workers: Workers;
  readonly #turns = new Turns();

  constructor(hub: HubContext, board: Board, workers: Workers) {
    this.table = new RunTable(hub.store);
    this.#store = hub.store;
    this.#board = board;
    this.#workers = workers;
    // The next hub says what became of it.
    workers.settled.on((ticket) => hub.stopping.aborted || this.#turnEnded(ticket));
  }

  /** No worker outlives its hub, and none is started again unasked. */
  recover(): void {
    for (const run of this.table.open().filter(({ state }) => LIVE.includes(state))) {
      this.#set(run, { state: 'interrupted', cause: 'the hub stopped while it ran' });
    }
  }

  worktreeOf({ workspaceRoot, worktreeId }: RunRecord): PlanWorktree | undefined {
    return this.#board.worktrees(workspaceRoot).find(({ id }) => id === worktreeId);
  }

  existingWorktree(run: RunRecord): PlanWorktree {
    const worktree = this.worktreeOf(run);
    if (!worktree) throw new HubError('CONFLICT', `${nameOf(run)} has no worktree`);
    return worktree;
  }

  view(run: RunRecord): Run {
    const {
      proposer,
      instructions,
      worktreeId,
      ticket,
      turn,
      gatedCommit,
      reviewedFrom,
      isDismissed,
      autopilotPressed,
      ...rest
    } = run;
    const worktree = this.worktreeOf(run);
    return { ...rest, worktree: worktree?.path, branch: worktree?.branch };
  }

  checkFree(planId: string, except?: string): void {
    const other = this.table.open().find((run) => run.planId === planId && run.id !== except);
    if (other) throw new HubError('CONFLICT', `${nameOf(other)} has this plan; continue, retry or reject that run`);
  }

  /** A run that cannot start is kept as `failed`, so that it can be continued. */
  launch(order: RunOrder): Promise<RunRecord> {
    this.checkFree(order.planId);
    const fresh = { id: randomBytes(3).toString('hex'), state: 'starting', turn: 0 } as const;
    const run = this.table.save({ ...fresh, ...order, createdAt: wireTime(Date.now()) });
    this.changed.emit({ run });
    return this.#step(run.id, ['starting'], () => this.#work(run));
  }

  /** In the same worktree, and in the same conversation if its worker is still there. */
  resume(id: string, from: readonly RunState[], { note, provider }: { note?: string; provider?: string }) {
    return this.#step(id, from, async (run) => {
      if (!provider || provider === run.provider) return this.#work(run, note);
      await this.#endWorker(run);
      return this.#work({ ...run, provider, model: undefined }, note);
    });
  }

  stop(id: string): Promise<RunRecord> {
    return this.#step(id, LIVE, async (run) => {
      await this.#endWorker(run);
      return this.#set(run, { state: 'stopped' });
    });
  }

  approve(id: string, commit: string): Promise<RunRecord> {
    return this.#step(id, RESTING, async (run) => {
      await checkApprovable(run, this.existingWorktree(run), commit);
      const reviewedFrom = await gitOrNothing(run.workspaceRoot, 'merge-base', commit, `refs/heads/${run.base}`);
      await this.#endWorker(run);
      return this.#set(run, { state: 'approved', gatedCommit: commit, approvedCommit: commit, reviewedFrom });
    });
  }

  close(id: string, state: 'rejected' | 'retried'): Promise<RunRecord> {
    return this.#step(id, state === 'retried' ? RETRIABLE : UNDECIDED, async (run) => {
      await this.#endWorker(run);
      return this.#set(run, { state });
    });
  }

  sync(id: string, commit: string): Promise<RunRecord> {
    return this.#step(id, ['approved'], async (before) => {
      const run = checkState(await this.#judge(before), ['approved', 'merged']);
      if (run.approvedCommit !== commit) throw new HubError('CONFLICT', `${commit} is not what was approved`);
      if (run.state === 'merged') return run;
      const worktree = this.existingWorktree(run);
      const trailers = `Switchboard-Stage: merged\nSwitchboard-Plan: ${run.planId}`;
      await merge(worktree, commit, `Merge ${worktree.branch}: ${run.title}\n\n${trailers}`).catch((error) => {
        this.#set(run, { state: 'approved', cause: `the last sync failed: ${messageOf(error)}` });
        throw error;
      });
      return this.#set(run, { state: 'merged' });
    });
  }

  /** An undecided run ends with its worktree. Does nothing if that has gone already. */
  removeWorktree(id: string, { force = false } = {}): Promise<RunRecord> {
    return this.#step(id, [...UNDECIDED, ...OVER], async (run) => {
      const worktree = this.worktreeOf(run);
      if (!worktree) return run;
      await this.#endWorker(run);
      await this.#board.removeWorktree(worktree.id, { force });
      return OVER.includes(run.state) ? this.#set(run, run) : this.#judge(run);
    });
  }

  /** Catches up with what was done to its worktree by hand. */
  refresh(id: string): Promise<RunRecord> {
    return this.#turns.take(id, () => {
      const run = this.table.get(id);
      return [...LIVE, ...OVER].includes(run.state) ? run : this.#judge(run);
    });
  }

  /** For fields that are not part of its state. */
  mark(id: string, fields: Pick<RunRecord, 'isDismissed' | 'autopilotPressed'>): void {
    this.table.save({ ...this.table.get(id), ...fields });
  }

  #step(id: string, from: readonly RunState[], work: (run: RunRecord) => Promise<RunRecord>): Promise<RunRecord> {
    return this.#turns.take(id, () => work(checkState(this.table.get(id), from)));
  }

  /** Its worker has the hub's environment, so that a run is the same wherever it was pressed. */
  async #work(before: RunRecord, note?: string): Promise<RunRecord> {
    const { planId, provider, model, title, base } = before;
    let run = this.#set(before, {
      provider,
      model,
      state: 'starting',
      turn: before.turn + 1,
      approvedCommit: undefined,
    });
    try {
      const worktree = run.worktreeId ? this.existingWorktree(run) : await this.#board.addWorktree(planId, base);
      run = this.table.save({ ...run, worktreeId: worktree.id });
      const known = this.#workerOf(run);
      const order = { provider, model, cwd: worktree.path, name: title };
      const { address } = known ?? (await this.#workers.start(order, PERSON));
      run = { ...run, worker: address };
      const ticket = await this.#board.dispatch({ planId, address, ...briefFor(before, note) }, (prompt) =>
        this.#workers.ask(address, known ? followUp(before, note) : prompt, PERSON),
      );
      return this.#set(run, { state: 'working', worker: address, ticket: ticket.id });
    } catch (error) {
      await this.#endWorker(run);
      return this.#set(run, { state: 'failed', cause: messageOf(error) });
    }
  }

  async #turnEnded({ id, state, error, worker: address }: Ticket): Promise<void> {
    // A turn can be over before its ticket is stored with the run.
    const candidates = this.table.open().filter((run) => run.ticket === id || run.state === 'starting');
    const worker = this.#workerOf({ worker: address });
    const end = async (run: RunRecord) => {
      if (run.ticket !== id || run.state !== 'working') return;
      if (state === 'done') await this.#judge(run);
      else if (worker?.status === 'limited') this.#set(run, { state: 'limited', resetsAt: worker.resetsAt });
      else this.#set(run, { state: state === 'aborted' ? 'stopped' : 'failed', cause: error });
    };
    await Promise.all(candidates.map((run) => this.#turns.take(run.id, () => end(this.table.get(run.id)))));
  }

  async #judge(run: RunRecord): Promise<RunRecord> {
    const verdict = await verdictOn(run, this.worktreeOf(run));
    if (verdict && OVER.includes(verdict.state)) await this.#endWorker(run);
    return verdict ? this.#set(run, verdict) : run;
  }

  #workerOf({ worker }: Pick<RunRecord, 'worker'>): Worker | undefined {
    return this.#workers.list().find(({ address }) => address === worker);
  }

  async #endWorker(run: RunRecord): Promise<void> {
    const worker = this.#workerOf(run);
    if (worker) await this.#workers.stop(worker.address);
  }

  /** One transaction with what the listeners store: its place on the board, and word to its proposer. */
  #set({ id }: RunRecord, fields: Partial<RunRecord> & { state: RunState }): RunRecord {
    return this.#store.transaction(() => {
      const before = this.table.get(id);
      const run = this.table.save({
        ...before,
        cause: undefined,
        resetsAt: undefined,
        ...fields,
        isDismissed: undefined,
      });
      this.changed.emit({ run, was: before.state });
      return run;
    });
  }
}
