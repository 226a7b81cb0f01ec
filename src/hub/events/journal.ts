/** The stored events, in order. A cursor names the journal too, so one from another database cannot pass for a place in this. */
import { randomBytes } from 'node:crypto';
import { wireTime } from '../../protocol/snapshot.ts';
import type { Caller } from '../caller.ts';
import { HubError } from '../errors.ts';
import { Housekeeper } from '../housekeeper.ts';
import { Signal, waitFor } from '../signal.ts';
import type { Store } from '../store.ts';
import type { EventFacts, EventType, HubEvent } from './catalog.ts';

export const OLDEST = 'oldest';

export interface Query {
  readonly reader: Pick<Caller, 'address' | 'grants'>;
  readonly address?: string;
  readonly types?: readonly EventType[];
  readonly limit: number;
}

export interface Page {
  readonly events: readonly HubEvent[];
  readonly cursor: string;
  readonly more: boolean;
}

export interface Entry {
  readonly event: HubEvent;
  /** The one address, besides the person, that may see it. */
  readonly audience?: string;
}

interface Row {
  readonly seq: number;
  readonly at: number;
  readonly facts: string;
}

const TABLES = `
  CREATE TABLE journal (id TEXT NOT NULL) STRICT;
  CREATE TABLE events (
    seq INTEGER PRIMARY KEY AUTOINCREMENT, at INTEGER NOT NULL, type TEXT NOT NULL, address TEXT, provider TEXT,
    audience TEXT, facts TEXT NOT NULL) STRICT;
  CREATE INDEX events_by_age ON events (at)`;

const SELECT = `SELECT seq, at, facts FROM events WHERE seq > ?1
  AND (type = 'observation.gap' OR ?2 IS NULL OR type IN (SELECT value FROM json_each(?2)))
  AND (address IS NULL OR ?3 IS NULL OR address = ?3)
  AND (provider IS NULL OR ?4 IS NULL OR provider IN (SELECT value FROM json_each(?4)))
  AND (audience IS NULL OR ?5 IN (audience, 'person'))
  ORDER BY seq LIMIT ?6`;

export class Journal {
  /** Once it is committed. */
  readonly appended = new Signal<Entry>();
  readonly #store: Store;
  readonly #id: string;
  readonly #housekeeper: Housekeeper;

  constructor(store: Store, keepMs: number) {
    this.#store = store;
    store.migrate('events', [TABLES]);
    store.run('INSERT INTO journal SELECT ? WHERE NOT EXISTS (SELECT 1 FROM journal)', randomBytes(4).toString('hex'));
    this.#id = store.get<{ id: string }>('SELECT id FROM journal')?.id ?? '';
    // Only ever from the front, whatever the clock has done, and never the last, which marks the head.
    const sql = `DELETE FROM events WHERE seq <= (SELECT max(seq) FROM events INDEXED BY events_by_age WHERE at < ?)
      AND seq < (SELECT max(seq) FROM events)`;
    this.#housekeeper = new Housekeeper(keepMs, (before) => store.run(sql, before));
  }

  get head(): string {
    return this.#cursorAt(this.#last()?.seq ?? 0);
  }

  get lastEventAt(): string | undefined {
    return wireTime(this.#last()?.at);
  }

  append(facts: EventFacts, audience?: string): HubEvent {
    const { type, address = null, provider = null } = facts;
    const sql = 'INSERT INTO events VALUES (NULL, ?, ?, ?, ?, ?, ?) RETURNING seq, at, facts';
    const [row] = this.#store.all<Row>(
      sql,
      Date.now(),
      type,
      address,
      provider,
      audience ?? null,
      JSON.stringify(facts),
    );
    const event = this.#eventOf(row as Row);
    this.#housekeeper.tidyIfDue();
    queueMicrotask(() => this.appended.emit({ event, audience }));
    return event;
  }

  /** A place that cannot be read on from gives one gap, whose cursor leads to the oldest event that is kept. */
  read(cursor: string, { reader, address, types, limit }: Query): Page {
    const head = this.#last()?.seq ?? 0;
    const floor = (this.#store.get<{ seq: number | null }>('SELECT min(seq) AS seq FROM events')?.seq ?? 1) - 1;
    const [, id, place] = /^([0-9a-f]{8})-(\d{1,15})$/.exec(cursor === OLDEST ? this.#cursorAt(floor) : cursor) ?? [];
    if (!id) throw new HubError('BAD_INPUT', `the cursor must be one that the hub gave, or "${OLDEST}"`);
    const isKnown = id === this.#id && Number(place) <= head;
    if (!isKnown || Number(place) < floor) {
      const facts = { type: 'observation.gap', reason: isKnown ? 'expired' : 'unknown_cursor' } as const;
      const gap = this.#eventOf({ seq: floor, at: Date.now(), facts: JSON.stringify(facts) });
      return { events: [gap], cursor: gap.cursor, more: floor < head };
    }
    const listOf = (items?: readonly string[]) => (items ? JSON.stringify(items) : null);
    const filter = [listOf(types), address ?? null, listOf(reader.grants), reader.address];
    const rows = this.#store.all<Row>(SELECT, Number(place), ...filter, limit + 1);
    const events = rows.slice(0, limit).map((row) => this.#eventOf(row));
    const more = rows.length > limit;
    return { events, cursor: (more && events.at(-1)?.cursor) || this.#cursorAt(head), more };
  }

  /** Waits for the first event, if there is none yet. The query is asked for each time, since grants can end. */
  async watch(from: string, query: () => Query, timeoutMs: number, signal: AbortSignal): Promise<Page> {
    let page: Page = { events: [], cursor: from, more: false };
    const readOn = () => {
      page = this.read(page.cursor, query());
      return page.events.length > 0;
    };
    await waitFor(readOn, this.appended, timeoutMs, signal);
    return page;
  }

  #last(): Row | undefined {
    return this.#store.get('SELECT seq, at FROM events ORDER BY seq DESC LIMIT 1');
  }

  #cursorAt(seq: number): string {
    return `${this.#id}-${seq}`;
  }

  #eventOf({ seq, at, facts }: Row): HubEvent {
    return { ...JSON.parse(facts), at: wireTime(at), cursor: this.#cursorAt(seq) };
  }
}
