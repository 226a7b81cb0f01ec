/** What a driver provides, and what it is given. A driver speaks one agent's protocol and keeps no other state. */
import type { Readable, Writable } from 'node:stream';
import type { Billable } from '../../../history/pricing/billable.ts';
import type { Trouble } from '../../../seams/agents/api-trouble.ts';
import type { Offer } from '../../../seams/agents/control.ts';
import type { Environment } from '../../../seams/process/proc.ts';
import type { Support } from '../service.ts';

export interface Launch {
  readonly cwd: string;
  readonly model?: string;
  readonly environment: Environment;
}

export interface Pipes {
  readonly stdin: Writable;
  readonly stdout: Readable;
}

/** Something that only the person may decide. */
export type Request = Omit<Offer, 'writer' | 'since'>;

export interface Readings {
  readonly model?: string;
  readonly contextTokens?: number;
  readonly contextWindow?: number;
}

export interface Listener {
  /** One whole message. */
  said(text: string): void;
  usedTool(name: string): void;
  /** Since the last call. */
  spent(billable: Billable): void;
  measured(readings: Readings): void;
  /** Returns what withdraws the request, which is safe to call after its answer. */
  asks(request: Request): () => void;
  /** It cannot be driven any further. */
  broke(reason: string): void;
}

/** Empty for a turn that ran to its end. */
export interface TurnEnd {
  readonly aborted?: boolean;
  readonly error?: string;
  readonly trouble?: Trouble;
}

/** None of these need settle once the process has ended. */
export interface Conversation {
  /** One at a time. Resolves when the agent has nothing left to do. */
  prompt(text: string): Promise<TurnEnd>;
  /** Only during a turn, which then lasts until the text has been dealt with. */
  steer?(text: string): Promise<void>;
  /** Asks for the turn to end. */
  abort(): Promise<unknown>;
}

export const FULL_SUPPORT: Support = {
  steer: true,
  abort: true,
  newSession: true,
  permissions: true,
  questions: true,
  model: true,
  cost: 'reported',
};

export interface Driver {
  readonly protocol: string;
  readonly supports: Support;
  /** What follows the provider's command. It never widens the agent's permissions. */
  arguments?(launch: Launch): string[] | Promise<string[]>;
  /** Added to the environment. */
  variables?(launch: Launch): Environment;
  open(pipes: Pipes, launch: Launch, listener: Listener): Promise<Conversation>;
}
