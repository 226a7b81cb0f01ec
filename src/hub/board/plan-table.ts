/** The cards in the store, with a copy in memory for reads of a whole board. */
import { randomBytes } from 'node:crypto';
import type { ColumnId, Role } from '../../protocol/board.ts';
import { HubError } from '../errors.ts';
import type { SqlValue, Store } from '../store.ts';

export interface PlanRow {
  readonly planId: string;
  readonly root: string;
  readonly file: string;
  readonly stamp: string;
  readonly identity: string | null;
  readonly hash: string | null;
  /** JSON of what the file last said, so that only a change to it overrides what was set on the board. */
  readonly declared: string;
  readonly problem: string | null;
  /** The row outlives its file, which a switch of branch may take away and bring back. */
  readonly missingSince: string | null;
  readonly topic: string;
  readonly complexity: string;
  readonly tags: string;
  readonly project: string;
  readonly kanbanColumn: ColumnId;
  readonly position: number;
  readonly starred: number;
  /** When it entered COMPLETED. */
  readonly closedAt: string | null;
  readonly archived: number;
  readonly isFeature: number;
  readonly featureId: string | null;
  readonly ordinal: number | null;
  readonly worktreeId: string | null;
  readonly seatAddress: string | null;
  readonly seatName: string | null;
  readonly seatProvider: string | null;
  readonly role: Role | null;
  readonly dispatcher: string | null;
  /** Null again once it is complete or released. */
  readonly dispatchedAt: string | null;
  /** Its seat's turns are reported until the one in which it is completed has ended. */
  readonly reportDue: number;
  readonly completedAt: string | null;
  readonly outcome: string | null;
  readonly note: string | null;
  readonly checkpoint: string | null;
  readonly analysisFiles: string | null;
  readonly analysisHash: string | null;
  readonly mapFingerprint: string | null;
  readonly updatedAt: string;
}

export type Changes = Partial<Omit<PlanRow, 'planId' | 'root'>>;

const DAY_MS = 86_400_000;
/** Past this many changed rows, one query for all is quicker. */
const RELOAD_ALL_ABOVE = 1000;

export const now = (): string => new Date().toISOString();
export const newId = (): string => randomBytes(6).toString('hex');

/** A planner's completion finishes the plan, and not the work. */
export function isDone({ kanbanColumn, completedAt, role }: PlanRow): boolean {
  return kanbanColumn === 'COMPLETED' || (completedAt !== null && role !== 'planner');
}

/** A card goes with its file, unless there is work or a record that would go with it. */
export function isPresent(row: PlanRow): boolean {
  return (
    !row.missingSince || Boolean(row.closedAt || row.archived || row.seatAddress || row.worktreeId || row.isFeature)
  );
}

/** There is text to give to an agent. */
export function isReadable({ hash, missingSince }: PlanRow): boolean {
  return hash !== null && missingSince === null;
}

export class PlanTable {
  readonly #store: Store;
  readonly #changed: () => void;
  readonly #archiveAfterMs: number;
  /** Written since they were last read. They are read back, because the write may have been rolled back. */
  readonly #unread = new Set<string>();
  #rows?: Map<string, PlanRow>;
  #storeVersion?: number;
  #pairs?: string[];

  constructor(store: Store, archiveAfterDays: number, changed: () => void) {
    this.#store = store;
    this.#archiveAfterMs = archiveAfterDays * DAY_MS;
    this.#changed = changed;
  }

