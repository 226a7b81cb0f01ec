/** The hub's SQLite database. The hub is its only writer. */
import { closeSync, openSync } from 'node:fs';
import { dirname } from 'node:path';
import { DatabaseSync, type DatabaseSyncInstance, type StatementSyncInstance } from '@photostructure/sqlite';
import { messageOf } from '../protocol/errors.ts';
import { makeFolder } from '../seams/process/files.ts';
import { HubError } from './errors.ts';

export type SqlValue = string | number | null;

/** SQLite's own codes for a wrong statement or a broken constraint. Any other says that the store did not answer. */
const CALLERS_FAULTS = [1, 19];

/** The binding would cut a text short at its first NUL. */
function storable(value: SqlValue): SqlValue {
  return typeof value === 'string' ? value.replaceAll('\0', '\ufffd') : value;
}

export class Store {
  readonly #path: string;
  readonly #database: DatabaseSyncInstance;
  readonly #statements = new Map<string, StatementSyncInstance>();

  constructor(path: string) {
    this.#path = path;
    makeFolder(dirname(path));
    // SQLite gives its side files the mode of this one.
    closeSync(openSync(path, 'a', 0o600));
    this.#database = this.#guarded(() => new DatabaseSync(path));
    this.#exec(`
      PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA foreign_keys = ON;
      CREATE TABLE IF NOT EXISTS versions (part TEXT PRIMARY KEY, version INTEGER NOT NULL) STRICT`);
  }

  /** Runs the steps that this part's tables have not had yet. A released step never changes: add another. */
  migrate(part: string, steps: readonly string[]): void {
    const version = this.get<{ version: number }>('SELECT version FROM versions WHERE part = ?', part)?.version ?? 0;
    if (version > steps.length) throw new Error(`${this.#path} was written by a newer Switchboard; upgrade this one`);
    if (version === steps.length) return;
    this.transaction(() => {
      for (const step of steps.slice(version)) this.#exec(step);
      this.run('INSERT OR REPLACE INTO versions VALUES (?, ?)', part, steps.length);
    });
  }

  get<Row>(sql: string, ...values: SqlValue[]): Row | undefined {
    return this.#guarded(() => this.#prepared(sql).get(...values.map(storable)));
  }

  all<Row>(sql: string, ...values: SqlValue[]): Row[] {
    return this.#guarded(() => this.#prepared(sql).all(...values.map(storable)));
  }

  /** Returns how many rows changed. */
  run(sql: string, ...values: SqlValue[]): number {
    return Number(this.#guarded(() => this.#prepared(sql).run(...values.map(storable))).changes);
  }

  get isInTransaction(): boolean {
    return this.#database.isTransaction;
  }

  /** All or nothing. The work must not await. One inside another is part of it. */
  transaction<Result>(work: () => Result): Result {
    if (this.#database.isTransaction) return work();
    this.run('BEGIN IMMEDIATE');
    try {
      const result = work();
      this.run('COMMIT');
      return result;
    } finally {
      if (this.#database.isTransaction) this.run('ROLLBACK');
    }
  }

  close(): void {
    this.#database.close();
  }

  #exec(sql: string): void {
    this.#guarded(() => this.#database.exec(sql));
  }

  #prepared(sql: string): StatementSyncInstance {
    const statement = this.#statements.get(sql) ?? this.#database.prepare(sql);
    this.#statements.set(sql, statement);
    return statement;
  }

  #guarded<Result>(use: () => Result): Result {
    try {
      return use();
    } catch (error) {
      // A failure between the rows of `all` comes with no number.
      const { code, errcode = 0 } = error as { code?: string; errcode?: number };
      if (code !== 'ERR_SQLITE_ERROR' || CALLERS_FAULTS.includes(errcode & 0xff)) throw error;
      throw new HubError('STORE_UNAVAILABLE', `${this.#path}: ${messageOf(error)}`);
    }
  }
}
