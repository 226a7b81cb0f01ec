/** What the activity log already holds, so that a restart writes no request twice and misses none. */
import { SAMPLE_SOURCE, textOf } from '../../history/log/line.ts';
import { countOf } from '../../history/usage/tokens.ts';
import { recallEvents } from './ledger.ts';

/** More than the recalled part of the log can hold. */
const MAX_REMEMBERED = 30_000;

export class UsageRecall {
  readonly #startedAt = Date.now();
  #lastLineAt = 0;
  readonly #watchedSince = new Map<string, number>();
  readonly #revisions = new Map<string, number>();

  read(folder: string): void {
    recallEvents(folder, ({ at, type, keys }) => {
      const [session, id] = [textOf(keys.session_id), textOf(keys.usage_event_id)];
      this.#lastLineAt = Math.max(this.#lastLineAt, at);
      if (!session) return;
      if (type !== 'usage_sample') {
        if (keys.rule === 'history_disabled') this.#watchedSince.delete(session);
        else if (!this.#watchedSince.has(session)) this.#watchedSince.set(session, at);
      } else if (id && keys.usage_source === SAMPLE_SOURCE) {
        this.takeIfNew(id, countOf(keys.usage_revision));
      } else {
        // Another release has counted up to here, under ids of its own.
        this.#watchedSince.set(session, at + 1);
      }
    });
  }

  /** Requests made while the daemon was down are logged, even those of a session that began then. */
  since(session: string): number {
    return this.#watchedSince.get(session) ?? Math.min(this.#lastLineAt || this.#startedAt, this.#startedAt);
  }

  takeIfNew(id: string, revision: number): boolean {
    if (revision <= (this.#revisions.get(id) ?? 0)) return false;
    this.#revisions.set(id, revision);
    if (this.#revisions.size > MAX_REMEMBERED) this.#revisions.delete(this.#revisions.keys().next().value ?? '');
    return true;
  }
}
