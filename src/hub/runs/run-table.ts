/** The runs that are stored. */
import type { Run, RunState } from '../../protocol/cards.ts';
import { HubError } from '../errors.ts';
import type { Store } from '../store.ts';

/** An agent may be at work in its worktree. */
export const LIVE: readonly RunState[] = ['starting', 'working'];
/** Its turn is over, and the person has yet to decide. */
export const RESTING: readonly RunState[] = ['limited', 'unfinished', 'failed', 'interrupted', 'stopped', 'gate'];
export const OVER: readonly RunState[] = ['merged', 'rejected', 'retried'];

export interface RunRecord extends Omit<Run, 'worktree' | 'branch'> {
  /** The address that hears how it goes. */
  readonly proposer: string;
  readonly instructions?: string;
  readonly worktreeId?: string;
  readonly ticket?: string;
  /** Counts the times that an agent was set to work on it. */
  readonly turn: number;
  /** The last commit that reached the gate. */
  readonly gatedCommit?: string;
  /** Where the approved commit left its base. Only what came after it was reviewed. */
  readonly reviewedFrom?: string;
  /** The card for its present state was dismissed. */
  readonly isDismissed?: boolean;
  /** What autopilot has pressed, as `KIND COMMIT`. */
  readonly autopilotPressed?: readonly string[];
}

export class RunTable {
  readonly #store: Store;

  constructor(store: Store) {
    this.#store = store;
    store.migrate('runs', [
      `CREATE TABLE runs (id TEXT NOT NULL UNIQUE, isOver INTEGER NOT NULL, worktreeId TEXT, record TEXT NOT NULL) STRICT;
       CREATE INDEX runs_over ON runs (isOver);
       CREATE INDEX runs_worktree ON runs (worktreeId)`,
    ]);
  }

  save(run: RunRecord): RunRecord {
    this.#store.run(
      `INSERT INTO runs VALUES (?, ?, ?, ?) ON CONFLICT (id)
       DO UPDATE SET isOver = excluded.isOver, worktreeId = excluded.worktreeId, record = excluded.record`,
      ...[run.id, Number(OVER.includes(run.state)), run.worktreeId ?? null, JSON.stringify(run)],
    );
    return run;
  }

  get(id: string): RunRecord {
    const [run] = this.#where('id = ?', id);
    if (!run) throw new HubError('NOT_FOUND', `no run has the id ${id}`);
    return run;
  }

  /** Those that are not over. */
  open(): RunRecord[] {
    return this.#where('isOver = 0');
  }

  in(worktreeId: string): RunRecord | undefined {
    return this.#where('worktreeId = ?', worktreeId)[0];
  }

  /** Every open run, and the newest of the rest. */
  recent(count: number): RunRecord[] {
    return this.#where(
      'isOver = 0 OR rowid IN (SELECT rowid FROM runs WHERE isOver = 1 ORDER BY rowid DESC LIMIT ?)',
      count,
    );
  }

  #where(condition: string, ...values: (string | number)[]): RunRecord[] {
    const sql = `SELECT record FROM runs WHERE ${condition} ORDER BY rowid DESC`;
    return this.#store.all<{ record: string }>(sql, ...values).map(({ record }) => JSON.parse(record));
  }
}

export function nameOf({ id, title }: RunRecord): string {
  return `run ${id} ("${title}")`;
}

const STATE_WORDS: Partial<Record<RunState, string>> = {
  gate: 'at the review gate',
  limited: "at its agent's limit",
  failed: 'halted by an error',
};

/** Follows "is". */
export function stateWords({ state, cause }: RunRecord): string {
  return `${STATE_WORDS[state] ?? state}${cause ? `: ${cause}` : ''}`;
}

export function checkState(run: RunRecord, allowed: readonly RunState[]): RunRecord {
  if (allowed.includes(run.state)) return run;
  throw new HubError('CONFLICT', `${nameOf(run)} is ${stateWords(run)}`);
}
