/** Every server shares one executable, so most of its launches are about another server, or change nothing. */
import { attempt, readSmallFile } from '../../process/files.ts';

/** Counts what the server draws. Replies to commands, ours among them, are sent in a way that is not counted. */
function bytesWrittenBy(pid: number): string | undefined {
  return attempt(() => /^wchar: ([1-9]\d*)$/m.exec(readSmallFile(`/proc/${pid}/io`))?.[1]);
}

/** Passes a launch on only if the server has drawn since it was last listed, as it must to show another pane. */
export class LaunchFilter {
  readonly #server: number;
  readonly #drawn: () => void;
  /** By delay. */
  readonly #timers = new Map<number, NodeJS.Timeout>();
  #written: string | undefined;

  constructor(server: number, drawn: () => void) {
    this.#server = server;
    this.#drawn = drawn;
  }

  aboutToList(): void {
    this.#written = bytesWrittenBy(this.#server);
  }

  /** Launches that overlap share their looks, but the last look is counted from the last launch. */
  lookAfter(delaysMs: readonly number[]): void {
    this.#timers.get(Math.max(...delaysMs))?.refresh();
    for (const delay of delaysMs) {
      if (!this.#timers.has(delay))
        this.#timers.set(
          delay,
          setTimeout(() => this.#look(delay), delay),
        );
    }
  }

  stop(): void {
    for (const timer of this.#timers.values()) clearTimeout(timer);
    this.#timers.clear();
  }

  #look(delay: number): void {
    this.#timers.delete(delay);
    if (this.#written === undefined || this.#written !== bytesWrittenBy(this.#server)) this.#drawn();
  }
}
