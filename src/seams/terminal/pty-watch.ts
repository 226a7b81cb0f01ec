/** Tells when a terminal may have opened or closed a tab. The kernel reports every pty on the machine, not only its. */
import { APPEARED, VANISHED, watchFolder } from '../process/folder-watch.ts';
import type { Stop } from '../process/native.ts';

const MIN_WAIT_MS = 30;
const MAX_WAIT_MS = 4000;

/** Deaf while it waits, and it waits longer while ptys keep coming, so a busy machine costs a bounded number of looks. */
export class PtyWatch {
  readonly #look: () => void;
  #stopWatch: Stop | undefined;
  #timer: NodeJS.Timeout | undefined;
  #waitMs = MIN_WAIT_MS;
  #lookedAt = Number.NEGATIVE_INFINITY;

  constructor(look: () => void) {
    this.#look = look;
  }

  start(): void {
    if (!this.#timer) this.#stopWatch ??= watchFolder('/dev/pts', APPEARED | VANISHED, () => this.#wait());
  }

  stop(): void {
    clearTimeout(this.#timer);
    this.#stopWatch?.();
    this.#stopWatch = this.#timer = undefined;
  }

  #wait(): void {
    this.stop();
    const wasQuiet = performance.now() - this.#lookedAt > MAX_WAIT_MS;
    this.#waitMs = wasQuiet ? MIN_WAIT_MS : Math.min(this.#waitMs * 2, MAX_WAIT_MS);
    this.#timer = setTimeout(() => {
      this.#timer = undefined;
      this.#lookedAt = performance.now();
      this.start();
      this.#look();
    }, this.#waitMs);
  }
}
