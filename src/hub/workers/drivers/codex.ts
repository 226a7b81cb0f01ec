/** Codex, as of 0.177.4: a private `app-server` on stdio. */
import * as v from 'valibot';
import type { PricingIdentity } from '../../../history/pricing/billable.ts';
import { withCacheOutOfInput } from '../../../history/usage/tokens.ts';
import { lenient, parseOrNothing } from '../../../protocol/json.ts';
import { troubleOf } from '../../../seams/agents/api-trouble.ts';
import { COMMAND } from '../../../seams/agents/codex/calls.ts';
import { formOf } from '../../../seams/agents/codex/request-forms.ts';
import { INTRODUCTION, textInput } from '../../../seams/agents/codex/server-messages.ts';
import {
  type Conversation,
  type Driver,
  FULL_SUPPORT,
  type Launch,
  type Listener,
  type Pipes,
  type TurnEnd,
} from './driver.ts';
import { count, type Deferred, deferred, JsonRpc, text } from './json-lines.ts';
import { RunningTotals } from './running-totals.ts';

const startSchema = v.object({
  thread: v.object({ id: v.string() }),
  model: text,
  modelProvider: text,
  serviceTier: text,
});
const tokens = v.object({
  totalTokens: count,
  inputTokens: count,
  cachedInputTokens: count,
  cacheWriteInputTokens: count,
  outputTokens: count,
});
const allowance = lenient(v.object({ usedPercent: v.number(), resetsAt: count }));

const noticeSchema = v.object({
  threadId: text,
  requestId: v.optional(v.unknown()),
  item: lenient(v.looseObject({ type: v.string(), id: v.string(), text, tool: text, server: text })),
  turn: lenient(v.object({ id: v.string(), status: text, error: lenient(v.object({ message: v.string() })) })),
  tokenUsage: lenient(v.object({ total: tokens, last: tokens, modelContextWindow: count })),
  rateLimits: lenient(v.object({ primary: allowance, secondary: allowance })),
});

type Notice = v.InferOutput<typeof noticeSchema>;

const TOOLS: Readonly<Record<string, string>> = {
  commandExecution: COMMAND,
  fileChange: 'apply_patch',
  webSearch: 'web_search',
  imageView: 'view_image',
};

class CodexConversation implements Conversation {
  readonly #rpc: JsonRpc;
  readonly #listener: Listener;
  readonly #totals = new RunningTotals();
  readonly #asked = new Map<unknown, () => void>();
  /** A request for a patch does not hold the patch. */
  readonly #unfinished = new Map<string, object>();
  /** By thread, child agents' included. */
  readonly #turns = new Map<string | undefined, string>();
  #threadId = '';
  #identity: PricingIdentity = {};
  #started = deferred<void>();
  #turn: Deferred<TurnEnd> | undefined;
  #resetsAt: number | undefined;

