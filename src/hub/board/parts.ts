import type { Clearing } from './clearing.ts';
import type { Dispatcher } from './dispatcher.ts';
import type { Ground } from './ground.ts';
import type { MissionControl } from './mission-control.ts';
import type { Reports } from './reports.ts';
import type { Seats } from './seats.ts';
import type { View } from './view.ts';
import type { Worktrees } from './worktrees.ts';

/** What the board's actions are given. */
export interface BoardParts extends Ground {
  readonly seats: Seats;
  readonly worktrees: Worktrees;
  readonly view: View;
  readonly dispatcher: Dispatcher;
  readonly clearing: Clearing;
  readonly reports: Reports;
  readonly missions: MissionControl;
}