  /** Brings the copy up to date, and gives it by id. */
  refresh(): ReadonlyMap<string, PlanRow> {
    // Asking also shows that the store still answers.
    const version = this.#store.get<{ data_version: number }>('PRAGMA data_version')?.data_version;
    if (!this.#rows || version !== this.#storeVersion || this.#unread.size > RELOAD_ALL_ABOVE) {
      this.#rows = new Map(this.#select('TRUE').map((row) => [row.planId, row]));
    } else {
      for (const planId of this.#unread) {
        const row = this.read(planId);
        if (row) this.#rows.set(planId, row);
        else this.#rows.delete(planId);
      }
    }
    this.#storeVersion = version;
    if (!this.#store.isInTransaction) this.#unread.clear();
    return this.#rows;
  }

  /** Every row of a workspace, archived and missing ones too. */
  all(root: string): PlanRow[] {
    return [...this.refresh().values()].filter((row) => row.root === root);
  }

  /** Age alone archives a completed card, so there is no sweep to run or to race with. */
  archiveTest(): (row: PlanRow) => boolean {
    const cutoff = new Date(Date.now() - this.#archiveAfterMs).toISOString();
    return ({ archived, closedAt, missingSince }) =>
      archived === 1 || (closedAt !== null && (closedAt <= cutoff || missingSince !== null));
  }

  /** Starred first, then in the order in which they were placed. */
  onBoard(root: string): PlanRow[] {
    const isArchived = this.archiveTest();
    return this.all(root)
      .filter((row) => isPresent(row) && !isArchived(row))
      .sort((a, b) => b.starred - a.starred || a.position - b.position);
  }

  /** Even one that has left the board with its file. */
  read(planId: string): PlanRow | undefined {
    return this.#select('planId = ?', planId)[0];
  }

  find(planId: string): PlanRow | undefined {
    const row = this.read(planId);
    return row && isPresent(row) ? row : undefined;
  }

  /** On the board or in the archive. */
  get(planId: string, root?: string): PlanRow {
    const row = this.find(planId);
    if (row && (root === undefined || row.root === root)) return row;
    throw new HubError('NOT_FOUND', `there is no plan ${planId}${root ? ` in ${root}` : ''}`);
  }

  subtasksOf(featureId: string, { missingToo = false } = {}): PlanRow[] {
    const rows = this.#store.all<PlanRow>('SELECT * FROM board_plans WHERE featureId = ? ORDER BY ordinal', featureId);
    return missingToo ? rows : rows.filter(isPresent);
  }

  /** Finished ones too, oldest dispatch first. */
  givenTo(address: string): PlanRow[] {
    return this.#store.all('SELECT * FROM board_plans WHERE seatAddress = ? ORDER BY position', address);
  }

  lastPosition(): number {
    return this.#store.get<{ last: number | null }>('SELECT max(position) AS last FROM board_plans')?.last ?? 0;
  }

  /** Frees the place just before a card, and returns it. */
  makeRoomBefore({ root, kanbanColumn, position }: PlanRow): number {
    const sql = `UPDATE board_plans SET position = position + 1
      WHERE root = ? AND kanbanColumn = ? AND position >= ? RETURNING planId`;
    for (const { planId } of this.#store.all<PlanRow>(sql, root, kanbanColumn, position)) this.#touch(planId);
    return position;
  }

  insert(root: string, fields: Changes): string {
    const row = { planId: newId(), root, position: this.lastPosition() + 1, updatedAt: now(), ...fields };
    const names = Object.keys(row);
    this.#write(row.planId, `INSERT INTO board_plans (${names}) VALUES (${names.map(() => '?')})`, Object.values(row));
    return row.planId;
  }

  update(planId: string, changes: Changes): void {
    const row = { updatedAt: now(), ...changes };
    const assignments = Object.keys(row).map((name) => `${name} = ?`);
    this.#write(planId, `UPDATE board_plans SET ${assignments} WHERE planId = ?`, [...Object.values(row), planId]);
  }

  remove(planId: string): void {
    this.#write(planId, 'DELETE FROM board_plans WHERE planId = ?', [planId]);
  }

  moveAll(former: string, root: string): void {
    const sql = 'UPDATE board_plans SET root = ? WHERE root = ? RETURNING planId';
    for (const { planId } of this.#store.all<PlanRow>(sql, root, former)) this.#touch(planId);
  }

  /** By way of JSON: the binding's own rows are hash tables, which are slow to make and slow to read. */
  #select(condition: string, ...values: SqlValue[]): PlanRow[] {
    const names = "SELECT name FROM pragma_table_info('board_plans')";
    this.#pairs ??= this.#store.all<{ name: string }>(names).map(({ name }) => `'${name}', ${name}`);
    const sql = `SELECT json_object(${this.#pairs}) AS json FROM board_plans WHERE ${condition}`;
    return this.#store.all<{ json: string }>(sql, ...values).map(({ json }) => JSON.parse(json));
  }

  #write(planId: string, sql: string, values: SqlValue[]): void {
    this.#store.run(sql, ...values);
    this.#touch(planId);
  }

  #touch(planId: string): void {
    this.#unread.add(planId);
    this.#changed();
  }
}
