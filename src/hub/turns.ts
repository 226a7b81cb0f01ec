/** Runs work one piece at a time for each key, in the order asked. */
export class Turns {
  readonly #last = new Map<string, Promise<unknown>>();

  take<Result>(key: string, work: () => Result | Promise<Result>): Promise<Result> {
    const result = (this.#last.get(key) ?? Promise.resolve()).then(work);
    const forget = () => this.#last.get(key) === over && this.#last.delete(key);
    const over: Promise<unknown> = result.then(forget, forget);
    this.#last.set(key, over);
    return result;
  }
}
