/** Everything the hub can do is an action. MCP tools, HTTP routes, commands and cards are generated from these. */
import type { ElicitRequestParams, ElicitResult } from '@modelcontextprotocol/server';
import type * as z from 'zod';
import type { CardChoice, CardKind, CardRequest } from '../protocol/cards.ts';
import type { Caller } from './caller.ts';

export interface Call {
  readonly caller: Caller;
  /** Aborts when the caller stops waiting. */
  readonly signal: AbortSignal;
  /** Asks in the dialog of the caller's MCP client, one question at a time. Nothing if it has no such dialog. */
  askPerson?(question: ElicitRequestParams): Promise<ElicitResult | undefined>;
  /** Where a card was pressed: its proposer's address, and who pressed. */
  readonly card?: { readonly proposer: string; readonly pressedBy: 'person' | 'autopilot' };
}

export interface Route {
  readonly method: 'GET' | 'POST' | 'PUT' | 'DELETE';
  readonly path: string;
  /** A read whose fields stand beside `success`, as a mutation's do, and not under `data`. */
  readonly unwrapped?: boolean;
}

/** What a card needs to know of the action that it proposes. */
export interface Proposal<Input> {
  /** One line: what pressing will do. Throws if it could not be done now. */
  words(input: Input): string | Promise<string>;
  /** A fingerprint of what it acts on. A card is stale once this differs. */
  subject(input: Input): string | Promise<string>;
  /** Fills in what depends on the proposer or on a default, so that the card shows and runs just that. */
  freeze?(input: Input, proposer: Caller): Input | Promise<Input>;
  /** What else to read before pressing. */
  details?(input: Input): string | Promise<string>;
  readonly kind?: CardKind;
  readonly choice?: CardChoice;
  /** Other presses on the same subject that its card offers. */
  readonly alternatives?: readonly {
    readonly choice: CardChoice;
    isOffered?(input: Input): boolean;
    request(input: Input, note: string | undefined): CardRequest;
  }[];
}

export interface Action<Schema extends z.ZodObject = z.ZodObject, Output = unknown> {
  readonly name: string;
  readonly description: string;
  /** Unknown keys are refused. */
  readonly input: Schema;
  readonly readOnly: boolean;
  /** Anyone may call a `chore`, which is the default. An agent may only propose a `press`, and cannot reach an `out`. */
  readonly access?: 'chore' | 'press' | 'out';
  /** Required of a press. Whatever has one gets a `propose_*` tool. */
  readonly proposal?: Proposal<z.output<Schema>>;
  /** False keeps a chore out of the MCP tool list. */
  readonly tool?: boolean;
  /** It may wait for minutes, so a client that has MCP Tasks gets one. */
  readonly long?: boolean;
  /** What it returns is already an MCP tool's result, with content blocks. */
  readonly givesToolResult?: boolean;
  /** Its result is never stored, so a retry cannot have it again. */
  readonly secret?: boolean;
  readonly route?: Route;
  run(input: z.output<Schema>, call: Call): Output | Promise<Output>;
}

/** Types the handler's input from the schema. */
export function action<Schema extends z.ZodObject, Output>(definition: Action<Schema, Output>): Action<Schema, Output> {
  return definition;
}
