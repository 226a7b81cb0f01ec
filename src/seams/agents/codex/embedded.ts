/** The threads of a TUI that runs without the shared server, from the files that it holds open. */
import { join } from 'node:path';
import { attempt, listFolder, readSmallFile } from '../../process/files.ts';
import { APPEARED, watchFolder } from '../../process/folder-watch.ts';
import type { Stop } from '../../process/native.ts';
import { heldThreads, loadTime } from './host.ts';
import { parseRolloutHead } from './rollout.ts';
import { creationTime, descendantsOf, type Thread } from './threads.ts';
import type { Tui } from './tui.ts';

const HOUR_MS = 3_600_000;
/** A rollout is filed under the local date, in a time zone that need not be ours. */
const ZONE_OFFSETS_MS = [-12 * HOUR_MS, 0, 14 * HOUR_MS];
/** A child's rollout follows its lock at once. Only a root stays without one. */
const CHILD_ROLLOUT_WAIT_MS = 250;

interface HeldThread extends Thread {
  readonly loadedAt: number;
  /** Nothing until its rollout says whose it is. */
  readonly isInternal?: boolean;
}

export interface Family {
  readonly root: Thread & { readonly loadedAt: number };
  readonly children: readonly Thread[];
}

export class EmbeddedThreads {
  readonly #tui: Tui;
  readonly #changed: () => void;
  readonly #dayWatches = new Map<string, Stop>();
  #threads: HeldThread[] = [];

  /** `changed` is called when a rollout may have appeared. */
  constructor(tui: Tui, changed: () => void) {
    this.#tui = tui;
    this.#changed = changed;
  }

  /** The threads that it left stay loaded for a while, so the one on screen is the root that was loaded last. */
  read(): Family | undefined {
    const { process, session } = this.#tui;
    const held = [...heldThreads(process.pid)];
    this.#watch(new Set(held.flatMap(([id]) => this.#dayFolders(id))));
    this.#threads = held.map(([id, path]) => this.#describe(id, path));
    const { conversation, turn } = session.current();
    const isRoot = ({ id, parentId, isInternal, loadedAt }: HeldThread) => {
      if (isInternal !== undefined) return !parentId && !isInternal;
      if (id === conversation?.id || held.length === 1) return true;
      return !turn?.running && Date.now() - loadedAt >= CHILD_ROLLOUT_WAIT_MS;
    };
    const [root] = this.#threads.filter(isRoot).sort((a, b) => b.loadedAt - a.loadedAt || (a.id < b.id ? 1 : -1));
    return root && { root, children: descendantsOf(root.id, this.#threads) };
  }

  stop(): void {
    this.#watch(new Set());
  }

  #describe(id: string, openPath: string | undefined): HeldThread {
    const known = this.#threads.find((thread) => thread.id === id);
    const loadedAt = Math.max(loadTime(this.#tui.home, id), this.#tui.process.startedAt);
    const path = openPath ?? known?.path ?? this.#findRollout(id);
    if (known?.isInternal !== undefined) return { ...known, path, loadedAt };
    const head = path ? parseRolloutHead(attempt(() => readSmallFile(this.#tui.reach(path))) ?? '') : undefined;
    return { ...head, id, path, loadedAt };
  }

  #dayFolders(id: string): string[] {
    const createdAt = creationTime(id);
    if (createdAt === undefined) return [];
    const days = ZONE_OFFSETS_MS.map((offset) => new Date(createdAt + offset).toISOString().slice(0, 10));
    return [...new Set(days)].map((day) => join(this.#tui.home, 'sessions', ...day.split('-')));
  }

  #findRollout(id: string): string | undefined {
    const isIts = (name: string) => name.includes(id) && name.endsWith('.jsonl');
    const inFolder = (folder: string) =>
      listFolder(folder)
        .filter(isIts)
        .map((name) => join(folder, name));
    return this.#dayFolders(id).flatMap(inFolder).at(-1);
  }

  #watch(folders: ReadonlySet<string>): void {
    for (const [folder, stop] of this.#dayWatches) {
      if (folders.has(folder)) continue;
      stop();
      this.#dayWatches.delete(folder);
    }
    for (const folder of folders) {
      if (!this.#dayWatches.has(folder)) this.#dayWatches.set(folder, watchFolder(folder, APPEARED, this.#changed));
    }
  }
}
