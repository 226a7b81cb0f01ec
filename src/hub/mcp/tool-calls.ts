/** Runs a tool for an MCP request, and answers with its result, a question for the person, or a task. */
import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import {
  type CallToolResult,
  type ClientCapabilities,
  type ElicitRequestParams,
  type ElicitResult,
  type InputRequiredResult,
  inputRequired,
  isSpecType,
  ProtocolError,
  ProtocolErrorCode,
  type ServerContext,
} from '@modelcontextprotocol/server';
import { declaresTasksExtension } from '@modelcontextprotocol/server/ext/tasks';
import type { Action } from '../action.ts';
import type { Caller } from '../caller.ts';
import { HubError } from '../errors.ts';
import type { Registry } from '../registry.ts';
import { toolResult } from './results.ts';
import { type Question, RunningCall, type Step } from './running-call.ts';
import type { Tasks } from './tasks.ts';

/** A long call that ends sooner than this is answered as it is. */
const TASK_AFTER_MS = 250;
const FIRST_PROGRESS_MS = 1000;
const PROGRESS_MS = 10_000;
export const ANSWER_TIMEOUT_MS = 15 * 60_000;
const NO_SUCH_QUESTION = new HubError(
  'OUTCOME_UNKNOWN',
  'the question has expired, or the hub has restarted; the call is not run again',
);

export interface ToolRequest {
  readonly context: ServerContext;
  readonly caller: Caller;
  readonly capabilities: ClientCapabilities | undefined;
}

interface Asking {
  readonly call: RunningCall;
  readonly question: Question;
  readonly expiry: NodeJS.Timeout;
}

/** A worker's client has no person at it. An empty capability means forms. */
function canAsk({ caller, capabilities }: ToolRequest, { mode }: ElicitRequestParams): boolean {
  const modes = capabilities?.elicitation;
  if (!modes || caller.kind === 'worker') return false;
  return mode === 'url' ? Boolean(modes.url) : Boolean(modes.form) || !modes.url;
}

/** Clients restart their own timeout at each notification. Returns what stops them. */
function reportProgress({ mcpReq }: ServerContext): () => void {
  const progressToken = mcpReq._meta?.progressToken;
  if (progressToken === undefined) return () => {};
  const started = Date.now();
  const report = () => {
    const progress = Math.round((Date.now() - started) / 1000);
    mcpReq.notify({ method: 'notifications/progress', params: { progressToken, progress } }).catch(() => {});
    timer = setTimeout(report, PROGRESS_MS);
  };
  let timer = setTimeout(report, FIRST_PROGRESS_MS);
  return () => clearTimeout(timer);
}

export class ToolCalls {
  readonly #registry: Registry;
  readonly #tasks: Tasks;
  /** By the random `requestState` that the client sends back with the answer. */
  readonly #asking = new Map<string, Asking>();

  constructor(registry: Registry, tasks: Tasks) {
    this.#registry = registry;
    this.#tasks = tasks;
  }

  checkState({ mcpReq }: ServerContext): void {
    const state = mcpReq.requestState<string>();
    if (state === undefined || this.#asking.has(state)) return;
    throw new ProtocolError(ProtocolErrorCode.InvalidParams, NO_SUCH_QUESTION.message, { code: NO_SUCH_QUESTION.code });
  }

  async serve(action: Action, input: unknown, request: ToolRequest): Promise<CallToolResult | InputRequiredResult> {
    const { context, caller } = request;
    const { signal } = context.mcpReq;
    signal.throwIfAborted();
    const call =
      this.#resume(request) ??
      new RunningCall(
        caller,
        (params) => canAsk(request, params),
        async (call) => {
          const data = await this.#registry.call(action.name, input, call);
          return action.givesToolResult ? (data as CallToolResult) : toolResult(data);
        },
      );
    const stopReporting = reportProgress(context);
    signal.addEventListener('abort', call.abort);
    try {
      const mayBeTask = action.long && declaresTasksExtension(context);
      const step = await (mayBeTask ? Promise.race([call.step(), sleep(TASK_AFTER_MS)]) : call.step());
      return step ? this.#answerWith(step, call) : await this.#tasks.adopt(call, context);
    } finally {
      signal.removeEventListener('abort', call.abort);
      stopReporting();
    }
  }

  #answerWith(step: Step, call: RunningCall): CallToolResult | InputRequiredResult {
    if ('result' in step) return step.result;
    const requestState = randomUUID();
    const expiry = setTimeout(() => {
      this.#asking.delete(requestState);
      call.abort();
    }, ANSWER_TIMEOUT_MS);
    this.#asking.set(requestState, { call, question: step, expiry });
    return inputRequired({
      requestState,
      inputRequests: { question: { method: 'elicitation/create', params: step.params } },
    });
  }

  /** An answer comes only from the client's own dialog, never from a tool's arguments. With none, it is asked again. */
  #resume({ context: { mcpReq }, caller }: ToolRequest): RunningCall | undefined {
    const state = mcpReq.requestState<string>();
    if (state === undefined) return undefined;
    const asking = this.#asking.get(state);
    if (asking?.call.caller.address !== caller.address) throw NO_SUCH_QUESTION;
    this.#asking.delete(state);
    clearTimeout(asking.expiry);
    const answer = mcpReq.inputResponses?.question;
    if (isSpecType.ElicitResult(answer)) asking.question.answer(answer as ElicitResult);
    return asking.call;
  }
}
