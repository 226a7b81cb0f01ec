/** The repositories that have a board. */
import { basename, resolve } from 'node:path';
import type { Workspace } from '../../protocol/board.ts';
import type { Caller } from '../caller.ts';
import { HubError } from '../errors.ts';
import { makeOwnFolder } from '../git/own-folder.ts';
import type { Store } from '../store.ts';
import { Importer } from './importer.ts';
import type { PlanRow, PlanTable } from './plan-table.ts';

export function isInside(path: string, folder: string): boolean {
  return `${path}/`.startsWith(`${folder}/`);
}

export class Workspaces {
  readonly #store: Store;
  readonly #plans: PlanTable;
  readonly #changed: () => void;
  readonly #importers = new Map<string, Importer>();

  constructor(store: Store, plans: PlanTable, changed: () => void) {
    this.#store = store;
    this.#plans = plans;
    this.#changed = changed;
  }

  /** The first is the primary one. */
  roots(): string[] {
    return this.#store
      .all<{ root: string }>('SELECT root FROM board_workspaces ORDER BY rowid')
      .map(({ root }) => root);
  }

  list(): Workspace[] {
    return this.roots().map((root) => ({ root, name: basename(root), problem: this.importer(root).problem }));
  }

  /** Starts on first use, and follows the files from then on. */
  importer(root: string): Importer {
    const known = this.#importers.get(root);
    known?.catchUp();
    const importer = known ?? new Importer(root, this.#store, this.#plans, this.#changed);
    this.#importers.set(root, importer);
    return importer;
  }

  add(root: string): void {
    makeOwnFolder(root, 'plans');
    this.#store.run('INSERT INTO board_workspaces VALUES (?)', root);
    this.importer(root);
    this.#changed();
  }

  /** Its cards are kept, for if it is added again. */
  remove(root: string): void {
    this.#store.run('DELETE FROM board_workspaces WHERE root = ?', root);
    this.#importers.get(root)?.stop();
    this.#importers.delete(root);
    this.#changed();
  }

  stop(): void {
    for (const importer of this.#importers.values()) importer.stop();
  }

  /** The innermost one that a folder is in. */
  around(folder: string | undefined): string | undefined {
    return this.roots()
      .filter((root) => folder && isInside(folder, root))
      .sort((a, b) => b.length - a.length)[0];
  }

  /** The one named, else the one that the caller works in, else the primary one. */
  rootOf(named: string | undefined, { cwd }: Pick<Caller, 'cwd'>): string {
    const roots = this.roots();
    const root =
      named === undefined
        ? (this.around(cwd) ?? roots[0])
        : roots.find((root) => named.startsWith('/') && root === resolve(named));
    if (!root) {
      const fault = named === undefined ? 'there is no workspace' : `${named} is not a registered workspace root`;
      throw new HubError('BAD_INPUT', `${fault}; a person adds one with \`switchboard-hub init\``, { roots });
    }
    this.importer(root);
    return root;
  }

  /** A plan in the workspace named, or else in any. */
  plan(planId: string, named?: string): PlanRow {
    const row = this.#plans.get(planId, named === undefined ? undefined : this.rootOf(named, {}));
    if (!this.roots().includes(row.root))
      throw new HubError('NOT_FOUND', `plan ${planId} is in a workspace that was removed`);
    return row;
  }
}
