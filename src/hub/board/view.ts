/** A card as clients see it: the board's row, with what git and the daemon say. */
import type { CardSeat, Plan, PlanDetail } from '../../protocol/board.ts';
import { attempt } from '../../seams/process/files.ts';
import { type Caller, PERSON } from '../caller.ts';
import { isGranted } from '../grants.ts';
import { roleFor } from './columns.ts';
import { waitsOf } from './dependencies.ts';
import type { Ground } from './ground.ts';
import { PLANS_FOLDER, readPlanText } from './plan-folder.ts';
import type { PlanRow } from './plan-table.ts';
import { isBlocked, type Seats } from './seats.ts';
import type { Worktrees } from './worktrees.ts';

export class View {
  readonly #ground: Ground;
  readonly #seats: Seats;
  readonly #worktrees: Worktrees;

  constructor(ground: Ground, seats: Seats, worktrees: Worktrees) {
    this.#ground = ground;
    this.#seats = seats;
    this.#worktrees = worktrees;
  }

  /** Waits for nothing: what git says comes from memory. */
  plans(root: string, rows: readonly PlanRow[], caller = PERSON): Plan[] {
    const { plans, settings, workspaces } = this.#ground;
    const unreadable = workspaces.problemOf(root);
    const isArchived = plans.archiveTest();
    const waits = waitsOf(this.#ground, root);
    const worktrees = this.#worktrees.all(root);
    const byId = new Map(worktrees.map((worktree) => [worktree.id, worktree]));
    const byPlan = new Map(worktrees.map((worktree) => [worktree.planId, worktree]));
    const statusAt = this.#seats.statuses();
    const seatOf = ({ seatAddress: address, seatName, seatProvider, dispatchedAt }: PlanRow): CardSeat | undefined => {
      if (!address || !isGranted(caller, seatProvider ?? '')) return undefined;
      const status = statusAt(address);
      const trouble = status === 'gone' ? 'dead' : isBlocked(status) ? 'blocked' : undefined;
      return { address, name: seatName ?? address, status, trouble: dispatchedAt ? trouble : undefined };
    };
    return rows.map((row) => {
      const own = byId.get(row.worktreeId ?? '');
      const worktree = own?.status === 'active' ? own : (byPlan.get(row.featureId ?? '') ?? own);
      return {
        planId: row.planId,
        sessionId: row.planId,
        topic: row.topic,
        planFile: `${PLANS_FOLDER}/${row.file}`,
        kanbanColumn: row.kanbanColumn,
        status: isArchived(row) ? 'archived' : row.closedAt ? 'completed' : 'active',
        complexity: row.complexity,
        tags: row.tags,
        project: row.project,
        starred: row.starred === 1,
        isFeature: row.isFeature === 1,
        featureId: row.featureId ?? '',
        worktreeId: worktree?.id ?? null,
        worktreeStatus: worktree?.status ?? 'none',
        dispatchedAt: row.dispatchedAt,
        completedAt: row.completedAt,
        updatedAt: row.updatedAt,
        recommendedRole: row.complexity === 'Unknown' ? undefined : roleFor(row.complexity, settings),
        waitsFor: waits.get(row.planId),
        problem: unreadable ?? (row.missingSince ? 'its file has gone' : (row.problem ?? undefined)),
        seat: seatOf(row),
        git: worktree?.status === 'active' ? this.#worktrees.gitOf(worktree) : undefined,
      };
    });
  }

  plan(row: PlanRow, caller?: Caller): Plan {
    return this.plans(row.root, [row], caller)[0] as Plan;
  }

  detail(row: PlanRow, caller?: Caller): PlanDetail {
    const { root, file, missingSince, outcome, note } = row;
    const plan = this.plan(row, caller);
    const content = missingSince ? null : (attempt(() => readPlanText(root, file)) ?? null);
    return {
      ...plan,
      workspaceRoot: root,
      source: plan.status === 'archived' ? 'archive' : 'board',
      content,
      outcome,
      note,
    };
  }
}
