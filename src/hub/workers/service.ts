/** What the rest of the hub may ask of workers: agents that the hub starts and drives through their own protocols. */
import type { Delivery } from '../../protocol/prompts.ts';
import type { WireSession } from '../../protocol/snapshot.ts';
import type { Caller } from '../caller.ts';
import type { Signal } from '../signal.ts';

export interface Worker {
  /** `worker:ID`. */
  readonly address: string;
  readonly provider: string;
  readonly name: string;
  readonly cwd: string;
  /** The address of whoever started it. */
  readonly parent: string;
  /** 1 for a worker that a session or a person started. */
  readonly depth: number;
  readonly status: WireSession['status'] | 'gone';
  /** While it is limited, if the agent said when. */
  readonly resetsAt?: string;
  readonly model?: string;
  readonly tokens?: number;
  /** Null if unknown. */
  readonly costUsd: number | null;
  readonly context?: WireSession['context'];
  /** Set where it was given a worktree of its own, which is its `cwd`. */
  readonly branch?: string;
}

/** One task given to a worker. */
export interface Ticket {
  readonly id: string;
  readonly worker: string;
  /** The address that the result goes to. */
  readonly asker: string;
  /** `unknown`: the hub stopped while it ran. It is never run again. */
  readonly state: 'queued' | 'running' | 'done' | 'failed' | 'aborted' | 'unknown';
  readonly text?: string;
  /** Has the whole text, where that is long. */
  readonly file?: string;
  readonly tools?: readonly string[];
  readonly costUsd?: number | null;
  readonly error?: string;
  /** Of a worker that was given a worktree, for as long as that is there. */
  readonly worktree?: string;
  readonly branch?: string;
}

export interface WorkerOrder {
  readonly provider: string;
  readonly cwd: string;
  readonly name?: string;
  readonly model?: string;
  /** Works in a new worktree of the repository that `cwd` is in. */
  readonly worktree?: boolean;
}

/** What a provider's workers can do. */
export interface Support {
  /** Text joins the task in progress. */
  readonly steer: boolean;
  readonly abort: boolean;
  readonly newSession: boolean;
  /** It asks before it acts, as the user's settings for it say. */
  readonly permissions: boolean;
  /** Its multiple-choice questions reach the person. */
  readonly questions: boolean;
  /** The asker may choose the model. */
  readonly model: boolean;
  /** `reported` by the agent, `estimated` from its tokens at list prices, or `optional`: either, if it tells. */
  readonly cost: 'reported' | 'estimated' | 'optional';
}

export interface WorkerProvider {
  readonly name: string;
  readonly protocol: string;
  /** Whether its program was found. */
  readonly installed: boolean;
  readonly supports: Support;
}

export interface Workers {
  /** A worker started, ended or changed status. */
  readonly changed: Signal<Worker>;
  /** A ticket reached its last state. */
  readonly settled: Signal<Ticket>;
  /** Those that the caller's grants allow. */
  providers(caller: Caller): WorkerProvider[];
  list(): Worker[];
  /** The worker that a process is, or descends from. */
  above(pid: number): Worker | undefined;
  /** Refuses a provider outside the caller's grants, and a worker past the limits on depth and number. */
  start(order: WorkerOrder, caller: Caller): Promise<Worker>;
  /** The ticket is stored before this returns. A busy worker takes it after its current one. */
  ask(address: string, prompt: string, caller: Caller): Ticket;
  /** Text with no ticket: it joins the task in progress where the agent allows, and else gets a turn of its own. */
  tell(address: string, text: string): Promise<Delivery>;
  ticket(id: string): Ticket | undefined;
  /** Its last replies, oldest first. */
  replies(address: string, count: number): string[];
  /** Ends its turn, drops the tickets that wait, and keeps its conversation. */
  abort(address: string): Promise<void>;
  newSession(address: string): Promise<void>;
  /** Ends its process. */
  stop(address: string): Promise<void>;
}
