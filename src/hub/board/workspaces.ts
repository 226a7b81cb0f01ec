/** The repositories that have a board. */
import { basename, resolve } from 'node:path';
import type { Workspace } from '../../protocol/board.ts';
import { attempt } from '../../seams/process/files.ts';
import type { Caller } from '../caller.ts';
import { HubError } from '../errors.ts';
import { makeOwnFolder } from '../git/own-folder.ts';
import { mainCheckoutOf } from '../git/repository.ts';
import type { Ground } from './ground.ts';
import { Importer } from './importer.ts';
import type { PlanRow } from './plan-table.ts';
import { formerRootOf, moveRecords, repairWorktrees } from './relocation.ts';

export function isInside(path: string, folder: string): boolean {
  return `${path}/`.startsWith(`${folder}/`);
}

export class Workspaces {
  readonly #parts: Pick<Ground, 'store' | 'plans' | 'changed'>;
  readonly #importers = new Map<string, Importer>();

  constructor(parts: Pick<Ground, 'store' | 'plans' | 'changed'>) {
    this.#parts = parts;
  }

  /** The first is the primary one. */
  roots(): string[] {
    return this.#parts.store
      .all<{ root: string }>('SELECT root FROM board_workspaces ORDER BY rowid')
      .map(({ root }) => root);
  }

  list(): Workspace[] {
    return this.roots().map((root) => ({ root, name: basename(root), problem: this.importer(root).problem }));
  }

  /** Starts on first use, and follows the files from then on. */
  importer(root: string): Importer {
    const importer = this.#importers.get(root) ?? new Importer(root, this.#parts);
    this.#importers.set(root, importer);
    importer.catchUp();
    return importer;
  }

  /** Why its plans could not be read, at the last try. */
  problemOf(root: string): string | undefined {
    return this.#importers.get(root)?.problem;
  }

  /** The end of an import in the workspace that is meant, if one is under way. Until then its board is a part of itself. */
  importing(named: string | undefined, caller: Caller): Promise<unknown> | undefined {
    return this.#importers.get(attempt(() => this.rootOf(named, caller)) ?? '')?.underWay();
  }

  /** Returns where it was before, if it is a workspace that has moved. */
  async add(root: string): Promise<string | undefined> {
    makeOwnFolder(root, 'plans');
    const former = formerRootOf(this.#parts, root);
    if (former) {
      this.#forget(former);
      moveRecords(this.#parts, former, root);
    }
    this.#parts.store.run('INSERT OR IGNORE INTO board_workspaces VALUES (?)', root);
    this.#parts.changed();
    await Promise.all([this.importer(root).underWay(), former && repairWorktrees(this.#parts, root)]);
    return former;
  }

  /** Its cards are kept, for if it is added again. */
  remove(root: string): void {
    this.#parts.store.run('DELETE FROM board_workspaces WHERE root = ?', root);
    this.#forget(root);
    this.#parts.changed();
  }

  stop(): void {
    for (const importer of this.#importers.values()) importer.stop();
  }

  /** The innermost one that a folder is in, or else the one whose worktree it is in. */
  around(folder: string | undefined): string | undefined {
    const roots = this.roots().sort((a, b) => b.length - a.length);
    const holding = (path?: string) => roots.find((root) => path && isInside(path, root));
    return holding(folder) ?? holding(folder && mainCheckoutOf(folder));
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
    const row = this.#parts.plans.get(planId, named === undefined ? undefined : this.rootOf(named, {}));
    if (!this.roots().includes(row.root))
      throw new HubError('NOT_FOUND', `plan ${planId} is in a workspace that was removed`);
    return row;
  }

  #forget(root: string): void {
    this.#importers.get(root)?.stop();
    this.#importers.delete(root);
  }
}