  constructor(pipes: Pipes, listener: Listener) {
    this.#listener = listener;
    this.#rpc = new JsonRpc(pipes, listener, {
      notified: (method, params) => this.#notified(method, parseOrNothing(noticeSchema, params) ?? {}),
      asked: (id, method, params) => this.#ask(id, method, Object(params)),
    });
  }

  /** No folder is named, since Codex would then save it as trusted. It uses the one that it was started in. */
  async open({ model }: Launch): Promise<this> {
    await this.#rpc.call('initialize', INTRODUCTION);
    this.#rpc.notify('initialized');
    // Otherwise its first turn would only retry.
    const { account, requiresOpenaiAuth } = Object(await this.#rpc.call('account/read', {}));
    if (requiresOpenaiAuth && !account) throw new Error('it is not signed in: run `codex login`');
    const started = parseOrNothing(startSchema, await this.#rpc.call('thread/start', { model }));
    if (!started) throw new Error('it opened no thread');
    this.#threadId = started.thread.id;
    const { modelProvider: execution_provider, serviceTier: service_tier } = started;
    this.#identity = { agent: 'codex', model: started.model, execution_provider, service_tier };
    this.#listener.measured({ model: started.model });
    return this;
  }

  async prompt(text: string): Promise<TurnEnd> {
    [this.#started, this.#turn] = [deferred(), deferred()];
    try {
      await this.#rpc.call('turn/start', { threadId: this.#threadId, input: textInput(text) });
      return await this.#turn.promise;
    } finally {
      this.#started.resolve();
    }
  }

  async steer(text: string, threadId = this.#threadId): Promise<void> {
    await this.#started.promise;
    await this.#rpc.call('turn/steer', { threadId, expectedTurnId: this.#turns.get(threadId), input: textInput(text) });
  }

  async abort(): Promise<unknown> {
    await this.#started.promise;
    return Promise.all(
      [...this.#turns].map(([threadId, turnId]) => this.#rpc.call('turn/interrupt', { threadId, turnId })),
    );
  }

  #notified(method: string, { threadId, item, turn, tokenUsage, rateLimits, requestId }: Notice): void {
    const isOwn = threadId === this.#threadId;
    if (method === 'turn/started' && turn) {
      this.#turns.set(threadId, turn.id);
      if (isOwn) this.#started.resolve();
    } else if (method === 'turn/completed' && turn) {
      this.#turns.delete(threadId);
      if (isOwn) this.#turn?.resolve(this.#endOf(turn));
    } else if (method === 'item/started' && item) {
      if (item.type === 'fileChange') this.#unfinished.set(item.id, item);
      const tool = item.tool ? [item.server, item.tool].filter(Boolean).join('.') : TOOLS[item.type];
      if (tool && isOwn) this.#listener.usedTool(tool);
    } else if (method === 'item/completed' && item) {
      this.#unfinished.delete(item.id);
      if (isOwn && item.text && (item.type === 'agentMessage' || item.type === 'plan')) this.#listener.said(item.text);
    } else if (method === 'serverRequest/resolved') {
      this.#asked.get(requestId)?.();
      this.#asked.delete(requestId);
    } else if (tokenUsage) this.#count(threadId ?? '', tokenUsage);
    else if (rateLimits) {
      const spent = Object.values(rateLimits).filter((window) => window && window.usedPercent >= 100);
      this.#resetsAt = 1000 * Math.max(0, ...spent.map((window) => window?.resetsAt ?? 0)) || undefined;
    }
  }

  #endOf({ status, error }: NonNullable<Notice['turn']>): TurnEnd {
    if (status === 'interrupted') return { aborted: true };
    if (status === 'completed') return {};
    const message = error?.message ?? `its turn ended as ${status}`;
    const trouble = troubleOf({ text: message }, Date.now());
    const resetsAt = trouble?.kind === 'limit' ? (this.#resetsAt ?? trouble.resetsAt) : undefined;
    return { error: message, trouble: trouble && { ...trouble, resetsAt } };
  }

  #count(threadId: string, { total, last, modelContextWindow }: NonNullable<Notice['tokenUsage']>): void {
    const usage = withCacheOutOfInput({
      input_tokens: total.inputTokens,
      cached_input_tokens: total.cachedInputTokens,
      cache_write_input_tokens: total.cacheWriteInputTokens,
      output_tokens: total.outputTokens,
    });
    this.#listener.spent(this.#totals.since(threadId, { identity: this.#identity, usage }));
    if (threadId === this.#threadId)
      this.#listener.measured({ contextTokens: last.totalTokens, contextWindow: modelContextWindow });
  }

  #ask(id: unknown, method: string, params: Record<string, string>): boolean {
    const form = formOf(method, params, { data: [{ items: [...this.#unfinished.values()] }] });
    if (!form?.answers.length) return false;
    const { resultOf, ...request } = form;
    const withdraw = this.#listener.asks({
      ...request,
      answer: (answer) => {
        this.#rpc.reply(id, resultOf(answer));
        // A refusal has no room for words, so they join the turn, unless that is over.
        if (answer.kind === 'deny' && answer.message) this.steer(answer.message, params.threadId).catch(() => {});
      },
    });
    this.#asked.set(id, withdraw);
    return true;
  }
}

export const codex: Driver = {
  protocol: 'app-server',
  supports: { ...FULL_SUPPORT, cost: 'estimated' },
  arguments: () => ['app-server', '--listen', 'stdio://'],
  open: (pipes, launch, listener) => new CodexConversation(pipes, listener).open(launch),
};
