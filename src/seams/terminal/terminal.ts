/** What a terminal's module provides, and what the locator gives it. */
import type { PaneDetails } from '../../core/placement.ts';
import type { Window } from '../wm/tracker.ts';

/** A process, and the terminal device that it draws on. */
export interface Seat {
  readonly pid: number;
  readonly tty: string;
  /** For a pane that a terminal has itself named. `pid` is then that terminal, and `tty` only a label. */
  readonly namedPane?: number;
}

/** The process at the master side of a pty. */
export interface Owner {
  readonly pid: number;
  readonly startTicks: string;
  readonly program: string;
}

export type End =
  | { readonly type: 'window'; readonly window: Window }
  /** Someone may be looking, where no window can be raised: over SSH, on a console, or with no window manager. */
  | { readonly type: 'elsewhere'; readonly reason: string }
  /** Nobody can be looking. */
  | { readonly type: 'detached'; readonly reason: string }
  /** It is ambiguous, or the terminal does not answer. */
  | { readonly type: 'unknown'; readonly reason: string }
  /** The terminal has yet to be read. */
  | { readonly type: 'pending' };

export type Destination = End | { readonly type: 'seat'; readonly seat: Seat };

/** One place where a pane is drawn, or can be: a window, or a multiplexer's client. */
export interface Outlet {
  readonly to: Destination;
  /** The pane is the active one there. */
  readonly showing: boolean;
  /** The client is busy with something unrelated, such as another tmux session, and a jump would take it away. */
  readonly isBorrowed?: boolean;
  /** When someone last typed there. */
  readonly usedAt?: number;
  /** Makes the pane the active one. Once it resolves, `paneOf` says so. */
  select?(): Promise<void>;
}

export interface Pane {
  readonly outlets: readonly Outlet[];
  readonly details?: PaneDetails;
}

/** A program that a terminal has itself recognised as an agent. */
export interface Occupant {
  readonly pid: number;
  readonly agent: string;
}

export interface Reading {
  /** Those that the terminal is asked about. */
  readonly seats: readonly Seat[];
  /** Someone is waiting to jump there, so what failed for it before is worth another try. */
  readonly jumpTo?: Seat;
}

/** One running terminal program. */
export interface Terminal {
  /** A read takes about a millisecond and starts no subprocess, so one precedes every jump. */
  readonly readsCheaply: boolean;
  /** Never called while another read runs. If it fails, what was known stands. */
  read(reading: Reading): Promise<void>;
  /** From memory. */
  paneOf(seat: Seat): Pane | undefined;
  /** One of its windows opened, closed or gained the focus. */
  windowsChanged?(): void;
  /** Whether it has tabs just now, of which a title may be the only sign. */
  followsTitles?(): boolean;
  /** Not called for a spinner. */
  retitled?(window: Window): void;
  /** Whether it wants a read when it makes or closes a pty, as happens with each tab or pane. */
  followsPtys?(): boolean;
  stop(): void;
}

export interface TerminalContext {
  readonly owner: Owner;
  /** The owner, and its ancestors that are the same program. */
  readonly family: readonly number[];
  /** The family's windows. */
  windows(): readonly Window[];
  /** The same, with their present titles. */
  freshWindows(): Promise<readonly Window[]>;
  /** Asks for a read after each delay. Requests that overlap share their reads. */
  readAfter(...delaysMs: number[]): void;
  /** `paneOf` has a new answer that no read brought. */
  changed(): void;
  found(occupant: Occupant): void;
}

export interface TerminalBackend {
  readonly name: string;
  /** The owners that it serves, by executable. */
  readonly programs: readonly string[];
  /** It reports agents by itself, so it is followed even while it holds no known session. */
  readonly findsAgents?: boolean;
  load(): Promise<{ open(context: TerminalContext): Terminal }>;
}
