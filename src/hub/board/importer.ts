/** Keeps one workspace's cards in step with its plan files. */
import { statSync } from 'node:fs';
import { join } from 'node:path';
import { messageOf } from '../../protocol/errors.ts';
import { attempt } from '../../seams/process/files.ts';
import { ANY_CHANGE, watchFolder } from '../../seams/process/folder-watch.ts';
import { IN } from '../../seams/process/inotify.ts';
import type { Stop } from '../../seams/process/native.ts';
import { ownPath } from '../git/own-folder.ts';
import { Signal } from '../signal.ts';
import type { Ground } from './ground.ts';
import { changesFor, type Imported, importSteps, type Steps } from './import-steps.ts';
import { isPlanName, PLANS_FOLDER, readPlanFile } from './plan-folder.ts';

/** A save is several events. Its end is a pause this long, and a stream of them is read this often. */
const QUIET_MS = 20;
const LONGEST_WAIT_MS = 250;
/** How long an import holds up the hub's other work at a time. */
const SLICE_MS = 5;

type Parts = Pick<Ground, 'store' | 'plans' | 'changed'>;
type Ending = { imported: Imported } | { error: unknown };

export class Importer {
  /** Why the last import failed. */
  problem?: string;
  readonly #root: string;
  readonly #parts: Parts;
  readonly #ended = new Signal<Ending>();
  /** Holds `undefined` when any file may have changed. */
  readonly #pending = new Set<string | undefined>();
  #pendingSince = 0;
  #timer?: NodeJS.Timeout;
  #watched?: { inodes: string; stop: Stop };
  #steps?: Steps<Imported>;
  #nextSlice?: NodeJS.Immediate;

  constructor(root: string, parts: Parts) {
    this.#root = root;
    this.#parts = parts;
  }

  stop(): void {
    this.#watched?.stop();
    clearTimeout(this.#timer);
    clearImmediate(this.#nextSlice);
    this.#steps = undefined;
    this.#ended.emit({ error: new Error(`${this.#root} is no longer a workspace`) });
  }

  /** Starts, or tries again what failed. A watch stays with a folder that is moved away, and hears nothing of it. */
  catchUp(): void {
    const inodes = [this.#root, join(this.#root, '.switchboard')].map(inodeOf).join();
    if (inodes !== this.#watched?.inodes) {
      this.#watched?.stop();
      const stop = watchFolder(join(this.#root, PLANS_FOLDER), ANY_CHANGE | IN.ATTRIB, (name) => this.#notice(name));
      this.#watched = { inodes, stop };
    } else if (!this.problem) return;
    this.#pending.add(undefined);
    if (!this.#steps) this.#work(SLICE_MS);
  }

  /** The end of the import that is under way, if one is. */
  underWay(): Promise<Ending> | undefined {
    return this.#steps && this.#nextEnding();
  }

  /** Looks at every file. */
  async rescan(): Promise<Imported> {
    while (this.#steps) await this.underWay();
    this.#pending.add(undefined);
    const ending = this.#nextEnding();
    this.#work(SLICE_MS);
    return importedBy(await ending);
  }

  /** Without a pause: what is known to have changed, and these files too. `undefined` stands for every file. */
  importNow(...names: (string | undefined)[]): void {
    if (this.#steps) this.#work(Number.POSITIVE_INFINITY);
    for (const name of names) this.#pending.add(name);
    importedBy(this.#work(Number.POSITIVE_INFINITY) as Ending);
  }

  /** For a file that the hub has just made, which is no card come back, whatever it resembles. Returns the card's id. */
  importAsNew(name: string): string | undefined {
    const file = readPlanFile(ownPath(this.#root, 'plans'), name);
    return file && this.#parts.plans.insert(this.#root, changesFor(file));
  }

  #nextEnding(): Promise<Ending> {
    return new Promise((resolve) => {
      const stop = this.#ended.on((ending) => {
        stop();
        resolve(ending);
      });
    });
  }

  #notice(name?: string): void {
    if (name !== undefined && !isPlanName(name)) return;
    this.#pending.add(name);
    this.#importSoon();
  }

  #importSoon(): void {
    if (!this.#timer) {
      this.#pendingSince = performance.now();
      this.#timer = setTimeout(() => {
        this.#timer = undefined;
        if (!this.#steps && this.#pending.size > 0) this.#work(SLICE_MS);
      }, QUIET_MS);
    } else if (performance.now() - this.#pendingSince < LONGEST_WAIT_MS) this.#timer.refresh();
  }

  /** Goes on with the import that is under way, or begins one. Nothing if it is to go on later. */
  #work(forMs: number): Ending | undefined {
    clearImmediate(this.#nextSlice);
    if (!this.#steps) {
      // A failed import may have left any file unread.
      this.#steps = importSteps(this.#parts, this.#root, this.problem ? [undefined] : [...this.#pending]);
      this.#pending.clear();
    }
    try {
      for (const until = performance.now() + forMs; performance.now() < until; ) {
        const step = this.#steps.next();
        if (step.done) return this.#end({ imported: step.value });
      }
    } catch (error) {
      return this.#end({ error });
    }
    this.#nextSlice = setImmediate(() => this.#work(SLICE_MS));
    return undefined;
  }

  #end(ending: Ending): Ending {
    const problem = 'error' in ending ? messageOf(ending.error) : undefined;
    if (problem !== this.problem) this.#parts.changed();
    [this.problem, this.#steps] = [problem, undefined];
    if (this.#pending.size > 0) this.#importSoon();
    this.#ended.emit(ending);
    return ending;
  }
}

function inodeOf(path: string): string {
  const stats = attempt(() => statSync(path, { throwIfNoEntry: false }));
  return `${stats?.dev}:${stats?.ino}`;
}

function importedBy(ending: Ending): Imported {
  if ('error' in ending) throw ending.error;
  return ending.imported;
}
