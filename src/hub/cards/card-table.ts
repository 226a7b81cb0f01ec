/** The cards that are stored, which is all but the prompts. */
import { randomBytes } from 'node:crypto';
import type { CardKind, CardState } from '../../protocol/cards.ts';
import { HubError } from '../errors.ts';
import type { Store } from '../store.ts';

const SETTLED_KEPT = 1000;

export interface CardRow {
  readonly id: string;
  readonly kind: CardKind;
  readonly state: CardState;
  readonly proposer: string;
  readonly proposerLabel: string;
  readonly why: string;
  readonly words: string;
  readonly details: string | null;
  readonly action: string;
  /** JSON. */
  readonly input: string;
  readonly subject: string;
  readonly createdAt: number;
  readonly settledAt: number | null;
  readonly pressedBy: 'person' | 'autopilot' | null;
  readonly outcome: string | null;
}

type Draft = Omit<CardRow, 'id' | 'state' | 'createdAt' | 'settledAt' | 'pressedBy' | 'outcome'>;

export class CardTable {
  readonly #store: Store;

  constructor(store: Store) {
    this.#store = store;
    store.migrate('cards', [
      `CREATE TABLE cards (
         id TEXT NOT NULL UNIQUE, kind TEXT NOT NULL, state TEXT NOT NULL DEFAULT 'open',
         proposer TEXT NOT NULL, proposerLabel TEXT NOT NULL, why TEXT NOT NULL, words TEXT NOT NULL, details TEXT,
         action TEXT NOT NULL, input TEXT NOT NULL, subject TEXT NOT NULL,
         createdAt INTEGER NOT NULL, settledAt INTEGER, pressedBy TEXT, outcome TEXT) STRICT;
       CREATE INDEX cards_settled ON cards (settledAt)`,
    ]);
  }

  add({ kind, proposer, proposerLabel, why, words, details, action, input, subject }: Draft): CardRow {
    const id = randomBytes(4).toString('hex');
    this.#store.run(
      `INSERT INTO cards (id, kind, proposer, proposerLabel, why, words, details, action, input, subject, createdAt)
       VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)`,
      ...[id, kind, proposer, proposerLabel, why, words, details, action, input, subject, Date.now()],
    );
    return this.get(id);
  }

  get(id: string): CardRow {
    const row = this.#store.get<CardRow>('SELECT * FROM cards WHERE id = ?', id);
    if (!row) throw new HubError('NOT_FOUND', `no card has the id ${id}`);
    return row;
  }

  /** Oldest first. */
  unsettled(): CardRow[] {
    return this.#store.all('SELECT * FROM cards WHERE settledAt IS NULL ORDER BY rowid');
  }

  /** Newest first. */
  settled(count: number, proposer?: string): CardRow[] {
    return this.#store.all(
      `SELECT * FROM cards WHERE settledAt IS NOT NULL AND proposer = coalesce(?, proposer)
       ORDER BY settledAt DESC, rowid DESC LIMIT ?`,
      proposer ?? null,
      count,
    );
  }

  draftedSince(proposer: string, time: number): number {
    const sql = 'SELECT count(*) AS count FROM cards WHERE proposer = ? AND createdAt > ?';
    return this.#store.get<{ count: number }>(sql, proposer, time)?.count ?? 0;
  }

  claim(id: string, pressedBy: CardRow['pressedBy']): void {
    this.#store.run("UPDATE cards SET state = 'pressing', pressedBy = ? WHERE id = ?", pressedBy, id);
  }

  hold(id: string): void {
    this.#store.run("UPDATE cards SET state = 'held' WHERE id = ? AND state = 'open'", id);
  }

  settle(id: string, state: CardState, outcome: string): CardRow {
    const sql = 'UPDATE cards SET state = ?, outcome = ?, settledAt = ? WHERE id = ?';
    this.#store.run(sql, state, outcome, Date.now(), id);
    this.#store.run(
      'DELETE FROM cards WHERE settledAt < (SELECT settledAt FROM cards ORDER BY settledAt DESC LIMIT 1 OFFSET ?)',
      SETTLED_KEPT,
    );
    return this.get(id);
  }
}

export function isPressable({ state }: Pick<CardRow, 'state'>): boolean {
  return state === 'open' || state === 'held';
}
