import type { Board } from '../board/service.ts';
import type { Cards } from '../cards/cards.ts';
import type { HubContext } from '../context.ts';
import type { Peers } from '../peers/service.ts';
import type { Workers } from '../workers/service.ts';
import type { Runs } from './runs.ts';

/** What the presses on runs are built from. */
export interface RunParts {
  readonly hub: HubContext;
  readonly board: Board;
  readonly workers: Workers;
  readonly peers: Peers;
  readonly cards: Cards;
  readonly runs: Runs;
}
