/** What the rest of the hub may ask of the board. Whatever names a plan or a root throws if there is no such thing. */
import type { ColumnId, Plan, PlanDetail, Role, Workspace, WorktreeRow } from '../../protocol/board.ts';
import type { Caller } from '../caller.ts';
import type { Worktree, WorktreeTruth } from '../git/worktree.ts';
import type { Signal } from '../signal.ts';

/** A plan's worktree, in the form that src/hub/git takes. */
export interface PlanWorktree extends Worktree {
  readonly id: string;
  /** The plan or feature that it was made for. */
  readonly planId: string;
  readonly status: WorktreeRow['status'];
}

export interface Assignment {
  readonly planId: string;
  /** A live session or worker. */
  readonly address: string;
  /** By default, the coding column that its complexity picks. */
  readonly column?: ColumnId;
  /** Added to the prompt, such as a reviewer's reasons for sending the work back. */
  readonly note?: string;
  /** How to end, in place of posting that it is finished. */
  readonly closing?: string;
}

export interface Board {
  /** Someone posted that a plan is finished. Once for each dispatch. */
  readonly completed: Signal<PlanDetail>;
  workspaces(): Workspace[];
  /** The registered root that is meant: the one given, else the one that the caller works in, else the first. */
  rootOf(workspaceRoot: string | undefined, caller: Caller): string;
  plans(root: string): readonly Plan[];
  /** By id, on the board or in the archive. */
  plan(planId: string): PlanDetail;
  /** A feature takes its subtasks along. Does nothing if it is there already. */
  move(planId: string, column: ColumnId): void;
  /** The role that its complexity picks. */
  roleFor(planId: string): Role;
  /** Moves the card, records who holds it, and gives the prompt to `deliver`. If that throws, the card is as it was. */
  dispatch<Result>(assignment: Assignment, deliver: (prompt: string) => Result | Promise<Result>): Promise<Result>;
  /** Marks it finished, unless it is already. */
  complete(planId: string, report?: { outcome?: string; note?: string }): void;
  /** Takes the card from its seat, and leaves it in its column. */
  release(planId: string): void;
  /** A new worktree for this plan alone, from that branch. */
  addWorktree(planId: string, base: string): Promise<PlanWorktree>;
  /** Those that have not been removed. */
  worktrees(root: string): PlanWorktree[];
  /** Asks git now, and updates the card. */
  truth(worktreeId: string): Promise<WorktreeTruth>;
  /** Refuses to lose anything unless forced, and always while an agent is at work in it. */
  removeWorktree(worktreeId: string, options?: { force?: boolean }): Promise<void>;
}
