/** One import, in small steps, so that its caller can let other work in between. */
import { existsSync, lstatSync } from 'node:fs';
import { join } from 'node:path';
import { HubError } from '../errors.ts';
import { ownPath } from '../git/own-folder.ts';
import { matchCards } from './card-match.ts';
import type { Ground } from './ground.ts';
import type { Declared } from './plan-file.ts';
import { listPlanFiles, type PlanFile, readPlanFile, stampOf, stemOf } from './plan-folder.ts';
import { type Changes, now, type PlanRow, type PlanTable } from './plan-table.ts';

/** Each transaction is synced to disk. */
const WRITES_AT_ONCE = 200;

export interface Imported {
  readonly added: number;
  readonly updated: number;
  readonly removed: number;
}

export type Steps<Result> = Generator<void, Result, void>;

export function changesFor({ file, stamp, identity, hash, problem, declared }: PlanFile, row?: PlanRow): Changes {
  const before: Declared = JSON.parse(row?.declared ?? '{}');
  // What a broken file fails to say is not thereby unsaid.
  const after: Declared = problem ? { ...before, ...JSON.parse(JSON.stringify(declared)) } : declared;
  const field = (name: 'topic' | 'complexity' | 'tags' | 'project', blank: string) =>
    row && after[name] === before[name] ? row[name] : (after[name] ?? blank);
  return {
    ...{ file, stamp, identity, hash, problem: problem ?? null, missingSince: null, declared: JSON.stringify(after) },
    topic: after.topic === undefined ? stemOf(file) : field('topic', ''),
    complexity: field('complexity', 'Unknown'),
    tags: field('tags', ''),
    project: field('project', ''),
  };
}

/** Says whether the card changed, and not only the file's times. It is read afresh, since other work has come between. */
function update(plans: PlanTable, planId: string, file: PlanFile): boolean {
  const row = plans.read(planId);
  if (!row) return false;
  const isSame =
    !row.missingSince && row.file === file.file && row.hash === file.hash && row.problem === (file.problem ?? null);
  if (!isSame) plans.update(planId, changesFor(file, row));
  else if (row.stamp !== file.stamp) {
    plans.update(planId, { stamp: file.stamp, identity: file.identity, updatedAt: row.updatedAt });
  }
  return !isSame;
}

/** The files that are not as their cards last saw them. None is opened. */
function* changedNames(folder: string, rows: readonly PlanRow[]): Steps<string[]> {
  const stamps = new Map(rows.filter((row) => !row.missingSince).map(({ file, stamp }) => [file, stamp]));
  const names = [];
  for (const name of new Set([...listPlanFiles(folder), ...stamps.keys()])) {
    const stats = lstatSync(join(folder, name), { throwIfNoEntry: false });
    if ((stats && stampOf(stats)) !== stamps.get(name)) names.push(name);
    yield;
  }
  return names;
}

/** `undefined` among the names stands for a look at every file. */
export function* importSteps(
  { store, plans }: Pick<Ground, 'store' | 'plans'>,
  root: string,
  asked: readonly (string | undefined)[],
): Steps<Imported> {
  // An unmounted disk is not an empty board.
  if (!existsSync(root)) {
    throw new HubError(
      'CONFLICT',
      `${root} is not there; if it has moved, run \`switchboard-hub init\` where it is now`,
    );
  }
  const folder = ownPath(root, 'plans');
  const rows = plans.all(root);
  const changed = asked.includes(undefined) ? yield* changedNames(folder, rows) : [];
  const names = new Set([...asked.filter((name) => name !== undefined), ...changed]);
  const files: PlanFile[] = [];
  for (const name of [...names].sort()) {
    const file = readPlanFile(folder, name);
    if (file) files.push(file);
    yield;
  }
  const unsettled = rows.filter((row) => row.missingSince || names.has(row.file));
  const matches = matchCards(unsettled, files, Date.now());
  const matched = new Set(matches.values());
  const left = unsettled.filter((row) => !row.missingSince && !matched.has(row));
  let updated = 0;
  const writes = [
    ...left.map((row) => () => plans.update(row.planId, { missingSince: now() })),
    ...files.map((file) => () => {
      const row = matches.get(file);
      if (row) updated += Number(update(plans, row.planId, file));
      else plans.insert(root, changesFor(file));
    }),
  ];
  while (writes.length > 0) {
    store.transaction(() => writes.splice(0, WRITES_AT_ONCE).map((write) => write()));
    // Or the next read would take them all back in at once.
    plans.refresh();
    if (writes.length > 0) yield;
  }
  return { added: files.length - matches.size, updated, removed: left.length };
}
