/** Everything the hub can do is an action. MCP tools, HTTP routes, commands and cards are generated from these. */
import type * as z from 'zod';
import type { Caller } from './caller.ts';

export interface Call {
  readonly caller: Caller;
  /** Aborts when the caller stops waiting. */
  readonly signal: AbortSignal;
}

export interface Route {
  readonly method: 'GET' | 'POST' | 'PUT' | 'DELETE';
  readonly path: string;
}

/** What a card needs to know of the action that it proposes. */
export interface Proposal<Input> {
  /** One line: what pressing will do. Throws if it could not be done now. */
  words(input: Input): string | Promise<string>;
  /** A fingerprint of what it acts on. A card is stale once this differs. */
  subject(input: Input): string | Promise<string>;
}

export interface Action<Schema extends z.ZodObject = z.ZodObject, Output = unknown> {
  readonly name: string;
  readonly description: string;
  /** Unknown keys are refused. */
  readonly input: Schema;
  readonly readOnly: boolean;
  /** Anyone may call a `chore`, which is the default. An agent may only propose a `press`, and cannot reach an `out`. */
  readonly access?: 'chore' | 'press' | 'out';
  /** Required of a press. */
  readonly proposal?: Proposal<z.output<Schema>>;
  /** False keeps a chore out of the MCP tool list. */
  readonly tool?: boolean;
  readonly route?: Route;
  run(input: z.output<Schema>, call: Call): Output | Promise<Output>;
}

/** Types the handler's input from the schema. */
export function action<Schema extends z.ZodObject, Output>(definition: Action<Schema, Output>): Action<Schema, Output> {
  return definition;
}
