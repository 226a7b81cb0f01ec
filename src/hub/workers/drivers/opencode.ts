/** OpenCode, as of 1.19.5, through its server. Over ACP its child agents' requests would never be heard of. */
import { randomBytes } from 'node:crypto';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { messageOf } from '../../../protocol/errors.ts';
import { DIST } from '../../../protocol/installation.ts';
import { parseJsonWithComments } from '../../../protocol/projects-file.ts';
import type { BusEvent, MessageInfo, Part, Request, Retry, ToolInput } from '../../../seams/agents/opencode/events.ts';
import { contentOf, routeFor } from '../../../seams/agents/opencode/requests.ts';
import { limitBehind, troubleBehind } from '../../../seams/agents/opencode/trouble.ts';
import { type Conversation, type Driver, FULL_SUPPORT, type Launch, type Listener, type TurnEnd } from './driver.ts';
import { type Deferred, deferred } from './json-lines.ts';
import { freePort, HOST, OpenCodeServer } from './opencode-server.ts';
import { RunningTotals } from './running-totals.ts';

const INPUT_WAIT_MS = 2000;

interface Asked {
  readonly request: Request;
  withdraw(): void;
}

interface ModelChoice {
  readonly providerID: string;
  readonly modelID: string;
}

function choiceOf(model: string): ModelChoice {
  const [, providerID, modelID] = /^([^/]+)\/(.+)$/.exec(model) ?? [];
  if (!providerID || !modelID) throw new Error(`its models are named PROVIDER/MODEL, not ${model}`);
  return { providerID, modelID };
}

class OpenCodeConversation implements Conversation {
  readonly #server: OpenCodeServer;
  readonly #listener: Listener;
  readonly #model: ModelChoice | undefined;
  readonly #asked = new Map<string, Asked>();
  /** Of the calls that are running. */
  readonly #inputs = new Map<string | undefined, ToolInput>();
  readonly #prompts = new Set<string | undefined>();
  readonly #totals = new RunningTotals();
  #providers: { id: string; models: Record<string, { limit?: { context?: number } }> }[] = [];
  #id = '';
  #sent = 0;
  #isBusy = false;
  #started = deferred<void>();
  #turn: Deferred<TurnEnd> | undefined;
  #end: TurnEnd = {};

  constructor(server: OpenCodeServer, listener: Listener, model: string | undefined) {
    this.#server = server;
    this.#listener = listener;
    this.#model = model === undefined ? undefined : choiceOf(model);
  }

  async open(): Promise<this> {
    this.#id = Object(await this.#server.call('POST', '/session', {})).id;
    this.#providers = Object(await this.#server.call('GET', '/config/providers')).providers ?? [];
    await this.#server.follow((event) => this.#take(event), this.#listener.broke);
    return this;
  }

