/** Keeps one workspace's cards in step with its plan files. */
import { existsSync, lstatSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { messageOf } from '../../protocol/errors.ts';
import { attempt } from '../../seams/process/files.ts';
import { ANY_CHANGE, watchFolder } from '../../seams/process/folder-watch.ts';
import { IN } from '../../seams/process/inotify.ts';
import { HubError } from '../errors.ts';
import { ownPath } from '../git/own-folder.ts';
import type { Store } from '../store.ts';
import { matchCards } from './card-match.ts';
import type { Declared } from './plan-file.ts';
import { isPlanName, PLANS_FOLDER, type PlanFile, readPlanFile, stampOf, stemOf } from './plan-folder.ts';
import { type Changes, now, type PlanRow, type PlanTable } from './plan-table.ts';

/** A save is several events. Its end is a pause this long, and a stream of them is read this often. */
const QUIET_MS = 20;
const LONGEST_WAIT_MS = 250;

export interface Imported {
  readonly added: number;
  readonly updated: number;
  readonly removed: number;
}

function changesFor({ file, stamp, identity, hash, problem, declared }: PlanFile, row?: PlanRow): Changes {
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

export class Importer {
  /** Why the last import failed. */
  problem?: string;
  readonly #root: string;
  readonly #store: Store;
  readonly #plans: PlanTable;
  readonly #changed: () => void;
  readonly #stopWatching: () => void;
  /** Holds `undefined` when any file may have changed. */
  readonly #pending = new Set<string | undefined>([undefined]);
  #pendingSince = 0;
  #timer?: NodeJS.Timeout;

  constructor(root: string, store: Store, plans: PlanTable, changed: () => void) {
    this.#root = root;
    this.#store = store;
    this.#plans = plans;
    this.#changed = changed;
    this.#stopWatching = watchFolder(join(root, PLANS_FOLDER), ANY_CHANGE | IN.ATTRIB, (name) => this.#notice(name));
    attempt(() => this.import());
  }

  stop(): void {
    this.#stopWatching();
    clearTimeout(this.#timer);
  }

  /** Tries again what failed. Nothing else would, until the next change. */
  catchUp(): void {
    if (this.problem) attempt(() => this.import());
  }

  /** Reads what is known to have changed, and these files too. `undefined` stands for a look at every file. */
  import(...names: (string | undefined)[]): Imported {
    clearTimeout(this.#timer);
    this.#timer = undefined;
    for (const name of names) this.#pending.add(name);
    const problemBefore = this.problem;
    try {
      const imported = this.#importPending();
      this.#pending.clear();
      this.problem = undefined;
      return imported;
    } catch (error) {
      this.problem = messageOf(error);
      throw error;
    } finally {
      if (this.problem !== problemBefore) this.#changed();
    }
  }

  /** For a file that the hub has just made, which is no card come back, whatever it resembles. */
  importAsNew(name: string): void {
    const file = readPlanFile(ownPath(this.#root, 'plans'), name);
    if (file) this.#plans.insert(this.#root, changesFor(file));
  }

  #notice(name?: string): void {
    if (name !== undefined && !isPlanName(name)) return;
    this.#pending.add(name);
    if (!this.#timer) {
      this.#pendingSince = performance.now();
      this.#timer = setTimeout(() => attempt(() => this.import()), QUIET_MS);
    } else if (performance.now() - this.#pendingSince < LONGEST_WAIT_MS) this.#timer.refresh();
  }

  #changedNames(folder: string, rows: readonly PlanRow[]): Set<string> {
    const names = new Set([...this.#pending].filter((name) => name !== undefined));
    if (!this.#pending.has(undefined)) return names;
    const stamps = new Map(rows.filter((row) => !row.missingSince).map(({ file, stamp }) => [file, stamp]));
    const listed = existsSync(folder) ? readdirSync(folder).filter(isPlanName) : [];
    for (const name of new Set([...listed, ...stamps.keys()])) {
      const stats = lstatSync(join(folder, name), { throwIfNoEntry: false });
      if ((stats && stampOf(stats)) !== stamps.get(name)) names.add(name);
    }
    return names;
  }

  #importPending(): Imported {
    // An unmounted disk is not an empty board.
    if (!existsSync(this.#root)) throw new HubError('CONFLICT', `${this.#root} is not there`);
    const folder = ownPath(this.#root, 'plans');
    const rows = this.#plans.all(this.#root);
    const names = this.#changedNames(folder, rows);
    const files = [...names].sort().flatMap((name) => readPlanFile(folder, name) ?? []);
    const unsettled = rows.filter((row) => row.missingSince || names.has(row.file));
    const matches = matchCards(unsettled, files, Date.now());
    const matched = new Set(matches.values());
    const left = unsettled.filter((row) => !row.missingSince && !matched.has(row));
    let updated = 0;
    if (names.size > 0) {
      this.#store.transaction(() => {
        for (const { planId } of left) this.#plans.update(planId, { missingSince: now() });
        for (const file of files) {
          const row = matches.get(file);
          if (row) updated += Number(this.#update(row, file));
          else this.#plans.insert(this.#root, changesFor(file));
        }
      });
    }
    return { added: files.length - matches.size, updated, removed: left.length };
  }

  /** Says whether the card changed, and not only the file's times. */
  #update(row: PlanRow, file: PlanFile): boolean {
    const isSame =
      !row.missingSince && row.file === file.file && row.hash === file.hash && row.problem === (file.problem ?? null);
    if (!isSame) this.#plans.update(row.planId, changesFor(file, row));
    else if (row.stamp !== file.stamp) {
      this.#plans.update(row.planId, { stamp: file.stamp, identity: file.identity, updatedAt: row.updatedAt });
    }
    return !isSame;
  }
}
