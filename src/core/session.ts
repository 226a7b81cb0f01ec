/** The model. Times are epoch milliseconds. */

export type Status = 'working' | 'idle' | 'permission' | 'unknown';
export type Attention = 'approval' | 'user_input';
export type Source = 'claude_session_file' | 'hook' | 'claude_transcript' | 'restored_last_known';

/** The writer that is the conversation itself; every other writer is a child agent. */
export const MAIN = 'main';

export interface ProcessFacts {
  readonly pid: number;
  /** With the pid, names one process for ever. */
  readonly birth: string;
  readonly startedAt: number;
  readonly agent: string;
  readonly cwd: string;
  readonly tty: string;
  readonly headless: boolean;
  readonly suspended: boolean;
  /** False for an agent process that is followed but is not, or not yet, a session: a launcher or a spare. */
  readonly listed: boolean;
}

export interface Conversation {
  readonly id: string;
  readonly transcript?: string;
}

/** The agent's own word on what it is doing now. */
export interface Report {
  readonly activity: 'working' | 'idle' | Attention;
  readonly source: Source;
  readonly at: number;
}

/** The newest known start or end of a turn. */
export interface Turn {
  readonly running: boolean;
  readonly source: Source;
  readonly at: number;
}

/** A tool call, by whatever its source says of it. Never its content. */
export interface Call {
  readonly writer: string;
  readonly callId?: string;
  readonly tool?: string;
  readonly inputHash?: string;
}

export interface Prompt extends Call {
  readonly attention: Attention;
  readonly since: number;
}

export interface Decision {
  readonly status: Status;
  /** Moves only when the status does. */
  readonly since: number;
}

export interface Session extends ProcessFacts {
  readonly conversation?: Conversation;
  readonly name?: string;
  readonly report?: Report;
  readonly turn?: Turn;
  /** Calls that have started and not finished, kept to give a prompt its call's id. */
  readonly calls: readonly Call[];
  readonly prompts: readonly Prompt[];
  readonly decision: Decision;
}

export function newSession(facts: ProcessFacts): Session {
  return { ...facts, calls: [], prompts: [], decision: { status: 'unknown', since: facts.startedAt } };
}