  async prompt(text: string): Promise<TurnEnd> {
    [this.#started, this.#turn, this.#end, this.#sent] = [deferred(), deferred(), {}, this.#prompts.size];
    try {
      await this.#send(text);
      return await this.#turn.promise;
    } finally {
      this.#started.resolve();
    }
  }

  async steer(text: string): Promise<void> {
    await this.#started.promise;
    if (!this.#isBusy) throw new Error('its task has just ended');
    try {
      await this.#send(text);
    } catch (error) {
      this.#sent--;
      this.#finishIfAllRead();
      throw error;
    }
  }

  async abort(): Promise<unknown> {
    await this.#started.promise;
    if (!this.#end.error) this.#end = { aborted: true };
    return this.#server.call('POST', `/session/${this.#id}/abort`);
  }

  #send(text: string): Promise<unknown> {
    this.#sent++;
    const body = { model: this.#model, parts: [{ type: 'text', text }] };
    return this.#server.call('POST', `/session/${this.#id}/prompt_async`, body);
  }

  #take({ type, properties }: BusEvent): void {
    const isOwn = properties.sessionID === this.#id;
    switch (type) {
      case 'session.status':
        if (properties.status.type === 'retry') this.#giveUpAtLimit(properties.status);
        else if (isOwn) this.#setBusy(properties.status.type === 'busy');
        break;
      case 'session.error': {
        const { error } = properties;
        if (!isOwn || !error || error.name === 'MessageAbortedError') break;
        this.#end = { error: error.data?.message ?? error.name, trouble: troubleBehind(error, Date.now()) };
        // A turn that cannot even start fails without ever being busy.
        if (!this.#isBusy) this.#turn?.resolve(this.#end);
        break;
      }
      case 'message.updated':
        this.#count(properties.info, isOwn);
        break;
      case 'message.part.updated':
        this.#progress(properties.part, isOwn);
        break;
      case 'permission.asked':
      case 'question.asked':
        this.#askWithInput(properties);
        break;
      case 'permission.replied':
      case 'question.replied':
      case 'question.rejected':
        this.#withdraw(properties.requestID);
    }
  }

  #setBusy(isBusy: boolean): void {
    const wasBusy = this.#isBusy;
    this.#isBusy = isBusy;
    if (isBusy) this.#started.resolve();
    if (isBusy || !wasBusy) return;
    // An aborted turn's requests are never replied to.
    for (const id of [...this.#asked.keys()]) this.#withdraw(id);
    this.#inputs.clear();
    this.#finishIfAllRead();
  }

  /** A steer that is still on its way starts it again. */
  #finishIfAllRead(): void {
    if (!this.#isBusy && this.#prompts.size >= this.#sent) this.#turn?.resolve(this.#end);
  }

  /** It would go on retrying until the limit lifts. */
  #giveUpAtLimit(retry: Retry): void {
    const trouble = limitBehind(retry, Date.now());
    if (!trouble) return;
    this.#end = { error: retry.message, trouble };
    this.abort().catch((error) => this.#listener.broke(messageOf(error)));
  }

  #count({ id = '', role, tokens, cost, modelID = '', providerID, summary }: MessageInfo, isOwn: boolean): void {
    if (role === 'user' && isOwn) this.#prompts.add(id);
    if (role !== 'assistant' || !tokens?.output) return;
    const { input, output, reasoning, cache } = tokens;
    const usage = {
      input_tokens: input,
      output_tokens: output + reasoning,
      cached_input_tokens: cache.read,
      cache_write_input_tokens: cache.write,
    };
    const identity = { agent: 'opencode', model: modelID, execution_provider: providerID };
    // A message is announced again with each change.
    this.#listener.spent(this.#totals.since(id, { identity, usage, reportedUsd: cost }));
    if (!isOwn || summary === true) return;
    this.#listener.measured({
      model: modelID,
      contextTokens: input + output + reasoning + cache.read + cache.write,
      contextWindow: this.#providers.find(({ id }) => id === providerID)?.models[modelID]?.limit?.context || undefined,
    });
  }

  #progress({ type, text, synthetic, time, tool, callID, state }: Part, isOwn: boolean): void {
    // An error that it has got past, such as a full context, did not fail the turn.
    if (type === 'step-start' && isOwn && !this.#end.trouble && !this.#end.aborted) this.#end = {};
    // Only a reply has times.
    if (type === 'text' && isOwn && time?.end && !synthetic) this.#listener.said(text ?? '');
    if (tool && isOwn && state?.status === 'pending') this.#listener.usedTool(tool);
    if (state?.status === 'completed' || state?.status === 'error') this.#inputs.delete(callID);
    if (state?.status !== 'running' || !state.input || this.#inputs.has(callID)) return;
    this.#inputs.set(callID, state.input);
    for (const { request } of [...this.#asked.values()]) if (request.tool?.callID === callID) this.#ask(request);
  }

  /** A tool can ask just before its input is announced, and a prompt whose text changes is a new prompt. */
  #askWithInput(request: Request): void {
    const isComplete = !request.tool || this.#inputs.has(request.tool.callID);
    const timer = setTimeout(() => this.#ask(request), isComplete ? 0 : INPUT_WAIT_MS);
    this.#asked.set(request.id, { request, withdraw: () => clearTimeout(timer) });
  }

  #ask(request: Request): void {
    const { answers = [], ...content } = contentOf(request, request.tool && this.#inputs.get(request.tool.callID));
    const isPermission = 'permission' in request;
    const withdraw = this.#listener.asks({
      kind: isPermission ? 'approval' : 'user_input',
      tool: isPermission ? request.permission : 'question',
      ...content,
      answers,
      answer: async (answer) => void (await this.#server.call('POST', ...routeFor(request, answer))),
    });
    this.#withdraw(request.id);
    this.#asked.set(request.id, { request, withdraw });
  }

  #withdraw(id: string): void {
    this.#asked.get(id)?.withdraw();
    this.#asked.delete(id);
  }
}

function variables({ environment }: Launch) {
  const config = Object(parseJsonWithComments(environment.OPENCODE_CONFIG_CONTENT ?? ''));
  const plugin = [...(config.plugin ?? []), pathToFileURL(join(DIST, 'integrations/opencode/worker.js')).href];
  return {
    OPENCODE_SERVER_USERNAME: 'hub',
    OPENCODE_SERVER_PASSWORD: randomBytes(24).toString('hex'),
    OPENCODE_CONFIG_CONTENT: JSON.stringify({ ...config, plugin }),
  };
}

export const opencode: Driver = {
  protocol: 'http',
  supports: FULL_SUPPORT,
  arguments: async () => ['serve', '--hostname', HOST, '--port', `${await freePort()}`, '--mdns=false'],
  variables,
  async open({ stdout }, { environment, model }, listener) {
    return new OpenCodeConversation(await OpenCodeServer.behind(stdout, environment), listener, model).open();
  },
};
