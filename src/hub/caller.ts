/** Who calls an action. The hub works it out from the connection, and never takes the caller's word for it. */
export interface Caller {
  /** Only a `person` may press. An `agent` came over MCP, or descends from an agent, but is no known session. */
  readonly kind: 'person' | 'session' | 'worker' | 'agent' | 'token';
  /** Owns its inbox, tickets and request ids: `person`, a session's selector, `worker:ID`, `agent:…` or `token:NAME`. */
  readonly address: string;
  /** How to name it to others. Not sanitised. */
  readonly label: string;
  readonly cwd?: string;
  /** A session's own process, or the one that a person called from. Its workers get that environment. */
  readonly pid?: number;
  /** The providers that a token may use. Absent where there is no limit. */
  readonly grants?: readonly string[];
}

export const PERSON: Caller = { kind: 'person', address: 'person', label: 'the user' };
