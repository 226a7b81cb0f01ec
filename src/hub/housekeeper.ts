/** Drops what is past its retention: at the start, and then only when something is added, so an idle hub needs no timer. */
const MAX_INTERVAL_MS = 3_600_000;

export class Housekeeper {
  readonly #keepMs: number;
  readonly #forget: (before: number) => void;
  #dueAt = 0;

  constructor(keepMs: number, forget: (before: number) => void) {
    this.#keepMs = keepMs;
    this.#forget = forget;
    this.tidyIfDue();
  }

  tidyIfDue(): void {
    const now = Date.now();
    if (now < this.#dueAt) return;
    this.#dueAt = now + Math.min(this.#keepMs, MAX_INTERVAL_MS);
    this.#forget(now - this.#keepMs);
  }
}
