/** Makes the retry of a mutation safe: under one `requestId`, it runs at most once. */
import { createHash } from 'node:crypto';
import { attempt } from '../seams/process/files.ts';
import type { Action, Call } from './action.ts';
import { asHubError, HubError } from './errors.ts';
import type { Store } from './store.ts';

export const KEPT_MS = 7 * 24 * 3_600_000;
export const KEPT_PER_CALLER = 10_000;
const MAX_RESULT_CHARS = 256 * 1024;
/** As a failure it would invite a second run under a new id. */
const ABANDONED = new HubError(
  'OUTCOME_UNKNOWN',
  'its caller left while that request ran, so it may or may not have taken effect: check, then use a new requestId',
);

type Outcome = { readonly data?: unknown } | { readonly failure: HubError['body'] };

interface Row {
  readonly fingerprint: string;
  /** Null while it runs, and for ever if the hub stopped meanwhile. */
  readonly outcome: string | null;
}

/** One run, which every retry joins. It is aborted only when nobody waits for it any more. */
class Run {
  readonly #abandoned = new AbortController();
  readonly #result: Promise<unknown>;
  #waiting = 0;

  constructor(work: (signal: AbortSignal) => Promise<unknown>) {
    this.#result = work(this.#abandoned.signal);
  }

  join(signal: AbortSignal): Promise<unknown> {
    const leave = () => --this.#waiting === 0 && this.#abandoned.abort(signal.reason);
    this.#waiting++;
    if (signal.aborted) leave();
    signal.addEventListener('abort', leave);
    return this.#result.finally(() => signal.removeEventListener('abort', leave));
  }
}

function withSortedKeys(_key: string, value: unknown): unknown {
  if (typeof value !== 'object' || value === null || Array.isArray(value)) return value;
  return Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1)));
}

function fingerprintOf(name: string, input: object): string {
  return createHash('sha256')
    .update(JSON.stringify([name, input], withSortedKeys))
    .digest('base64');
}

function outcomeOf({ secret }: Action, data: unknown): Outcome {
  if (!secret && JSON.stringify({ data }).length <= MAX_RESULT_CHARS) return { data };
  const why = secret ? 'is shown only once' : 'was too long to keep';
  return { failure: new HubError('RESULT_NOT_KEPT', `that request was carried out, but its result ${why}`).body };
}

function replay(requestId: string, recorded: Row['outcome']): unknown {
  if (recorded === null) {
    const message = `the hub stopped while request ${requestId} ran, so it may or may not have taken effect`;
    throw new HubError('OUTCOME_UNKNOWN', `${message}; it is never run again: check, then use a new requestId`);
  }
  const outcome: Outcome = JSON.parse(recorded);
  if (!('failure' in outcome)) return outcome.data;
  const { code, error, ...details } = outcome.failure;
  throw new HubError(code, error, { ...details, replayed: true });
}

export class Operations {
  readonly #store: Store;
  readonly #runs = new Map<string, Run>();

  constructor(store: Store) {
    this.#store = store;
    store.migrate('operations', [
      `CREATE TABLE operations (
        caller TEXT NOT NULL, request_id TEXT NOT NULL, number INTEGER NOT NULL, fingerprint TEXT NOT NULL,
        outcome TEXT, finished_at INTEGER, PRIMARY KEY (caller, request_id)) STRICT;
      CREATE INDEX operations_in_order ON operations (caller, number);
      CREATE INDEX operations_by_age ON operations (finished_at)`,
    ]);
  }

  async once(requestId: string, action: Action, input: Record<string, unknown>, call: Call): Promise<unknown> {
    const key = [call.caller.address, requestId] as const;
    const runKey = JSON.stringify(key);
    const fingerprint = fingerprintOf(action.name, input);
    const earlier = this.#store.get<Row>('SELECT * FROM operations WHERE caller = ? AND request_id = ?', ...key);
    if (earlier && earlier.fingerprint !== fingerprint) {
      throw new HubError('CONFLICT', `requestId ${requestId} was already used for a different request`);
    }
    if (earlier) return this.#runs.get(runKey)?.join(call.signal) ?? replay(requestId, earlier.outcome);

    this.#begin(...key, fingerprint);
    const finish = (outcome: Outcome) => {
      this.#runs.delete(runKey);
      const sql = 'UPDATE operations SET outcome = ?, finished_at = ? WHERE caller = ? AND request_id = ?';
      // If the store fails now, this caller still hears the truth, and a retry that it is unknown.
      attempt(() => this.#store.run(sql, JSON.stringify(outcome), Date.now(), ...key));
    };
    const run = new Run((signal) =>
      (async () => action.run(input, { ...call, signal }))().then(
        (data) => {
          finish(outcomeOf(action, data));
          return data;
        },
        (error) => {
          finish({ failure: (signal.aborted && !(error instanceof HubError) ? ABANDONED : asHubError(error)).body });
          throw error;
        },
      ),
    );
    this.#runs.set(runKey, run);
    return run.join(call.signal);
  }

  /** On disk before the action starts. One whose outcome is unknown is never dropped, or a late retry would run it. */
  #begin(caller: string, requestId: string, fingerprint: string): void {
    const store = this.#store;
    store.transaction(() => {
      const last = store.get<{ number: number }>(
        'SELECT max(number) AS number FROM operations WHERE caller = ?',
        caller,
      );
      const number = (last?.number ?? 0) + 1;
      store.run('INSERT INTO operations VALUES (?, ?, ?, ?, NULL, NULL)', caller, requestId, number, fingerprint);
      store.run('DELETE FROM operations WHERE finished_at < ?', Date.now() - KEPT_MS);
      const surplus = 'DELETE FROM operations WHERE caller = ? AND number <= ? AND outcome IS NOT NULL';
      store.run(surplus, caller, number - KEPT_PER_CALLER);
    });
  }
}
