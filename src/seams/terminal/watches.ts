/** Signs that a terminal's active pane may have changed. No terminal is polled, and output is never a sign. */
import { attempt } from '../process/files.ts';
import { IN, watchInode } from '../process/inotify.ts';
import type { Stop } from '../process/native.ts';

/** A read that returned something. */
const IN_ACCESS = 0x1;

/** One watch for each key of a set that changes. */
export class WatchSet<Key> {
  readonly #start: (key: Key) => Stop;
  readonly #stops = new Map<Key, Stop>();

  constructor(start: (key: Key) => Stop) {
    this.#start = start;
  }

  keep(keys: Iterable<Key>): void {
    const wanted = new Set(keys);
    for (const [key, stop] of this.#stops) {
      if (wanted.has(key)) continue;
      this.#stops.delete(key);
      stop();
    }
    for (const key of wanted) {
      const stop = this.#stops.has(key) ? undefined : attempt(() => this.#start(key));
      if (stop) this.#stops.set(key, stop);
    }
  }

  /** For a watch that has ended by itself, so that the key can be watched anew. */
  forget(key: Key): void {
    this.#stops.delete(key);
  }
}

/** Tells that a program has read input from its tty, and nothing of what the input was. */
export function watchInput(typed: (tty: string) => void): WatchSet<string> {
  const watches: WatchSet<string> = new WatchSet((tty) =>
    watchInode(tty, IN_ACCESS, (event) => {
      if (event & IN.IGNORED) watches.forget(tty);
      else if (event & IN_ACCESS) typed(tty);
    }),
  );
  return watches;
}
