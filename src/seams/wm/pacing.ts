export const ANSWER_TIMEOUT_MS = 2000;

export class NoAnswerError extends Error {
  constructor(who: string) {
    super(`${who} did not answer within ${ANSWER_TIMEOUT_MS / 1000} s`);
  }
}

/** Puts a time limit on work, and can fail all that is still waiting. */
export class Deadlines {
  readonly #waiting = new Set<(cause: Error) => void>();

  async keep<Result>(work: Promise<Result>, late: () => Error): Promise<Result> {
    let fail: (cause: Error) => void = () => {};
    const timer = setTimeout(() => fail(late()), ANSWER_TIMEOUT_MS);
    try {
      return await new Promise((resolve, reject) => {
        fail = reject;
        this.#waiting.add(fail);
        work.then(resolve, reject);
      });
    } finally {
      clearTimeout(timer);
      this.#waiting.delete(fail);
    }
  }

  failAll(cause: Error): void {
    for (const fail of this.#waiting) fail(cause);
  }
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

  /** Acts after the shortest wait, without putting off an action that is as near. */
  soon(): void {
    if (this.#delayMs > 2 * FIRST_DELAY_MS) this.cancel();
    if (!this.#timer) this.reset();
    this.schedule();
  }

  reset(): void {
    this.#delayMs = FIRST_DELAY_MS;
  }

  cancel(): void {
    clearTimeout(this.#timer);
    this.#timer = undefined;
  }
}
