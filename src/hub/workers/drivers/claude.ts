/** Claude Code, as of 2.1.358: stream-json on stdio, with its control channel. */
import { randomUUID } from 'node:crypto';
import * as v from 'valibot';
import { lenient } from '../../../protocol/json.ts';
import { type Trouble, troubleOf } from '../../../seams/agents/api-trouble.ts';
import { evidenceFromApiError } from '../../../seams/agents/claude/api-errors.ts';
import { answersFor, contentOf, decisionFor } from '../../../seams/agents/claude/permission.ts';
import { trustArguments } from './claude-trust.ts';
import { type Conversation, type Driver, FULL_SUPPORT, type Listener, type Pipes, type TurnEnd } from './driver.ts';
import { Calls, count, type Deferred, deferred, jsonLines, Refusal, type Send, text } from './json-lines.ts';
import { RunningTotals } from './running-totals.ts';

const modelUsage = v.object({
  inputTokens: count,
  outputTokens: count,
  cacheReadInputTokens: count,
  cacheCreationInputTokens: count,
  costUSD: count,
  contextWindow: count,
});

const messageSchema = v.variant('type', [
  v.object({
    type: v.literal('system'),
    subtype: v.string(),
    state: text,
    prompt_submit_outcome: lenient(v.object({ kind: v.literal('blocked_by_hook'), reason: text })),
  }),
  v.object({ type: v.literal('user'), uuid: v.string() }),
  v.object({ type: v.literal('command_lifecycle'), command_uuid: v.string(), state: v.string() }),
  v.object({ type: v.literal('rate_limit_event'), rate_limit_info: v.object({ status: text, resetsAt: count }) }),
  v.object({
    type: v.literal('assistant'),
    parent_tool_use_id: text,
    error: text,
    message: v.object({
      model: text,
      content: v.array(v.object({ type: v.string(), text, name: text })),
      usage: lenient(
        v.object({ input_tokens: count, cache_read_input_tokens: count, cache_creation_input_tokens: count }),
      ),
    }),
  }),
  v.object({
    type: v.literal('result'),
    subtype: text,
    is_error: lenient(v.boolean()),
    result: text,
    errors: lenient(v.array(v.string())),
    api_error_status: count,
    modelUsage: lenient(v.record(v.string(), modelUsage)),
  }),
  v.object({
    type: v.literal('control_request'),
    request_id: v.string(),
    request: v.object({
      subtype: text,
      tool_name: text,
      input: v.optional(v.unknown()),
      permission_suggestions: lenient(v.array(v.unknown())),
    }),
  }),
  v.object({ type: v.literal('control_cancel_request'), request_id: v.string() }),
  v.object({ type: v.literal('control_response'), response: v.object({ request_id: v.string(), error: text }) }),
]);

type Message<Type = string> = Extract<v.InferOutput<typeof messageSchema>, { type: Type }>;

class ClaudeConversation implements Conversation {
  readonly #listener: Listener;
  readonly #send: Send;
  readonly #calls = new Calls();
  readonly #totals = new RunningTotals();
  readonly #asked = new Map<string, () => void>();
  /** Sent, and not yet taken up. A steer may get a result of its own. */
  readonly #unread = new Set<string>();
  #turn: Deferred<TurnEnd> | undefined;
  #end: TurnEnd = {};
  #state: string | undefined;
  #model: string | undefined;
  #errorClass: string | undefined;
  #blockedFor: string | undefined;
  #resetsAt: number | undefined;

  constructor(pipes: Pipes, listener: Listener) {
    this.#listener = listener;
    this.#send = jsonLines(pipes, listener, messageSchema, (message) => this.#receive(message));
  }

  async open(): Promise<this> {
    await this.#control({ subtype: 'initialize' });
    return this;
  }

  prompt(text: string): Promise<TurnEnd> {
    this.#turn = deferred();
    [this.#end, this.#errorClass] = [{}, undefined];
    void this.steer(text);
    return this.#turn.promise;
  }

  async steer(content: string): Promise<void> {
    const uuid = randomUUID();
    this.#unread.add(uuid);
    this.#send({ type: 'user', uuid, message: { role: 'user', content }, parent_tool_use_id: null });
  }

  abort(): Promise<unknown> {
    return this.#control({ subtype: 'interrupt', cancel_queued: true });
  }

  #control(request: object): Promise<unknown> {
    return this.#calls.make((request_id) => this.#send({ type: 'control_request', request_id, request }));
  }

