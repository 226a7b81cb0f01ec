/** Any agent that speaks version 1 of the Agent Client Protocol. */
import * as v from 'valibot';
import type { Usage } from '../../../history/usage/tokens.ts';
import { lenient, parseOrNothing } from '../../../protocol/json.ts';
import type { AnswerKind } from '../../../protocol/prompts.ts';
import { troubleOf } from '../../../seams/agents/api-trouble.ts';
import { renderInput } from '../../../seams/agents/control.ts';
import {
  type Conversation,
  type Driver,
  FULL_SUPPORT,
  type Launch,
  type Listener,
  type Pipes,
  type TurnEnd,
} from './driver.ts';
import { count, JsonRpc, Refusal, text } from './json-lines.ts';

const sessionSchema = v.object({
  sessionId: v.string(),
  models: lenient(v.object({ currentModelId: text })),
  configOptions: lenient(v.array(v.object({ id: v.string(), category: text, currentValue: text }))),
});

const callFields = {
  toolCallId: text,
  title: text,
  name: text,
  kind: text,
  rawInput: v.optional(v.unknown()),
  content: v.optional(v.unknown()),
  locations: lenient(v.array(v.object({ path: v.string() }))),
};

const updateSchema = v.object({
  update: v.object({
    ...callFields,
    sessionUpdate: v.string(),
    messageId: text,
    used: count,
    size: count,
    cost: lenient(v.object({ amount: v.number(), currency: v.literal('USD') })),
  }),
});

const permissionSchema = v.object({
  toolCall: v.object(callFields),
  options: v.array(v.object({ optionId: v.string(), kind: v.string() })),
});

const endSchema = v.object({
  stopReason: v.string(),
  usage: lenient(
    v.object({ inputTokens: count, outputTokens: count, cachedReadTokens: count, cachedWriteTokens: count }),
  ),
});

type ToolCall = v.InferOutput<typeof permissionSchema>['toolCall'];

/** The `always` kinds are never offered: an agent may save those to its settings. */
const OPTION_KINDS: Partial<Record<AnswerKind, string>> = { allow: 'allow_once', deny: 'reject_once' };
const AUTH_REQUIRED = -32000;
const CANCELLED = { outcome: { outcome: 'cancelled' } };

function describeCall({ title, rawInput, content, locations = [] }: ToolCall): string {
  const parts = (Array.isArray(content) ? content : []).map((part) => {
    const { type, content: block, ...fields } = Object(part);
    return type === 'content' ? (Object(block).text ?? renderInput(block)) : renderInput(fields, ['path']);
  });
  const input = renderInput(rawInput);
  const said = [title && !input.startsWith(title) ? title : '', input, ...parts].filter(Boolean).join('\n');
  const unsaid = locations.map(({ path }) => path).filter((path) => !said.includes(path));
  return [said, ...unsaid].filter(Boolean).join('\n');
}

class AcpConversation implements Conversation {
  readonly #rpc: JsonRpc;
  readonly #listener: Listener;
  /** A permission request may give only what has changed of its call. */
  readonly #calls = new Map<unknown, ToolCall>();
  readonly #asked = new Map<unknown, () => void>();
  #sessionId = '';
  #model: string | undefined;
  #message = '';
  #messageId: string | undefined;
  #usd = { reported: 0, passedOn: 0 };

