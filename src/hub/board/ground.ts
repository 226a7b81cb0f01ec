import type { BoardSettings } from '../../protocol/board-settings.ts';
import type { Store } from '../store.ts';
import type { PlanTable } from './plan-table.ts';
import type { Workspaces } from './workspaces.ts';

/** What every part of the board stands on. */
export interface Ground {
  readonly store: Store;
  readonly plans: PlanTable;
  readonly workspaces: Workspaces;
  readonly settings: BoardSettings;
  /** Tells whatever shows the board to read it again. A write to `plans` does so itself. */
  changed(): void;
}
