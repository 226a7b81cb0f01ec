/** A call that may outlast the MCP request which began it: it may become a task, or stop to ask the person. */
import { EventEmitter, on } from 'node:events';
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
  readonly #emitter = new EventEmitter();
  readonly #steps = on(this.#emitter, 'step');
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
      .then((result) => this.#emitter.emit('step', { result }));
  }

  /** Its result, or the question that it waits on. The same one until that is answered. */
  step(): Promise<Step> {
    this.#step ??= this.#steps.next().then(({ value }) => value[0]);
    return this.#step;
  }

  readonly abort = (): void => this.#aborter.abort();

  #ask(params: ElicitRequestParams): Promise<ElicitResult> {
    return new Promise((resolve) => {
      const answer = (result: ElicitResult) => {
        this.#step = undefined;
        resolve(result);
      };
      this.#aborter.signal.addEventListener('abort', () => resolve({ action: 'cancel' }));
      this.#emitter.emit('step', { params, answer });
    });
  }
}
