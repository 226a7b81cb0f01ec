/** What the web page and the hub say to each other. */
import type { WireSession } from './snapshot.ts';

/** Carries a page's login. A cookie would be sent to every other port of the host too. */
export const KEY_HEADER = 'switchboard-page-key';

export interface PageLink {
  readonly link: string;
  /** Where the hub listens, on 127.0.0.1. */
  readonly port: number;
  readonly expiresInSeconds: number;
}

export interface PageSessions {
  readonly sessions: readonly WireSession[];
  readonly home: string;
  /** The hub's clock, from which ages are counted. */
  readonly now: number;
}

export interface PageReply {
  readonly reply?: string;
}

export interface PageDiff {
  readonly diff: string;
  /** It is only the start. */
  readonly isCut: boolean;
}

export interface PageTimeline {
  readonly isRecording: boolean;
  /** The hub's local days, as `YYYY-MM-DD`. */
  readonly today: string;
  readonly first: string;
  readonly last: string;
  /** Escaped markup. Absent if those days have no session. */
  readonly html?: string;
}