  constructor(pipes: Pipes, listener: Listener) {
    this.#listener = listener;
    this.#rpc = new JsonRpc(pipes, listener, {
      notified: (method, params) => {
        if (method === 'session/update') this.#updated(params);
        else if (method === '$/cancel_request') this.#cancelRequest(Object(params).requestId);
      },
      asked: (id, method, params) => method === 'session/request_permission' && this.#ask(id, params),
    });
  }

  async open({ cwd, model }: Launch): Promise<this> {
    const { protocolVersion } = Object(
      await this.#rpc.call('initialize', { protocolVersion: 1, clientCapabilities: {} }),
    );
    if (protocolVersion !== 1) throw new Error(`it speaks version ${protocolVersion} of ACP, not 1`);
    const session = parseOrNothing(sessionSchema, await this.#rpc.call('session/new', { cwd, mcpServers: [] }));
    if (!session) throw new Error('it opened no session');
    const { sessionId } = session;
    const option = session.configOptions?.find(({ category }) => category === 'model');
    if (model && option)
      await this.#rpc.call('session/set_config_option', { sessionId, configId: option.id, value: model });
    else if (model && session.models) await this.#rpc.call('session/set_model', { sessionId, modelId: model });
    else if (model) throw new Error('it offers no choice of model');
    this.#sessionId = sessionId;
    this.#model = model ?? option?.currentValue ?? session.models?.currentModelId;
    this.#listener.measured({ model: this.#model });
    return this;
  }

  async prompt(text: string): Promise<TurnEnd> {
    try {
      const result = await this.#rpc.call('session/prompt', {
        sessionId: this.#sessionId,
        prompt: [{ type: 'text', text }],
      });
      const { stopReason, usage } = parseOrNothing(endSchema, result) ?? {};
      this.#spend({
        input_tokens: usage?.inputTokens,
        output_tokens: usage?.outputTokens,
        cached_input_tokens: usage?.cachedReadTokens,
        cache_write_input_tokens: usage?.cachedWriteTokens,
      });
      if (stopReason === 'cancelled') return { aborted: true };
      return stopReason === 'end_turn' ? {} : { error: `it stopped early (${stopReason})` };
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      this.#spend({});
      const status = error.code && error.code >= 400 ? error.code : undefined;
      const trouble = troubleOf(
        { text: error.message, status: error.code === AUTH_REQUIRED ? 401 : status },
        Date.now(),
      );
      return { error: error.message, trouble };
    } finally {
      this.#endMessage();
      this.#cancelRequests();
      this.#calls.clear();
    }
  }

  async abort(): Promise<void> {
    this.#rpc.notify('session/cancel', { sessionId: this.#sessionId });
    this.#cancelRequests();
  }

  #spend(usage: Usage): void {
    const reportedUsd = this.#usd.reported - this.#usd.passedOn;
    this.#usd.passedOn = this.#usd.reported;
    this.#listener.spent({ identity: { model: this.#model }, usage, reportedUsd });
  }

  #endMessage(): void {
    this.#listener.said(this.#message);
    this.#message = '';
  }

  #cancelRequests(): void {
    for (const id of [...this.#asked.keys()]) this.#cancelRequest(id);
  }

  #cancelRequest(id: unknown): void {
    this.#asked.get(id)?.();
    if (this.#asked.delete(id)) this.#rpc.reply(id, CANCELLED);
  }

  #updated(params: unknown): void {
    const update = parseOrNothing(updateSchema, params)?.update;
    switch (update?.sessionUpdate) {
      case 'agent_message_chunk':
        if (update.messageId !== this.#messageId) this.#endMessage();
        this.#messageId = update.messageId;
        this.#message += Object(update.content).text ?? '';
        break;
      case 'tool_call':
      case 'tool_call_update':
        this.#seeCall(update);
        break;
      case 'usage_update':
        this.#usd.reported = update.cost?.amount ?? this.#usd.reported;
        this.#listener.measured({ contextTokens: update.used, contextWindow: update.size });
    }
  }

  #seeCall(news: ToolCall): ToolCall {
    const known = this.#calls.get(news.toolCallId);
    if (!known) {
      this.#endMessage();
      this.#listener.usedTool(news.name ?? news.kind ?? 'other');
    }
    const call = { ...known, ...Object.fromEntries(Object.entries(news).filter(([, value]) => value != null)) };
    this.#calls.set(news.toolCallId, call);
    return call;
  }

  #ask(id: unknown, params: unknown): boolean {
    const request = parseOrNothing(permissionSchema, params);
    if (!request) return false;
    const call = this.#seeCall(request.toolCall);
    const optionFor = (answer: AnswerKind) => request.options.find(({ kind }) => kind === OPTION_KINDS[answer]);
    const withdraw = this.#listener.asks({
      kind: 'approval',
      tool: call.name ?? call.kind,
      text: describeCall(call),
      answers: optionFor('allow') ? ['allow', 'deny'] : ['deny'],
      answer: ({ kind }) => {
        const optionId = optionFor(kind)?.optionId;
        this.#asked.delete(id);
        this.#rpc.reply(id, optionId === undefined ? CANCELLED : { outcome: { outcome: 'selected', optionId } });
      },
    });
    this.#asked.set(id, withdraw);
    return true;
  }
}

export const acp: Driver = {
  protocol: 'acp',
  supports: { ...FULL_SUPPORT, steer: false, questions: false, cost: 'optional' },
  open: (pipes, launch, listener) => new AcpConversation(pipes, listener).open(launch),
};
