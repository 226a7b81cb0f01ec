/** Plans' worktrees. A feature has one, which its subtasks share. */
import type { CardGit, WorktreeRow } from '../../protocol/board.ts';
import { HubError } from '../errors.ts';
import { addWorktree, removeWorktree, type WorktreeTruth } from '../git/worktree.ts';
import { Turns } from '../turns.ts';
import type { Ground } from './ground.ts';
import { newId, type PlanRow } from './plan-table.ts';
import { isAtWork, type Seat, type Seats } from './seats.ts';
import type { PlanWorktree } from './service.ts';
import { isInside } from './workspaces.ts';
import { WorktreeWatch } from './worktree-watch.ts';

export interface StoredWorktree extends PlanWorktree {
  readonly tier: WorktreeRow['tier'];
}

export function worktreeRowOf({
  id,
  root,
  path,
  branch,
  baseBranch,
  planId,
  tier,
  status,
}: StoredWorktree): WorktreeRow {
  const [subtask_plan_id, feature_id] = tier === 'feature' ? [null, planId] : [planId, null];
  return { id, root, path, branch, base_branch: baseBranch, subtask_plan_id, feature_id, tier, status };
}

export class Worktrees {
  readonly #ground: Ground;
  readonly #seats: Seats;
  readonly #watches = new Map<string, WorktreeWatch>();
  readonly #plans = new Turns();

  constructor(ground: Ground, seats: Seats) {
    this.#ground = ground;
    this.#seats = seats;
  }

  /** Removed ones too, oldest first. */
  all(root: string): StoredWorktree[] {
    return this.#ground.store.all('SELECT * FROM board_worktrees WHERE root = ? ORDER BY rowid', root);
  }

  get(id: string): StoredWorktree {
    const worktree = this.#ground.store.get<StoredWorktree>('SELECT * FROM board_worktrees WHERE id = ?', id);
    if (!worktree) throw new HubError('NOT_FOUND', `there is no worktree ${id}`);
    return worktree;
  }

  /** Where a plan's work is done, if not in the main checkout. */
  activeFor({ worktreeId, featureId }: PlanRow): StoredWorktree | undefined {
    const ids = [worktreeId, featureId && this.#ground.plans.find(featureId)?.worktreeId];
    return ids.flatMap((id) => (id ? this.get(id) : [])).find(({ status }) => status === 'active');
  }

  /** `name` is for the branch, in place of the title. */
  ensure(row: PlanRow, name?: string): Promise<StoredWorktree> {
    const { plans } = this.#ground;
    const ownerId = row.featureId ?? row.planId;
    return this.#plans.take(ownerId, () => {
      const owner = plans.get(ownerId);
      return this.activeFor(plans.get(row.planId)) ?? this.add({ ...owner, topic: name ?? owner.topic });
    });
  }

  /** A new one, which its card shows from now on. */
  async add({ planId, root, topic, isFeature }: PlanRow, base?: string): Promise<StoredWorktree> {
    const { store, plans } = this.#ground;
    const { path, branch, baseBranch } = await addWorktree(root, topic, base);
    const id = newId();
    store.transaction(() => {
      const values = [id, root, path, branch, baseBranch, planId, isFeature ? 'feature' : 'plan', 'active'];
      store.run('INSERT INTO board_worktrees VALUES (?, ?, ?, ?, ?, ?, ?, ?)', ...values);
      plans.update(planId, { worktreeId: id });
    });
    await this.truth(id);
    return this.get(id);
  }

  truth(id: string): Promise<WorktreeTruth> {
    return this.#watchOf(this.#active(id)).look();
  }

  /** What is known without waiting for git. */
  gitOf(worktree: StoredWorktree): CardGit {
    const watch = this.#watchOf(worktree);
    watch.recheckIfOld();
    const { branch, baseBranch, path } = worktree;
    const { truth, problem } = watch;
    return {
      branch,
      baseBranch,
      path,
      ahead: truth?.ahead ?? null,
      dirty: truth ? truth.dirty.length > 0 : null,
      problem,
    };
  }

  /** A failure shows as the `problem`. */
  async freshGitOf(worktree: StoredWorktree): Promise<CardGit> {
    await this.truth(worktree.id).catch(() => {});
    return this.gitOf(worktree);
  }

  /** With `sparesHeld`, a seat that rests on an unfinished card there counts as at work too. Returns where ignored files were kept. */
  remove(id: string, { force = false, sparesHeld = false } = {}): Promise<string | undefined> {
    return this.#plans.take(this.get(id).planId, async () => {
      const worktree = this.#active(id);
      const user = this.#userOf(worktree, sparesHeld);
      if (user) throw new HubError('CONFLICT', `${user} is at work in ${worktree.branch}; nothing was removed`);
      const kept = await removeWorktree(worktree, { force });
      this.#ground.store.run('UPDATE board_worktrees SET status = ? WHERE id = ?', force ? 'removed' : 'merged', id);
      this.#watches.get(id)?.stop();
      this.#watches.delete(id);
      this.#ground.changed();
      return kept;
    });
  }

  /** Each starts again when it is next asked for. */
  forgetWatches(): void {
    for (const watch of this.#watches.values()) watch.stop();
    this.#watches.clear();
  }

  /** A session that holds its card may have been started anywhere. */
  #userOf({ id, root, path }: StoredWorktree, sparesHeld: boolean): string | undefined {
    const holders = this.#ground.plans
      .all(root)
      .filter((row) => row.dispatchedAt && this.activeFor(row)?.id === id)
      .map(({ seatAddress }) => seatAddress);
    const isUser = ({ address, cwd, status }: Seat) =>
      holders.includes(address) ? sparesHeld || isAtWork(status) : isAtWork(status) && isInside(cwd, path);
    return this.#seats.reachable().find(isUser)?.name;
  }

  #active(id: string): StoredWorktree {
    const worktree = this.get(id);
    if (worktree.status !== 'active') throw new HubError('CONFLICT', `${worktree.branch} has been removed already`);
    return worktree;
  }

  #watchOf(worktree: StoredWorktree): WorktreeWatch {
    const watch = this.#watches.get(worktree.id) ?? new WorktreeWatch(worktree, this.#ground.changed);
    this.#watches.set(worktree.id, watch);
    return watch;
  }
}
