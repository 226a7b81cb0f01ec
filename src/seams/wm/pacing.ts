export const ANSWER_TIMEOUT_MS = 2000;

export class NoAnswerError extends Error {
  constructor(who: string) {
    super(`${who} did not answer within ${ANSWER_TIMEOUT_MS / 1000} s`);
  }
}

export function inTime<Result>(work: Promise<Result>, late: () => Error): Promise<Result> {
  return new Promise((resolve, reject) => {
    const timer = setTimeout(() => reject(late()), ANSWER_TIMEOUT_MS);
    void work.then(resolve, reject).finally(() => clearTimeout(timer));
  });
}

/** Runs one `job` at a time. A call settles with a run that began after it, and calls made meanwhile share one run. */
export function coalesced(job: () => Promise<void>): () => Promise<void> {
  let last = Promise.resolve();
  let isQueued = false;
  function start(): Promise<void> {
    isQueued = false;
    return job();
  }
  return () => {
    if (!isQueued) last = last.then(start, start);
    isQueued = true;
    return last;
  };
}

const FIRST_DELAY_MS = 15;
const LONGEST_DELAY_MS = 30_000;

/** A timer that waits twice as long each time, until it is reset. */
export class Backoff {
  readonly #action: () => void;
  #timer: NodeJS.Timeout | undefined;
  #delayMs = FIRST_DELAY_MS;

  constructor(action: () => void) {
    this.#action = action;
  }

  /** Does nothing once the wait has grown past `giveUpMs`. */
  schedule(giveUpMs = LONGEST_DELAY_MS): void {
    if (this.#timer || this.#delayMs > giveUpMs) return;
    this.#timer = setTimeout(() => {
      this.#timer = undefined;
      this.#action();
    }, this.#delayMs);
    this.#delayMs = Math.min(this.#delayMs * 2, LONGEST_DELAY_MS);
  }

  /** A long wait that is under way starts again as a short one. */
  reset(): void {
    const wasWaiting = this.#timer !== undefined;
    this.cancel();
    this.#delayMs = FIRST_DELAY_MS;
    if (wasWaiting) this.schedule();
  }

  cancel(): void {
    clearTimeout(this.#timer);
    this.#timer = undefined;
  }
}
