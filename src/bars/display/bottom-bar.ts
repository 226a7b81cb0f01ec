import type { ProcessId } from './process-id.ts';

/** The window that holds the chips. Each profile shows and hides it in its own way. */
export interface BottomBar {
  /** True until it is known to be off the screen. */
  readonly isShowing: boolean;
  /** Takes one step towards the wish, and tells its listener when another may be due. */
  steer(isWanted: boolean, readyBar: ProcessId | undefined): void;
}
