/** Cards and runs, as the hub's clients see them. No text in them is sanitised. */
import type { QueuedPrompt } from './prompts.ts';

export type CardKind = 'proposal' | 'launch' | 'gate' | 'sync' | 'limit' | 'permission' | 'question';

/** Only `open` and `held` can be pressed. `unknown`: the hub stopped in mid-press, and never tries again. */
export type CardState = 'open' | 'held' | 'pressing' | 'done' | 'couldnt' | 'stale' | 'dismissed' | 'unknown';

export interface CardChoice {
  /** For `card_press`. */
  readonly id: string;
  readonly label: string;
  /** Whether it takes a `note` for the agent. */
  readonly note?: 'required' | 'optional';
}

export interface CardRequest {
  readonly action: string;
  readonly input: Readonly<Record<string, unknown>>;
}

export interface Card {
  readonly id: string;
  readonly kind: CardKind;
  readonly state: CardState;
  /** The address is `hub` on a card that the hub drafted. */
  readonly proposer: { readonly address: string; readonly label: string };
  /** The proposer's own words. */
  readonly why: string;
  /** One line, written by the hub: what the first choice will do. */
  readonly words: string;
  /** Lines for a fixed-width font: a diff, the commits, what would be lost, the command to allow. */
  readonly details?: string;
  /** What the first choice runs. Absent on a permission or a question. */
  readonly request?: CardRequest;
  /** On a permission or a question. */
  readonly prompt?: QueuedPrompt;
  /** The main one first. Empty once it is settled, and on a prompt that only its terminal can answer. */
  readonly choices: readonly CardChoice[];
  readonly createdAt: string;
  readonly settledAt?: string;
  readonly pressedBy?: 'person' | 'autopilot';
  /** `done: …`, `couldn't …: CAUSE`, or why it is stale. */
  readonly outcome?: string;
}

/**
 * `cards_list` takes `settled`, how many settled cards to add. A client that follows `/changes` also passes `quick`:
 * it then does not wait for git, and hears of a stale card as a change.
 */
export interface CardList {
  /** Those that wait: prompts, then the rest, each oldest first. */
  readonly cards: readonly Card[];
  /** Newest first. */
  readonly settled: readonly Card[];
  /** Why prompts are missing, if they are. */
  readonly promptsError?: string;
}

/** The input of `card_press`, which returns the card, and fails with `card` in the error's body if it couldn't. */
export interface CardPress {
  readonly id: string;
  /** The first by default, except on a prompt. */
  readonly choice?: string;
  readonly note?: string;
  /** With `choose`: the labels chosen, for each question in turn. */
  readonly answers?: readonly (readonly string[])[];
}

/** `unfinished`: its turn ended, but git shows no commit or a dirty tree. `interrupted`: the hub stopped under it. */
export type RunState =
  | 'starting'
  | 'working'
  | 'limited'
  | 'unfinished'
  | 'failed'
  | 'interrupted'
  | 'stopped'
  | 'gate'
  | 'approved'
  | 'merged'
  | 'rejected'
  | 'retried';

/** A worker doing one plan in a worktree of its own. */
export interface Run {
  readonly id: string;
  readonly state: RunState;
  /** Why it is in that state, where that needs saying. */
  readonly cause?: string;
  /** When its agent's limit lifts, if it is `limited` and the agent said. */
  readonly resetsAt?: string;
  readonly workspaceRoot: string;
  readonly planId: string;
  readonly title: string;
  readonly provider: string;
  readonly model?: string;
  /** Its latest worker's address. */
  readonly worker?: string;
  /** Absent before it is made and after it is cleaned up. */
  readonly worktree?: string;
  readonly branch?: string;
  /** The branch that it started from, and is merged into. */
  readonly base: string;
  readonly approvedCommit?: string;
  readonly startedBy: 'person' | 'autopilot';
  readonly createdAt: string;
}

export interface Autopilot {
  readonly workspaceRoot: string;
  /** It launches only runs that merge into this branch. */
  readonly base: string;
  /** It leaves older cards alone. */
  readonly since: string;
  readonly until: string;
  readonly launched: number;
  /** The plans whose launch the person has held or dismissed. It leaves them alone. */
  readonly refused: readonly string[];
  readonly maxRuns: number;
  readonly maxAtOnce: number;
  readonly maxLines: number;
}

/** What `runs_list` returns. A change to it is a change to `cards`. */
export interface RunList {
  /** Newest first. */
  readonly runs: readonly Run[];
  /** Those that can do a run, the default first. */
  readonly providers: readonly string[];
  readonly templates: readonly { name: string; provider?: string; model?: string; instructions?: string }[];
  /** Only where it is on. */
  readonly autopilot: readonly Autopilot[];
}

/** `GET /changes` sends server-sent events whose data names what to read again. It starts with each of them. */
export const CHANGE_TOPICS = ['board', 'cards', 'workers', 'sessions'] as const;

export type ChangeTopic = (typeof CHANGE_TOPICS)[number];
