/** The hub's own record of how each turn on a card ended. No agent writes to it. */
import type { Report } from '../../protocol/board.ts';
import type { Caller } from '../caller.ts';
import type { Peer, PeerChange } from '../peers/service.ts';
import { Signal } from '../signal.ts';
import type { Ground } from './ground.ts';
import { now, type PlanRow } from './plan-table.ts';
import { isAtWork } from './seats.ts';

const MAX_KEPT = 10_000;

type Ending = Pick<Report, 'kind' | 'detail'>;
type StoredReport = Omit<Report, 'kanbanColumn'> & { readonly provider: string };

const BLOCKS: Partial<Record<Peer['status'], string>> = {
  permission: 'waits for a person',
  limited: 'is at its usage limit',
  error: 'failed',
};

function endingOf({ before, after }: PeerChange, { completedAt }: PlanRow): Ending | undefined {
  if (!before || before.status === after?.status) return undefined;
  const isTurnOver = !after || (after.status === 'idle' && isAtWork(before.status));
  if (completedAt)
    return isTurnOver ? { kind: 'finished', detail: 'ended its turn, with the card completed' } : undefined;
  if (!after) return { kind: 'stalled', detail: 'has gone, with the card unfinished' };
  const block = BLOCKS[after.status];
  if (block) return { kind: 'blocked', detail: block };
  return isTurnOver ? { kind: 'finished', detail: 'ended its turn, with the card not yet completed' } : undefined;
}

export class Reports {
  readonly written = new Signal<StoredReport & { readonly address: string }>();
  readonly #ground: Ground;

  constructor(ground: Ground) {
    this.#ground = ground;
  }

  record(change: PeerChange): void {
    const { store, plans } = this.#ground;
    const { address = '', provider = '' } = change.before ?? {};
    for (const row of plans.givenTo(address)) {
      const ending = row.reportDue ? endingOf(change, row) : undefined;
      if (!ending) continue;
      const { root, planId, topic } = row;
      const report = { at: now(), ...ending, root, planId, topic, seat: row.seatName ?? address, provider };
      store.transaction(() => {
        const names = Object.keys(report);
        store.run(`INSERT INTO board_reports (${names}) VALUES (${names.map(() => '?')})`, ...Object.values(report));
        store.run('DELETE FROM board_reports WHERE id <= last_insert_rowid() - ?', MAX_KEPT);
        if (row.completedAt || !change.after) plans.update(planId, { reportDue: 0, updatedAt: row.updatedAt });
      });
      this.written.emit({ ...report, address });
    }
  }

  /** Newest first. `blocked` takes in `stalled`. */
  list(root: string, caller: Caller, { kind, limit }: { kind?: Report['kind']; limit: number }): Report[] {
    const { store, plans } = this.#ground;
    const kinds = kind === 'blocked' ? ['blocked', 'stalled'] : kind ? [kind] : ['finished', 'blocked', 'stalled'];
    const sql = `SELECT at, kind, detail, root, planId, topic, seat, provider FROM board_reports
      WHERE root = ?1 AND kind IN (SELECT value FROM json_each(?2)) AND (?3 IS NULL OR provider IN (SELECT value FROM json_each(?3)))
      ORDER BY id DESC LIMIT ?4`;
    const isArchived = plans.archiveTest();
    const grants = caller.grants ? JSON.stringify(caller.grants) : null;
    return store
      .all<StoredReport>(sql, root, JSON.stringify(kinds), grants, limit)
      .map(({ provider: _, ...report }) => {
        const card = plans.find(report.planId);
        return { ...report, kanbanColumn: card && !isArchived(card) ? card.kanbanColumn : null };
      });
  }
}
