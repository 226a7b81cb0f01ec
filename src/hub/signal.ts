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
      if (!this.#listeners.has(listener)) continue;
      (async () => listener(value))().catch((error) => log(`internal error: ${messageOf(error)}`));
    }
  }
}

/** The first truthy result of `probe`, tried now and at each cue. Nothing at the timeout. An abort throws. */
export async function waitFor<Found, Value>(
  probe: (cause?: Value) => Found,
  cue: Signal<Value>,
  timeoutMs: number,
  abort?: AbortSignal,
): Promise<Found | undefined> {
  abort?.throwIfAborted();
  const atOnce = probe();
  if (atOnce || timeoutMs <= 0) return atOnce;
  return new Promise((resolve, reject) => {
    const timer = setTimeout(() => end(() => resolve(undefined)), timeoutMs);
    const giveUp = () => end(() => reject(abort?.reason));
    abort?.addEventListener('abort', giveUp);
    const stop = cue.on((cause) => {
      try {
        const found = probe(cause);
        if (found) end(() => resolve(found));
      } catch (error) {
        end(() => reject(error));
      }
    });
    // At once, so that a probe which takes something never runs for a caller who is gone.
    function end(settle: () => void): void {
      stop();
      clearTimeout(timer);
      abort?.removeEventListener('abort', giveUp);
      settle();
    }
  });
}
