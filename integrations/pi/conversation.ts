import { type ApiError, type Trouble, troubleOf } from '../../src/seams/agents/api-trouble.ts';
import { renderInput } from '../../src/seams/agents/control.ts';
import type { PluginReport } from '../../src/seams/agents/plugin-report.ts';
import { Thread } from '../shared/thread.ts';
import type { Context, DialogKind, Message, PiEvent } from './events.ts';

/** These never ask anything themselves, so a dialog in front of one is a permission gate. */
const BUILT_IN_TOOLS = new Set(['bash', 'edit', 'write', 'read', 'grep', 'find', 'ls']);
const MODES = { tui: 'interactive', rpc: 'server', json: 'one_shot', print: 'one_shot' } as const;

export class Conversation extends Thread {
  id = '';
  details: Pick<PluginReport, 'mode' | 'transcript' | 'model' | 'contextTokens' | 'contextWindow'> = {};
  /** A run spans its retries, each of which starts and ends the agent again. */
  #isRunning = false;
  #isCompacting = false;
  #outcome: 'idle' | 'interrupted' | 'errored' = 'idle';
  #trouble: Trouble | undefined;
  #response: Omit<ApiError, 'text'> | undefined;
  /** In the order they started. pi passes them through its gates one at a time. */
  readonly #tools = new Map<string, { readonly name: string; readonly args: unknown }>();

  /** A failure is one only when the retries have run out. A limit is one at once. */
  get trouble(): Trouble | undefined {
    return this.#trouble?.kind === 'limit' || this.state !== 'working' ? this.#trouble : undefined;
  }

  /** Outside a run, pi refuses a message for as long as it compacts. */
  get refusesMessages(): boolean {
    return this.#isCompacting && !this.#isRunning;
  }

  take(event: PiEvent): void {
    switch (event.type) {
      case 'agent_start':
        if (!this.#isRunning) this.#trouble = undefined;
        this.#isRunning = true;
        break;
      case 'agent_settled':
        this.#settle(event.aborted);
        break;
      case 'session_before_compact':
      case 'session_compact':
      case 'session_compact_failed':
        this.#isCompacting = event.type === 'session_before_compact';
        break;
      case 'after_provider_response':
        this.#response = event.status >= 400 ? { status: event.status, headers: event.headers } : undefined;
        if (!this.#response) this.#trouble = undefined;
        break;
      case 'message_end':
        if (event.message.role === 'assistant') this.#replied(event.message);
        break;
      case 'tool_execution_start':
        this.#tools.set(event.toolCallId, { name: event.toolName, args: event.args });
        break;
      case 'tool_execution_end':
        this.#tools.delete(event.toolCallId);
        break;
      case 'ui_prompt_start':
        this.#openDialog(event.kind, event.title);
        break;
      case 'ui_prompt_end':
        this.answer();
        break;
    }
    this.enter(this.#isRunning || this.#isCompacting ? 'working' : this.#outcome);
  }

  describe(context: Context): void {
    const { sessionManager, mode, model } = context;
    const usage = context.getContextUsage();
    this.id = sessionManager.getSessionId();
    this.name = sessionManager.getSessionName();
    this.details = {
      mode: mode && MODES[mode],
      transcript: sessionManager.getSessionFile(),
      model: model?.id,
      contextTokens: Math.round(usage?.tokens ?? 0),
      contextWindow: usage?.contextWindow || undefined,
    };
  }

  #settle(aborted: boolean | undefined): void {
    this.#isRunning = false;
    this.#isCompacting = false;
    this.#tools.clear();
    if (!aborted) return;
    this.#outcome = 'interrupted';
    this.#trouble = undefined;
  }

  #replied({ stopReason, errorMessage: text = '' }: Message): void {
    this.#outcome = stopReason === 'error' ? 'errored' : stopReason === 'aborted' ? 'interrupted' : 'idle';
    this.#trouble = stopReason === 'error' ? troubleOf({ ...this.#response, text }, Date.now()) : undefined;
    this.#response = undefined;
  }

  #openDialog(kind: DialogKind, title: string | undefined): void {
    // Between runs, an extension's own screen is a menu that the user opened, like /mcp.
    if (kind === 'custom' && !this.#isRunning) return;
    const tool = [...this.#tools.values()].at(-1);
    const isGate = kind === 'confirm' || BUILT_IN_TOOLS.has(tool?.name ?? '');
    this.ask({ id: 'dialog', kind: isGate ? 'approval' : 'user_input', tool: tool?.name }, () => {
      // pi tells a dialog's title, but neither its body nor its options.
      const text = [title, renderInput(tool?.args)].filter(Boolean).join('\n');
      return text ? { text } : undefined;
    });
  }
}
