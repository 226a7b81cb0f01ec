/** A call that may outlast the MCP request which began it: it may become a task, or stop to ask the person. */
import type { CallToolResult, ElicitRequestParams, ElicitResult } from '@modelcontextprotocol/server';
import type { Call } from '../action.ts';
import type { Caller } from '../caller.ts';
import { toolError } from './results.ts';

export interface Question {
  readonly params: ElicitRequestParams;
  answer(result: ElicitResult): void;
}

export type Step = { readonly result: CallToolResult } | Question;

export class RunningCall {
  readonly caller: Caller;
  readonly #aborter = new AbortController();
  /** The first is the one that it is at. */
  readonly #steps: Step[] = [];
  #added = () => {};
  #step: Promise<Step> | undefined;

  constructor(
    caller: Caller,
    mayAsk: (params: ElicitRequestParams) => boolean,
    run: (call: Call) => Promise<CallToolResult>,
  ) {
    this.caller = caller;
    const askPerson: Call['askPerson'] = async (params) =>
      mayAsk(params) && !this.#aborter.signal.aborted ? this.#ask(params) : undefined;
    void run({ caller, signal: this.#aborter.signal, askPerson })
      .catch(toolError)
      .then((result) => this.#add({ result }));
  }

  /** Its result, or the question that it waits on. The same one until that is answered. */
  step(): Promise<Step> {
    this.#step ??= new Promise((resolve) => {
      this.#added = () => this.#steps[0] && resolve(this.#steps[0]);
      this.#added();
    });
    return this.#step;
  }

  readonly abort = (): void => this.#aborter.abort();

  #add(step: Step): void {
    this.#steps.push(step);
    this.#added();
  }

  #ask(params: ElicitRequestParams): Promise<ElicitResult> {
    return new Promise((resolve) => {
      const answer = (result: ElicitResult) => {
        this.#steps.shift();
        this.#step = undefined;
        resolve(result);
      };
      this.#aborter.signal.addEventListener('abort', () => resolve({ action: 'cancel' }));
      this.#add({ params, answer });
    });
  }
}
