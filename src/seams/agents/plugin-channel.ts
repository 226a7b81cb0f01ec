/**
 * The way back to a plugin. It keeps one `poll` hook waiting, which is released with a command, and it tells the outcome
 * in a `result` hook. A command is handed over once at most, and is kept by neither side.
 */
import * as v from 'valibot';
import { parseOrNothing } from '../../protocol/json.ts';
import type { Answer } from '../../protocol/prompts.ts';
import type { HeldHook } from './control.ts';

export type Command =
  | { readonly type: 'answer'; readonly request: string; readonly answer: Answer }
  | { readonly type: 'send'; readonly text: string }
  | { readonly type: 'replies'; readonly count: number };

export interface Order {
  readonly id: string;
  /** A plugin that reads it later, as after a suspension, must not act: its sender has been told that it failed. */
  readonly expiresAt: number;
  readonly command: Command;
}

const resultSchema = v.object({
  id: v.string(),
  error: v.optional(v.string()),
  delivery: v.optional(
    v.object({ outcome: v.picklist(['delivered', 'queued', 'unsupported']), detail: v.optional(v.string()) }),
  ),
  replies: v.optional(v.array(v.string())),
});

export type Result = v.InferOutput<typeof resultSchema>;
export type Outcome = Omit<Result, 'id'>;

const ORDER_LIFE_MS = 3500;
/** Time for the plugin's own account of a failure to arrive. */
const RESULT_WAIT_MS = ORDER_LIFE_MS + 300;

export class PluginChannel {
  readonly #unsent = new Map<string, Order>();
  readonly #awaited = new Map<string, (outcome: Outcome) => void>();
  #poll: HeldHook | undefined;

  polled(poll: HeldHook): void {
    this.#poll?.release();
    this.#poll = poll;
    this.#handOver();
  }

  resulted(payload: unknown): void {
    const result = parseOrNothing(resultSchema, payload);
    if (result) this.#awaited.get(result.id)?.(result);
  }

  async run(command: Command): Promise<Outcome> {
    const id = crypto.randomUUID();
    const outcome = await new Promise<Outcome>((resolve) => {
      const settle = (outcome: Outcome): void => {
        clearTimeout(timer);
        this.#unsent.delete(id);
        this.#awaited.delete(id);
        resolve(outcome);
      };
      const timer = setTimeout(settle, RESULT_WAIT_MS, { error: 'its plugin did not respond' });
      this.#awaited.set(id, settle);
      this.#unsent.set(id, { id, expiresAt: Date.now() + ORDER_LIFE_MS, command });
      this.#handOver();
    });
    if (outcome.error !== undefined) throw new Error(outcome.error);
    return outcome;
  }

  close(): void {
    this.#poll?.release();
    this.#poll = undefined;
    for (const settle of this.#awaited.values()) settle({ error: 'the session has ended' });
  }

  #handOver(): void {
    const [order] = this.#unsent.values();
    if (!order || !this.#poll || this.#poll.abandoned.aborted) return;
    this.#unsent.delete(order.id);
    this.#poll.release(JSON.stringify(order));
    this.#poll = undefined;
  }
}
