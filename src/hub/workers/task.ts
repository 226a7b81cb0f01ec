/** One turn of a worker, and what it has produced so far. */
import type { Catalog } from '../../history/pricing/catalog.ts';
import type { TurnEnd } from './drivers/driver.ts';
import { deferred } from './drivers/json-lines.ts';
import { Meter } from './meter.ts';
import type { Ticket } from './service.ts';
import type { Outcome } from './tickets.ts';

export class Task {
  readonly prompt: string;
  /** A message has none. */
  readonly ticket: Ticket | undefined;
  readonly meter: Meter;
  readonly over = deferred<void>();
  /** Why the hub is ending it. */
  abortedFor: string | undefined;
  readonly #tools = new Set<string>();
  /** The last run of messages with no tool call between them. Earlier ones only narrate the work. */
  #answer: string[] = [];
  #isAnswerStale = false;

  constructor(prompt: string, ticket: Ticket | undefined, catalog: Catalog) {
    this.prompt = prompt;
    this.ticket = ticket;
    this.meter = new Meter(catalog);
  }

  said(text: string): void {
    if (this.#isAnswerStale) this.#answer = [];
    this.#isAnswerStale = false;
    this.#answer.push(text);
  }

  usedTool(name: string): void {
    this.#tools.add(name);
    this.#isAnswerStale = true;
  }

  outcome({ aborted, error }: TurnEnd): Outcome {
    const result = { text: this.#answer.join('\n\n'), tools: [...this.#tools], costUsd: this.meter.usd };
    if (aborted || (error && this.abortedFor)) return { state: 'aborted', ...result, error: this.abortedFor };
    return { state: error ? 'failed' : 'done', ...result, error };
  }
}
