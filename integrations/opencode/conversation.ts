import { type Trouble, troubleOf } from '../../src/seams/agents/api-trouble.ts';
import { Thread } from '../shared/thread.ts';
import type { BusEvent, MessageInfo, Retry, SessionError, SessionInfo } from './events.ts';

const PLACEHOLDER_TITLE = /^(New|Child) session - \d{4}-/;
/** OpenCode's own pause starts at 2 s and doubles, so one past this and a minute is the provider's reset time. */
const backoffBoundMs = (attempt: number) => Math.max(60_000, 2000 * 2 ** attempt);

function limitBehind({ message, action, attempt, next }: Retry, now: number): Trouble | undefined {
  const trouble = troubleOf({ text: message }, now);
  if (trouble?.kind !== 'limit' && !action?.reason.endsWith('_limit')) return undefined;
  return { kind: 'limit', at: now, resetsAt: next - now > backoffBoundMs(attempt) ? next : trouble?.resetsAt };
}

function troubleBehind({ name, data = {} }: SessionError, now: number): Trouble | undefined {
  if (name === 'ProviderAuthError') return { kind: 'auth', at: now };
  const text = `${data.message} ${data.responseBody ?? ''}`;
  return troubleOf({ text, status: data.statusCode, headers: data.responseHeaders }, now);
}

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
  /** The call behind each open request. */
  readonly #calls = new Map<string, string | undefined>();

  constructor(id: string) {
    super();
    this.id = id;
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
        this.#calls.set(properties.id, properties.tool?.callID);
        this.ask({ id: properties.id, kind: 'approval', tool: properties.permission });
        break;
      case 'question.asked':
        this.#calls.set(properties.id, properties.tool?.callID);
        this.ask({ id: properties.id, kind: 'user_input', tool: 'question' });
        break;
      case 'permission.replied':
      case 'question.replied':
      case 'question.rejected':
        this.answer(properties.requestID);
        break;
    }
  }

  /** An aborted turn's requests are never replied to. */
  stop(): void {
    this.answer();
    this.#calls.clear();
    if (this.state === 'working') this.#end();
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

  #progress({ type, callID, state }: Extract<BusEvent, { type: 'message.part.updated' }>['properties']['part']): void {
    if (type === 'step-start') this.#recover();
    if (state?.status !== 'completed' && state?.status !== 'error') return;
    for (const [request, call] of this.#calls) {
      if (call === callID && this.#calls.delete(request)) this.answer(request);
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