  #receive(message: Message): void {
    switch (message.type) {
      case 'system':
        if (message.prompt_submit_outcome)
          this.#blockedFor = message.prompt_submit_outcome.reason ?? 'it gave no reason';
        if (message.subtype !== 'session_state_changed') break;
        this.#state = message.state;
        if (message.state === 'idle') this.#finishIfAllRead();
        break;
      case 'user':
        this.#unread.delete(message.uuid);
        break;
      case 'command_lifecycle':
        // One that a hook has blocked is never replayed.
        if (message.state === 'completed') this.#unread.delete(message.command_uuid);
        if (message.state === 'cancelled' && this.#unread.delete(message.command_uuid)) this.#end = { aborted: true };
        break;
      case 'rate_limit_event':
        this.#resetsAt = message.rate_limit_info.status === 'rejected' ? message.rate_limit_info.resetsAt : undefined;
        break;
      case 'assistant':
        this.#hear(message);
        break;
      case 'result':
        this.#conclude(message);
        break;
      case 'control_request':
        this.#ask(message);
        break;
      case 'control_cancel_request':
        this.#asked.get(message.request_id)?.();
        this.#asked.delete(message.request_id);
        break;
      case 'control_response': {
        const { request_id, error } = message.response;
        this.#calls.settle(request_id, error && new Refusal(error));
      }
    }
  }

  #finishIfAllRead(): void {
    if (this.#unread.size === 0) this.#turn?.resolve(this.#end);
  }

  #hear({ message: { model, content, usage }, parent_tool_use_id: subagent, error }: Message<'assistant'>): void {
    if (!subagent) this.#errorClass = error;
    if (error) return;
    for (const { type, text, name } of content) {
      if (type.endsWith('tool_use') && name) this.#listener.usedTool(name);
      else if (type === 'text' && text && !subagent) this.#listener.said(text);
    }
    const contextTokens = Object.values(usage ?? {}).reduce((sum: number, part = 0) => sum + part, 0);
    if (subagent || contextTokens === 0) return;
    this.#model = model;
    this.#listener.measured({ model, contextTokens });
  }

  #conclude({ is_error, subtype, result, errors, api_error_status, modelUsage = {} }: Message<'result'>): void {
    for (const [model, used] of Object.entries(modelUsage)) {
      const usage = {
        input_tokens: used.inputTokens,
        output_tokens: used.outputTokens,
        cached_input_tokens: used.cacheReadInputTokens,
        cache_write_input_tokens: used.cacheCreationInputTokens,
      };
      const total = { identity: { agent: 'claude', model }, usage, reportedUsd: used.costUSD };
      this.#listener.spent(this.#totals.since(model, total));
      if (this.#model && model.startsWith(this.#model)) this.#listener.measured({ contextWindow: used.contextWindow });
    }
    const error = result || errors?.join('; ') || `it stopped early (${subtype})`;
    this.#end = is_error ? { error, trouble: this.#troubleIn(error, api_error_status) } : {};
    if (this.#blockedFor !== undefined) this.#end = { error: `a hook blocked the prompt: ${this.#blockedFor}` };
    this.#blockedFor = undefined;
    // An older version does not say when it is idle.
    if (this.#state === undefined) this.#finishIfAllRead();
  }

  #troubleIn(text: string, status: number | undefined): Trouble | undefined {
    const at = Date.now();
    const error = { error: this.#errorClass, text, quotaLimits: { resetsAt: this.#resetsAt } };
    const [evidence] = evidenceFromApiError(error, { source: 'worker', at });
    if (evidence?.type === 'limit_hit') return { kind: 'limit', at, resetsAt: evidence.limit.resetsAt };
    if (evidence?.type === 'turn_failed') return { kind: evidence.failure.kind, at };
    return this.#errorClass ? troubleOf({ text, status }, at) : undefined;
  }

  #ask({ request_id, request }: Message<'control_request'>): void {
    const respond = (fields: object) => this.#send({ type: 'control_response', response: { request_id, ...fields } });
    if (request.subtype !== 'can_use_tool') {
      respond({ subtype: 'error', error: 'Switchboard cannot answer this request' });
      return;
    }
    const asked = { ...request, tool_input: request.input };
    const content = contentOf(request.tool_name, request.input);
    const withdraw = this.#listener.asks({
      kind: content.questions ? 'user_input' : 'approval',
      tool: request.tool_name,
      ...content,
      ...answersFor(asked),
      answer: (answer) => {
        const decision: { behavior?: string; updatedInput?: unknown } = decisionFor(asked, answer);
        if (decision.behavior === 'allow') decision.updatedInput ??= request.input;
        this.#asked.delete(request_id);
        respond({ subtype: 'success', response: decision });
      },
    });
    this.#asked.set(request_id, withdraw);
  }
}

export const claude: Driver = {
  protocol: 'stream-json',
  supports: FULL_SUPPORT,
  arguments: async (launch) => [
    ...['--print', '--verbose', '--input-format', 'stream-json', '--output-format', 'stream-json'],
    ...['--replay-user-messages', '--permission-prompt-tool', 'stdio'],
    ...(await trustArguments(launch)),
    ...(launch.model ? [`--model=${launch.model}`] : []),
  ],
  // A background command would end the task before its result is known.
  variables: () => ({ CLAUDE_CODE_EMIT_SESSION_STATE_EVENTS: '1', CLAUDE_CODE_DISABLE_BACKGROUND_TASKS: '1' }),
  open: (pipes, _launch, listener) => new ClaudeConversation(pipes, listener).open(),
};
