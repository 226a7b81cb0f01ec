/** The board as its clients see it. Times are RFC 3339. */
import type { WireSession } from './snapshot.ts';

export const ROLES = ['planner', 'lead', 'coder', 'intern', 'reviewer'] as const;

export type Role = (typeof ROLES)[number];

/** In board order. Dispatching to a column gives the card to a seat of its role. */
export const COLUMNS = [
  { id: 'CREATED', label: 'New', role: null },
  { id: 'PLAN REVIEWED', label: 'Planned', role: 'planner' },
  { id: 'STAGING', label: 'Queued', role: null },
  { id: 'LEAD CODED', label: 'Lead', role: 'lead' },
  { id: 'CODER CODED', label: 'Coder', role: 'coder' },
  { id: 'INTERN CODED', label: 'Intern', role: 'intern' },
  { id: 'CODE REVIEWED', label: 'Reviewed', role: 'reviewer' },
  { id: 'COMPLETED', label: 'Completed', role: null },
] as const satisfies readonly { id: string; label: string; role: Role | null }[];

export type Column = (typeof COLUMNS)[number];
export type ColumnId = Column['id'];

/** Who holds a card, as the daemon sees it. */
export interface CardSeat {
  readonly address: string;
  readonly name: string;
  /** `unknown` while there is no daemon to ask. */
  readonly status: WireSession['status'] | 'gone';
  /** Only on unfinished work. `blocked`: the seat waits for a person, is at its limit or has failed. */
  readonly trouble?: 'blocked' | 'dead';
}

/** A card's worktree, as git sees it. */
export interface CardGit {
  readonly branch: string;
  readonly baseBranch: string;
  readonly path: string;
  /** Commits that the base lacks. Null, like `dirty`, until git has answered. */
  readonly ahead: number | null;
  readonly dirty: boolean | null;
  /** Why git could not answer, or that the folder has gone. */
  readonly problem?: string;
}

/** Every text in it was written by someone else: escape it for wherever you show it. */
export interface Plan {
  readonly planId: string;
  /** The same as `planId`. */
  readonly sessionId: string;
  /** The title. */
  readonly topic: string;
  /** Relative to the workspace's root. */
  readonly planFile: string;
  readonly kanbanColumn: ColumnId;
  readonly status: 'active' | 'completed' | 'archived';
  /** "1" to "10", or "Unknown". */
  readonly complexity: string;
  /** Separated by a comma and a space. */
  readonly tags: string;
  readonly project: string;
  readonly starred: boolean;
  readonly isFeature: boolean;
  /** The feature that it is a subtask of, or "". */
  readonly featureId: string;
  readonly worktreeId: string | null;
  readonly worktreeStatus: 'none' | WorktreeRow['status'];
  /** Null unless someone is working on it. */
  readonly dispatchedAt: string | null;
  readonly completedAt: string | null;
  readonly updatedAt: string;
  /** Absent where the complexity is unknown. */
  readonly recommendedRole?: Role;
  /** The plans that it depends on and that are not done yet. */
  readonly waitsFor?: readonly string[];
  /** What is wrong with its file. */
  readonly problem?: string;
  readonly seat?: CardSeat;
  readonly git?: CardGit;
}

export interface PlanDetail extends Plan {
  readonly workspaceRoot: string;
  readonly source: 'board' | 'archive';
  /** The file's text, or null if it cannot be read. */
  readonly content: string | null;
  readonly outcome: string | null;
  readonly note: string | null;
}

export interface WorktreeRow {
  readonly id: string;
  readonly root: string;
  readonly path: string;
  readonly branch: string;
  readonly base_branch: string;
  readonly subtask_plan_id: string | null;
  readonly feature_id: string | null;
  readonly tier: 'plan' | 'feature';
  /** Once it is cleaned up: `merged`, or `removed` if that was by force. */
  readonly status: 'active' | 'merged' | 'removed';
}

export interface Workspace {
  readonly root: string;
  readonly name: string;
  /** Why its plans cannot be read. */
  readonly problem?: string;
}

/** A live session or worker. */
export interface Terminal {
  readonly friendlyName: string;
  readonly address: string;
  readonly kind: 'session' | 'worker';
  readonly provider: string;
  readonly status: WireSession['status'];
  readonly cwd: string;
  readonly role: Role | null;
  /** The name of its lead. */
  readonly team: string | null;
  /** Whose cards it is given. */
  readonly workspaceRoot: string | null;
  /** The unfinished cards that it holds. */
  readonly planIds: readonly string[];
  /** How many prompts the board has sent it since the hub started. */
  readonly promptCount: number;
}

/** How a turn on a card ended. */
export interface Report {
  readonly at: string;
  readonly kind: 'finished' | 'blocked' | 'stalled';
  /** What the seat did, to follow its name. */
  readonly detail: string;
  readonly root: string;
  readonly planId: string;
  readonly topic: string;
  readonly seat: string;
  /** Where the card is now. Null if it was deleted or archived. */
  readonly kanbanColumn: ColumnId | null;
}

export type BoardView = readonly Plan[];
