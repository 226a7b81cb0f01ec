/** Tickets, in the store. A prompt is never stored, so none can be replayed. */
import { randomBytes } from 'node:crypto';
import { existsSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { messageOf } from '../../protocol/errors.ts';
import { log } from '../../protocol/log.ts';
import { makeFolder } from '../../seams/process/files.ts';
import type { HubContext } from '../context.ts';
import { Signal } from '../signal.ts';
import type { Store } from '../store.ts';
import type { Ticket, Worker } from './service.ts';

export type Outcome = Pick<Ticket, 'state' | 'text' | 'tools' | 'costUsd' | 'error'>;

interface Row extends Pick<Ticket, 'id' | 'worker' | 'asker' | 'state'> {
  readonly result: string;
}

const KEPT_MS = 30 * 24 * 3_600_000;
const MAX_ERROR_CHARS = 2000;

/** `owed`: the asker has yet to be given the result. `notice`: the message that carries it. */
const TABLES = `
  CREATE TABLE tickets (
    id TEXT PRIMARY KEY, worker TEXT NOT NULL, asker TEXT NOT NULL, state TEXT NOT NULL,
    result TEXT NOT NULL DEFAULT '{}', owed INTEGER NOT NULL DEFAULT 0, notice INTEGER, created_at INTEGER NOT NULL
  ) STRICT;
  CREATE INDEX tickets_by_asker ON tickets (asker, created_at);
  CREATE INDEX tickets_by_age ON tickets (created_at)`;

export function isOpen({ state }: Pick<Ticket, 'state'>): boolean {
  return state === 'queued' || state === 'running';
}

function ticketOf({ id, worker, asker, state, result }: Row): Ticket {
  const { worktree, branch, ...outcome } = JSON.parse(result);
  return { id, worker, asker, state, ...outcome, ...(worktree && existsSync(worktree) && { worktree, branch }) };
}

export class Tickets {
  readonly settled = new Signal<Ticket>();
  readonly #store: Store;
  readonly #folder: string;
  readonly #maxChars: number;

  constructor({ store, folder, config }: HubContext) {
    this.#store = store;
    this.#folder = join(folder, 'results');
    this.#maxChars = config.workers.result_chars;
    store.migrate('workers', [TABLES]);
  }

  /** Settles what an earlier hub left open. */
  recover(): Ticket[] {
    const left = this.#select("WHERE state IN ('queued', 'running')");
    return this.#store.transaction(() =>
      left.map((ticket) =>
        this.#write(
          ticket,
          ticket.state === 'running'
            ? { state: 'unknown', error: 'the hub stopped while it ran; it may be partly done, and was not run again' }
            : { state: 'aborted', error: 'the hub stopped before it began' },
        ),
      ),
    );
  }

  add({ address: worker, cwd, branch }: Pick<Worker, 'address' | 'cwd' | 'branch'>, asker: string): Ticket {
    const place = branch ? { worktree: cwd, branch } : {};
    const id = `t-${randomBytes(6).toString('hex')}`;
    this.#store.transaction(() => {
      this.#forgetOld();
      const sql = "INSERT INTO tickets (id, worker, asker, state, result, created_at) VALUES (?, ?, ?, 'queued', ?, ?)";
      this.#store.run(sql, id, worker, asker, JSON.stringify(place), Date.now());
    });
    return { id, worker, asker, state: 'queued', ...place };
  }

  begin({ id }: Ticket): void {
    this.#store.run("UPDATE tickets SET state = 'running' WHERE id = ?", id);
  }

  settle(ticket: Ticket, outcome: Outcome): void {
    const result = { ...outcome, ...this.#spill(ticket.id, outcome), error: outcome.error?.slice(0, MAX_ERROR_CHARS) };
    try {
      this.#write(ticket, result);
    } catch (error) {
      // Whoever waits still gets it.
      log(`ticket ${ticket.id} was not stored: ${messageOf(error)}`);
    }
    this.settled.emit({ ...ticket, ...result });
  }

  get(id: string): Ticket | undefined {
    return this.#select('WHERE id = ?', id)[0];
  }

  /** Newest first. With no asker, everyone's. */
  list(asker: string | undefined, limit: number): Ticket[] {
    const order = 'ORDER BY created_at DESC, rowid DESC LIMIT ?';
    return asker === undefined ? this.#select(order, limit) : this.#select(`WHERE asker = ? ${order}`, asker, limit);
  }

  /** Returns whether that changed anything. */
  setOwed(id: string, isOwed: boolean): boolean {
    return this.#store.run('UPDATE tickets SET owed = ?1 WHERE id = ?2 AND owed != ?1', Number(isOwed), id) > 0;
  }

  setNotice(id: string, notice: number): void {
    this.#store.run('UPDATE tickets SET notice = ? WHERE id = ?', notice, id);
  }

  noticeOf(id: string): number | undefined {
    return (
      this.#store.get<{ notice: number | null }>('SELECT notice FROM tickets WHERE id = ?', id)?.notice ?? undefined
    );
  }

  owed(): Ticket[] {
    return this.#select('WHERE owed');
  }

  #select(clause: string, ...values: (string | number)[]): Ticket[] {
    return this.#store.all<Row>(`SELECT * FROM tickets ${clause}`, ...values).map(ticketOf);
  }

  #write(ticket: Ticket, { state, ...result }: Outcome): Ticket {
    const stored = JSON.stringify({ ...result, worktree: ticket.worktree, branch: ticket.branch });
    this.#store.run('UPDATE tickets SET state = ?, result = ? WHERE id = ?', state, stored, ticket.id);
    return { ...ticket, state, ...result };
  }

  #fileOf(id: string): string {
    return join(this.#folder, `${id}.txt`);
  }

  /** The text stays whole if it cannot be written. */
  #spill(id: string, { text = '' }: Outcome): Pick<Ticket, 'text' | 'file'> {
    if (text.length <= this.#maxChars) return {};
    try {
      makeFolder(this.#folder);
      writeFileSync(this.#fileOf(id), text, { mode: 0o600, flush: true });
      return { text: text.slice(0, this.#maxChars).replace(/[\ud800-\udbff]$/, ''), file: this.#fileOf(id) };
    } catch (error) {
      log(`the result of ticket ${id} was not written to a file: ${messageOf(error)}`);
      return {};
    }
  }

  #forgetOld(): void {
    const sql = "DELETE FROM tickets WHERE created_at < ? AND state NOT IN ('queued', 'running') RETURNING id";
    const forgotten = this.#store.all<{ id: string }>(sql, Date.now() - KEPT_MS);
    for (const { id } of forgotten) rmSync(this.#fileOf(id), { force: true });
  }
}
