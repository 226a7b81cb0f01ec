import { messageOf } from '../protocol/errors.ts';
import { log } from '../protocol/log.ts';

/** Tells other parts of the hub that something happened. A listener that throws does not stop the rest. */
export class Signal<Value = void> {
  readonly #listeners = new Set<(value: Value) => unknown>();

  /** Returns what stops listening, which is safe to call twice. */
  on(listener: (value: Value) => unknown): () => void {
    this.#listeners.add(listener);
    return () => void this.#listeners.delete(listener);
  }

  emit(value: Value): void {
    for (const listener of [...this.#listeners]) {
      (async () => listener(value))().catch((error) => log(`internal error: ${messageOf(error)}`));
    }
  }
}
