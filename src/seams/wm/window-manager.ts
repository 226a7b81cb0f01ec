import type { Environment } from '../process/proc.ts';

export interface Window {
  /** Opaque, and good only while the same window manager runs. `0x…` on Hyprland. */
  readonly address: string;
  readonly pid?: number;
  /** As of the last listing. */
  readonly title: string;
  readonly workspace: string;
  /** 0 when unknown. */
  readonly workspaceId: number;
  readonly x11Id?: number;
}

export interface Listing {
  readonly windows: readonly Window[];
  readonly focused: string | undefined;
}

/** What a backend hears from its window manager. */
export interface Events {
  /** Something other than a title has changed, and only a listing can say what. */
  stale(): void;
  focused(address: string | undefined): void;
  /** Spinners change titles many times a second, so a backend reads none unless someone wants them. */
  wantsTitles(): boolean;
  retitled(address: string, title: string): void;
  lost(cause: Error): void;
}

/** Callers put a time limit on each method. */
export interface Connection {
  /** Nothing while a display has no window manager. */
  list(): Promise<Listing | undefined>;
  /** Resolves once the request is taken, which does not prove that focus has moved. */
  requestFocus(address: string): Promise<void>;
  /** For window managers that have a cheaper way to tell than a listing. */
  askFocused?(): Promise<string | undefined>;
}

/** Best first: a socket that a variable names, one found in the runtime folder, and a bare X display. */
export const RANKS = ['named', 'found', 'fallback'] as const;

/** Where a window manager may be listening. */
export interface Place {
  readonly socket: string;
  readonly rank: (typeof RANKS)[number];
}

/** The file system, for `locate`. Whatever is looked for is also watched for. */
export interface Lookout {
  /** The person asked for this backend by name. */
  readonly isForced: boolean;
  /** The paths in a folder that have this name, or a matching one. */
  find(folder: string, name: string | RegExp): string[];
}

export interface Link {
  readonly socket: string;
  /** The environment that led to the socket. */
  readonly environment: Environment;
  readonly events: Events;
  /** Ends the connection. */
  readonly signal: AbortSignal;
}

export interface Backend {
  readonly name: string;
  /** The variables that it reads, besides `XDG_RUNTIME_DIR`. */
  readonly variables: readonly string[];
  locate(environment: Environment, lookout: Lookout): Place[];
  /** Events flow once this resolves. */
  connect(link: Link): Promise<Connection>;
}
