import { realpathSync } from 'node:fs';
import { attempt } from './files.ts';
import { IN, watchInode } from './inotify.ts';
import type { Stop } from './native.ts';

/** Upgrades and one-off builds keep adding paths, so the oldest give way. */
const MAX_PATHS = 128;

/** Tells when one of the given executables, or anything in one of the given folders, is opened. */
export class LaunchWatch {
  readonly #launched: () => void;
  readonly #stops = new Map<string, Stop>();

  constructor(launched: () => void) {
    this.#launched = launched;
  }

  /** Call it again after an upgrade: a watch follows the file, not the path. */
  add(path: string): void {
    const target = attempt(() => realpathSync.native(path));
    const stop = target && attempt(() => watchInode(target, IN.OPEN, () => this.#launched()));
    if (!stop) return;
    this.#remove(target);
    this.#stops.set(target, stop);
    const [oldest = ''] = this.#stops.keys();
    if (this.#stops.size > MAX_PATHS) this.#remove(oldest);
  }

  #remove(target: string): void {
    this.#stops.get(target)?.();
    this.#stops.delete(target);
  }
}
