/** Everything that the views draw from. They are pure functions of it. */
import type { Description } from '../../core/label.ts';
import type { WireSession } from '../../protocol/snapshot.ts';

export interface Row extends Description {
  readonly session: WireSession;
  readonly status: WireSession['status'];
}

export interface Scene {
  /** False while the daemon is away, when there are no rows either. */
  readonly connected: boolean;
  readonly rows: readonly Row[];
  /** The start of the current minute, so that all clocks move together and only then. */
  readonly now: number;
  readonly home: string;
  /** The room that a row of chips has. */
  readonly widthPx: number;
}

/** One line of a custom module's JSON. */
export interface ModuleOutput {
  /** First on the line, where the click commands in waybar/ look for it. */
  readonly selector?: string;
  readonly text: string;
  readonly tooltip?: string;
  readonly class: readonly string[];
  readonly alt?: string;
}

export const EMPTY: ModuleOutput = { text: '', class: ['empty'] };
