const LINE_FEED = 0x0a;

/** Splits bytes on line feeds alone, since JSON text may hold U+2028, and never holds more than its limit. */
export class LineSplitter {
  readonly #maxBytes: number;
  #parts: Buffer[] = [];
  #held = 0;
  #skipping = false;

  constructor(maxBytes: number) {
    this.#maxBytes = maxBytes;
  }

  get heldBytes(): number {
    return this.#held;
  }

  /** Returns the completed lines. A line past the limit gives one `null`, as soon as it passes. Keeps `chunk`. */
  push(chunk: Buffer): (string | null)[] {
    const lines: (string | null)[] = [];
    for (let start = 0; start < chunk.length; ) {
      const feed = chunk.indexOf(LINE_FEED, start);
      const end = feed < 0 ? chunk.length : feed;
      if (!this.#skipping && this.#held + end - start > this.#maxBytes) {
        lines.push(null);
        this.skipLine();
      }
      if (this.#skipping) {
        this.#skipping = feed < 0;
      } else if (feed < 0) {
        this.#parts.push(chunk.subarray(start));
        this.#held += end - start;
      } else if (this.#held === 0) {
        lines.push(chunk.toString('utf8', start, end));
      } else {
        this.#parts.push(chunk.subarray(start, end));
        lines.push(this.takeRest());
      }
      start = end + 1;
    }
    return lines;
  }

  /** Returns the unfinished line and forgets it. */
  takeRest(): string {
    const rest = Buffer.concat(this.#parts).toString();
    this.#parts = [];
    this.#held = 0;
    return rest;
  }

  /** Discards everything up to the next line feed. */
  skipLine(): void {
    this.#parts = [];
    this.#held = 0;
    this.#skipping = true;
  }
}
