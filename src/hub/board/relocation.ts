/** A repository that was moved or renamed takes its board along. */
import { existsSync } from 'node:fs';
import { ownPath } from '../git/own-folder.ts';
import { tryGit } from '../git/run.ts';
import type { Ground } from './ground.ts';
import { listPlanFiles, readPlanFile } from './plan-folder.ts';

const FILES_COMPARED = 50;
const TABLES = ['board_workspaces', 'board_worktrees', 'board_seats', 'board_reports', 'board_missions'];

type Parts = Pick<Ground, 'store' | 'plans'>;

/** Most of its plans are here, by name, and most of those by text too. */
function hasPlansOf({ plans }: Parts, former: string, root: string): boolean {
  const folder = ownPath(root, 'plans');
  const names = new Set(listPlanFiles(folder));
  const rows = plans.all(former);
  // A move to another disk deletes every file.
  const last = rows.some((row) => !row.missingSince) ? rows.filter((row) => !row.missingSince) : rows;
  const shared = last.filter(({ file }) => names.has(file));
  const compared = shared.slice(0, FILES_COMPARED);
  const same = compared.filter(({ file, hash }) => readPlanFile(folder, file)?.hash === hash);
  return shared.length * 2 > last.length && same.length * 2 > compared.length;
}

/** The root, now gone, whose board belongs to this one. */
export function formerRootOf(parts: Parts, root: string): string | undefined {
  const known = parts.store.all<{ root: string }>('SELECT DISTINCT root FROM board_plans').map((row) => row.root);
  if (known.includes(root)) return undefined;
  return known.find((former) => !existsSync(former) && hasPlansOf(parts, former, root));
}

export function moveRecords({ store, plans }: Parts, former: string, root: string): void {
  store.transaction(() => {
    store.run('UPDATE board_worktrees SET path = ?1 || substr(path, length(?2) + 1) WHERE root = ?2', root, former);
    for (const table of TABLES) store.run(`UPDATE OR REPLACE ${table} SET root = ? WHERE root = ?`, root, former);
    plans.moveAll(former, root);
  });
}

/** Git links a worktree and its repository by absolute paths. One that it cannot mend says so on its card. */
export async function repairWorktrees({ store }: Parts, root: string): Promise<void> {
  const sql = "SELECT path FROM board_worktrees WHERE root = ? AND status = 'active'";
  for (const { path } of store.all<{ path: string }>(sql, root)) await tryGit(root, 'worktree', 'repair', path);
}
