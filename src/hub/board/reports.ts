/** The hub's own record of how each turn on a card ended. No agent writes to it. */
import type { CardSeat, Report } from '../../protocol/board.ts';
import type { Caller } from '../caller.ts';
import type { Peer } from '../peers/service.ts';
import { Signal } from '../signal.ts';
import type { Ground } from './ground.ts';
import { now, type PlanRow } from './plan-table.ts';
import { isAtWork } from './seats.ts';

const MAX_KEPT = 10_000;

type Ending = Pick<Report, 'kind' | 'detail'>;

const BLOCKS: Partial<Record<Peer['status'], string>> = {
  permission: 'waits for a person',
  limited: 'is at its usage limit',
  error: 'failed',
};

/** `after` is absent for a seat that has gone. */
function endingOf({ completedAt }: PlanRow, before: Peer['status'], after?: Peer['status']): Ending | undefined {
  const isTurnOver = !after || (after === 'idle' && isAtWork(before));
  if (completedAt)
    return isTurnOver ? { kind: 'finished', detail: 'ended its turn, with the card completed' } : undefined;
  if (!after) return { kind: 'stalled', detail: 'has gone, with the card unfinished' };
  const block = BLOCKS[after];
  if (block) return { kind: 'blocked', detail: block };
  return isTurnOver ? { kind: 'finished', detail: 'ended its turn, with the card not yet completed' } : undefined;
}

export class Reports {
  readonly written = new Signal<Ending & { readonly row: PlanRow }>();
  readonly #ground: Ground;

  constructor(ground: Ground) {
    this.#ground = ground;
  }

  /** For a change of a seat's status. */
  record(address: string, before: Peer['status'], after?: Peer['status']): void {
    const { store, plans } = this.#ground;
    for (const row of plans.givenTo(address)) {
      const ending = row.reportDue ? endingOf(row, before, after) : undefined;
      if (!ending) continue;
      const { root, planId, topic, seatName, seatProvider } = row;
      const values = [now(), ending.kind, ending.detail, root, planId, topic, seatName ?? address, seatProvider];
      store.transaction(() => {
        store.run('INSERT INTO board_reports VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?)', ...values);
        store.run('DELETE FROM board_reports WHERE id <= last_insert_rowid() - ?', MAX_KEPT);
        if (row.completedAt || !after) plans.update(planId, { reportDue: 0, updatedAt: row.updatedAt });
      });
      this.written.emit({ ...ending, row });
    }
  }

  /** For the seats that went while nobody was looking. */
  catchUp(statusAt: (address: string) => CardSeat['status']): void {
    const sql = 'SELECT DISTINCT seatAddress AS address FROM board_plans WHERE seatAddress IS NOT NULL AND reportDue';
    for (const { address } of this.#ground.store.all<{ address: string }>(sql)) {
      if (statusAt(address) === 'gone') this.record(address, 'unknown');
    }
  }

  /** Newest first. `blocked` takes in `stalled`. */
  list(root: string, caller: Caller, { kind, limit }: { kind?: Report['kind']; limit: number }): Report[] {
    const { store, plans } = this.#ground;
    const kinds = kind === 'blocked' ? ['blocked', 'stalled'] : kind ? [kind] : ['finished', 'blocked', 'stalled'];
    const sql = `SELECT at, kind, detail, root, planId, topic, seat FROM board_reports
      WHERE root = ?1 AND kind IN (SELECT value FROM json_each(?2)) AND (?3 IS NULL OR provider IN (SELECT value FROM json_each(?3)))
      ORDER BY id DESC LIMIT ?4`;
    const isArchived = plans.archiveTest();
    const grants = caller.grants ? JSON.stringify(caller.grants) : null;
    return store.all<Omit<Report, 'kanbanColumn'>>(sql, root, JSON.stringify(kinds), grants, limit).map((report) => {
      const card = plans.find(report.planId);
      return { ...report, kanbanColumn: card && !isArchived(card) ? card.kanbanColumn : null };
    });
  }
}
