/** pi, as of 1.11.0: `--mode rpc`. It asks only where one of the user's extensions does. */
import * as v from 'valibot';
import { lenient, parseOrNothing } from '../../../protocol/json.ts';
import { troubleOf } from '../../../seams/agents/api-trouble.ts';
import { assistantText } from '../../../seams/agents/last-reply.ts';
import { type Conversation, type Driver, FULL_SUPPORT, type Listener, type Pipes, type TurnEnd } from './driver.ts';
import { Calls, count, type Deferred, deferred, jsonLines, Refusal, type Send, text } from './json-lines.ts';
import { RunningTotals } from './running-totals.ts';

const eventSchema = v.variant('type', [
  v.object({ type: v.literal('response'), id: text, command: text, error: text, data: v.optional(v.unknown()) }),
  v.object({ type: v.picklist(['agent_start', 'agent_settled']) }),
  v.object({ type: v.literal('tool_execution_start'), toolName: v.string() }),
  v.object({
    type: v.literal('message_end'),
    message: v.looseObject({ role: v.literal('assistant'), stopReason: text, errorMessage: text }),
  }),
  v.object({
    type: v.literal('extension_ui_request'),
    id: v.string(),
    method: v.picklist(['confirm', 'select', 'input', 'editor']),
    title: text,
    message: text,
    options: lenient(v.array(v.string())),
    timeout: count,
  }),
]);

const stateSchema = v.object({ model: lenient(v.object({ id: text, provider: text })) });
const statsSchema = v.object({
  tokens: v.object({ input: count, output: count, cacheRead: count, cacheWrite: count }),
  cost: count,
  contextUsage: lenient(v.object({ tokens: count, contextWindow: count })),
});

type Event<Type = string> = Extract<v.InferOutput<typeof eventSchema>, { type: Type }>;

class PiConversation implements Conversation {
  readonly #listener: Listener;
  readonly #send: Send;
  readonly #calls = new Calls();
  readonly #totals = new RunningTotals();
  readonly #dialogs = new Set<() => void>();
  #model: { id?: string; provider?: string } = {};
  #settled: Deferred<void> | undefined;
  #end: TurnEnd = {};
  #unanswered = 0;
  #isRunning = false;

  constructor(pipes: Pipes, listener: Listener) {
    this.#listener = listener;
    this.#send = jsonLines(pipes, listener, eventSchema, (event) => this.#receive(event));
  }

  async open(): Promise<this> {
    this.#model = parseOrNothing(stateSchema, await this.#call({ type: 'get_state' }))?.model ?? {};
    this.#listener.measured({ model: this.#model.id });
    return this;
  }

  async prompt(text: string): Promise<TurnEnd> {
    this.#end = {};
    await this.steer(text);
    // A steer may come while the totals are being read.
    do {
      if (this.#isBusy) {
        this.#settled = deferred();
        await this.#settled.promise;
      }
      this.#count(await this.#call({ type: 'get_session_stats' }));
    } while (this.#isBusy);
    return this.#end;
  }

  /** Unlike the `steer` command, this starts a run if the last has just ended. */
  async steer(message: string): Promise<void> {
    this.#unanswered++;
    await this.#call({ type: 'prompt', message, streamingBehavior: 'steer' });
  }

  async abort(): Promise<void> {
    for (const dismiss of [...this.#dialogs]) dismiss();
    await this.#call({ type: 'clear_queue' }).catch(() => {});
    await this.#call({ type: 'abort' });
  }

  get #isBusy(): boolean {
    return this.#isRunning || this.#unanswered > 0;
  }

  #call(command: object): Promise<unknown> {
    return this.#calls.make((id) => this.#send({ id, ...command }));
  }

  #receive(event: Event): void {
    switch (event.type) {
      case 'response':
        if (event.command === 'prompt') this.#unanswered--;
        if (Object(event.data).disposition === 'started') this.#isRunning = true;
        this.#calls.settle(event.id, event.error ? new Refusal(event.error) : event.data);
        break;
      case 'agent_start':
      case 'agent_settled':
        this.#isRunning = event.type === 'agent_start';
        break;
      case 'tool_execution_start':
        this.#listener.usedTool(event.toolName);
        break;
      case 'message_end': {
        const { stopReason, errorMessage: error = 'its request to the model failed' } = event.message;
        this.#listener.said(assistantText(event.message) ?? '');
        const failure = stopReason === 'error' && { error, trouble: troubleOf({ text: error }, Date.now()) };
        this.#end = failure || { aborted: stopReason === 'aborted' };
        break;
      }
      case 'extension_ui_request':
        this.#ask(event);
    }
    if (!this.#isBusy) this.#settled?.resolve();
  }

  #count(result: unknown): void {
    const stats = parseOrNothing(statsSchema, result);
    if (!stats) return;
    const { tokens, cost: reportedUsd, contextUsage } = stats;
    const usage = {
      input_tokens: tokens.input,
      output_tokens: tokens.output,
      cached_input_tokens: tokens.cacheRead,
      cache_write_input_tokens: tokens.cacheWrite,
    };
    const identity = { agent: 'pi', model: this.#model.id, execution_provider: this.#model.provider };
    this.#listener.spent(this.#totals.since('session', { identity, usage, reportedUsd }));
    this.#listener.measured({ contextTokens: contextUsage?.tokens, contextWindow: contextUsage?.contextWindow });
  }

  /** A dialog for free text is dismissed, since the prompt queue takes none. */
  #ask({ id, method, title = '', message, options = [], timeout }: Event<'extension_ui_request'>): void {
    let withdraw = () => {};
    const close = (response: object) => {
      if (this.#dialogs.delete(dismiss)) this.#send({ type: 'extension_ui_response', id, ...response });
    };
    const dismiss = () => {
      close({ cancelled: true });
      withdraw();
    };
    this.#dialogs.add(dismiss);
    if (method === 'confirm') {
      withdraw = this.#listener.asks({
        kind: 'approval',
        text: [title, message].filter(Boolean).join('\n'),
        answers: ['allow', 'deny'],
        answer: ({ kind }) => close({ confirmed: kind === 'allow' }),
      });
    } else if (method === 'select' && options.length > 0) {
      withdraw = this.#listener.asks({
        kind: 'user_input',
        text: title,
        questions: [{ question: title, options: options.map((label) => ({ label })) }],
        answers: ['choose', 'deny'],
        answer: (answer) => close(answer.kind === 'choose' ? { value: answer.choices[0]?.[0] } : { cancelled: true }),
      });
    } else dismiss();
    if (timeout) setTimeout(dismiss, timeout);
  }
}

export const pi: Driver = {
  protocol: 'rpc',
  supports: { ...FULL_SUPPORT, permissions: false },
  arguments: ({ model }) => ['--mode', 'rpc', ...(model ? ['--model', model] : [])],
  open: (pipes, _launch, listener) => new PiConversation(pipes, listener).open(),
};
