import { EventEmitter } from 'node:events';
import type { Trouble } from '../../src/seams/agents/api-trouble.ts';
import type {
  BusEvent,
  MessageInfo,
  Part,
  Request,
  Retry,
  SessionError,
  SessionInfo,
  ToolInput,
} from '../../src/seams/agents/opencode/events.ts';
import { contentOf } from '../../src/seams/agents/opencode/requests.ts';
import { limitBehind, troubleBehind } from '../../src/seams/agents/opencode/trouble.ts';
import { Thread } from '../shared/thread.ts';
import type { OpenCodeApi } from './api.ts';
import type { Shown } from './screen-channel.ts';

const PLACEHOLDER_TITLE = /^(New|Child) session - \d{4}-/;

/** What OpenCode calls a session: a conversation, or a child agent of one. */
export class Conversation extends Thread {
  readonly id: string;
  parentId: string | undefined;
  role: string | undefined;
  model: string | undefined;
  contextTokens: number | undefined;
  /** Set while it retries against a limit, and after a turn that failed. */
  trouble: Trouble | undefined;
  #error: SessionError | undefined;
  /** That of the project in which it was last heard of. */
  api: OpenCodeApi;
  /** Emits `taken` with each event once it has been reported, and whether a turn ran then. */
  readonly events = new EventEmitter().setMaxListeners(0);
  /** The open ones. */
  readonly requests = new Map<string, Request>();
  /** Of the calls that are running. */
  readonly #inputs = new Map<string | undefined, ToolInput>();

  constructor(id: string, api: OpenCodeApi) {
    super();
    this.id = id;
    this.api = api;
  }

  take({ type, properties }: BusEvent): void {
    switch (type) {
      case 'session.created':
      case 'session.updated':
        this.#describe(properties.info);
        break;
      case 'session.status':
        if (properties.status.type === 'idle') this.stop();
        else this.#run(properties.status.type === 'retry' ? properties.status : undefined);
        break;
      case 'session.error':
        this.#error = properties.error;
        // A turn that cannot even start fails without ever being busy.
        if (this.state !== 'working') this.#end();
        break;
      case 'message.updated':
        this.#count(properties.info);
        break;
      case 'message.part.updated':
        this.#progress(properties.part);
        break;
      case 'permission.asked':
      case 'question.asked':
        this.#open(properties);
        break;
      case 'permission.replied':
      case 'question.replied':
      case 'question.rejected':
        this.#close(properties.requestID);
        break;
    }
  }

  /** Only fills gaps, since the screen lags behind the server's events. */
  recall({ info, lastReply }: Shown): void {
    if (this.name === undefined) this.#describe(info);
    if (lastReply && this.contextTokens === undefined) this.#count(lastReply);
  }

  /** An aborted turn's requests are never replied to. */
  stop(): void {
    this.answer();
    this.requests.clear();
    this.#inputs.clear();
    if (this.state === 'working') this.#end();
  }

  #open(request: Request): void {
    const { id, tool } = request;
    const content = () => contentOf(request, tool && this.#inputs.get(tool.callID));
    this.requests.set(id, request);
    if ('permission' in request) this.ask({ id, kind: 'approval', tool: request.permission }, content);
    else this.ask({ id, kind: 'user_input', tool: 'question' }, content);
  }

  #close(id: string): void {
    this.requests.delete(id);
    this.answer(id);
  }

  #end(): void {
    const error = this.#error;
    const wasAborted = error?.name === 'MessageAbortedError';
    this.trouble = error && !wasAborted ? troubleBehind(error, Date.now()) : undefined;
    this.enter(wasAborted ? 'interrupted' : error ? 'errored' : 'idle');
  }

  #run(retry: Retry | undefined): void {
    if (this.state !== 'working') this.#recover();
    this.enter('working');
    // `busy` comes between retries too, so only an answer from the model lifts the limit.
    if (retry) this.trouble = limitBehind(retry, Date.now());
  }

  #recover(): void {
    this.trouble = undefined;
    this.#error = undefined;
  }

  #progress({ type, callID, state }: Part): void {
    if (type === 'step-start') this.#recover();
    const requests = [...this.requests.values()].filter(({ tool }) => tool?.callID === callID);
    if (state?.status === 'running' && state.input) {
      this.#inputs.set(callID, state.input);
      // A tool can ask before its input has been announced.
      for (const request of requests) this.#open(request);
    } else if (state?.status === 'completed' || state?.status === 'error') {
      this.#inputs.delete(callID);
      for (const { id } of requests) this.#close(id);
    }
  }

  #describe({ parentID, title = '', agent }: SessionInfo): void {
    this.parentId = parentID;
    this.role = agent;
    this.name = PLACEHOLDER_TITLE.test(title) ? undefined : title.replace(/ \(@\S+ subagent\)$/, '');
  }

  #count({ role, modelID, tokens, summary }: MessageInfo): void {
    if (role !== 'assistant') return;
    if (summary !== true) this.model = modelID;
    if (!tokens?.output) return;
    const { input, output, reasoning, cache } = tokens;
    this.contextTokens = summary === true ? output : input + output + reasoning + cache.read + cache.write;
  }
}
