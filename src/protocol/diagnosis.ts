/** The replies that say why. They hold ids, enums and times only: never a path, a name or any content. */

export interface WireChoice {
  status: string;
  source?: string;
  evidence_kind: string;
  reason: string;
  observed_at?: string;
  fresh_until?: string;
  decided_at?: string;
}

export interface Explanation extends WireChoice {
  root: { pid: number; started_at: string; provider: string; session_id?: string };
  underlying?: WireChoice;
  rejected?: (Omit<WireChoice, 'reason' | 'decided_at'> & { reject_reason: string })[];
}

export interface DecisionEntry {
  at: string;
  pid: number;
  provider: string;
  session_id?: string;
  from: string;
  to: string;
  source?: string;
  reason: string;
}

export interface AgentDiagnostic {
  provider: string;
  category: string;
  count: number;
  last_at: string;
}

/** How an adapter is doing as a whole, like `mode: auto` or `connection: connected`. */
export type ObserverHealth = Record<string, string | number | boolean>;

/** Something about the machine that holds the daemon back. Unlike the rest, it may name one of the daemon's own files. */
export interface StandingFault {
  subject: string;
  message: string;
  fix: string;
}
