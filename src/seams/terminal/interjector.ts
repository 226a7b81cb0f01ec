import { writeSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { codeOf } from '../../protocol/errors.ts';
import { IN, watchInode } from '../process/inotify.ts';
import { withTty } from './owner.ts';

/** Shorter than the gap between a spinner's frames, and far longer than any gap within one. */
const QUIET_MS = 15;
const STALLED_RETRY_MS = 100;

/** Writes only in the pauses of a tty's output: between the halves of an escape sequence, it would garble both. */
export class Interjector {
  readonly #tty: string;
  readonly stop: () => void;
  #printedAt = performance.now();

  constructor(tty: string) {
    this.#tty = tty;
    this.stop = watchInode(tty, IN.MODIFY, () => {
      this.#printedAt = performance.now();
    });
  }

  /** `isWanted` is asked just before each write. */
  async write(text: string, patienceMs: number, isWanted = () => true): Promise<boolean> {
    let rest = Buffer.from(text);
    for (let deadline = performance.now() + patienceMs; performance.now() < deadline; ) {
      await sleep(Math.max(1, this.#printedAt + QUIET_MS - performance.now()));
      // Timers run before I/O, so a write may be waiting to be reported.
      await new Promise(setImmediate);
      if (performance.now() - this.#printedAt < QUIET_MS) continue;
      if (!isWanted()) return false;
      try {
        // A tty that is filling up takes only a part.
        rest = rest.subarray(withTty(this.#tty, (fd) => writeSync(fd, rest)));
        if (rest.length === 0) return true;
        deadline = Number.POSITIVE_INFINITY;
      } catch (error) {
        if (codeOf(error) !== 'EAGAIN') throw error;
        await sleep(STALLED_RETRY_MS);
      }
    }
    return false;
  }
}
