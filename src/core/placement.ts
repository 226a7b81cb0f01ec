/** Where a session is on the screen. */

export interface WindowPlace {
  /** Opaque, and the window manager's own. */
  readonly address: string;
  readonly workspace: string;
  /** 0 if unknown. */
  readonly workspaceId: number;
}

/** What a terminal has read off an agent's screen. */
export interface ScreenReading {
  readonly source: string;
  /** The agent that the terminal took it for. */
  readonly agent: string;
  readonly activity: 'working' | 'blocked' | 'idle';
  /** When it began to say this. */
  readonly at: number;
}

/** How long a reading stands once its terminal has fallen silent. */
export const SCREEN_TRUST_MS = 10_000;

/** What a terminal knows of a pane, beyond where it is. */
export interface PaneDetails {
  /** Blocks for the session's row, by key. */
  readonly wire?: Readonly<Record<string, object>>;
  readonly reading?: ScreenReading;
}

export interface Placement extends PaneDetails {
  /** The window that a jump would raise. */
  readonly window?: WindowPlace;
  /** Its pane is the active one, all the way out to the focused window. */
  readonly focused: boolean;
  readonly navigable: boolean;
}

export const NOWHERE: Placement = { focused: false, navigable: false };
