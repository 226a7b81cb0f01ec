/** One caller's connection to one provider. Not shared: a 2025 server's question does not say which call it is for. */
import {
  type CallToolResult,
  Client,
  type ElicitRequestParams,
  type ElicitResult,
  ProtocolError,
  SdkHttpError,
  type Tool,
  UnauthorizedError,
} from '@modelcontextprotocol/client';
import { messageOf } from '../../protocol/errors.ts';
import { VERSION } from '../../protocol/program.ts';
import type { ProviderSettings } from '../../protocol/provider-settings.ts';
import type { Call } from '../action.ts';
import { HubError } from '../errors.ts';
import { type Line, lineTo } from './transport.ts';

const CONNECT_TIMEOUT_MS = 30_000;
const PROBE_TIMEOUT_MS = 10_000;
const NOBODY_TO_ASK =
  'Switchboard: the provider asked the user a question, which was cancelled because this client cannot show it.';

interface OpenCall {
  readonly call: Call;
  couldNotAsk?: boolean;
}

export interface ToolOrder {
  readonly tool: string;
  readonly arguments: Record<string, unknown>;
  readonly timeoutMs: number;
}

/** The request was turned away at the door, so nothing ran. */
function wasRefused(error: unknown): boolean {
  return error instanceof UnauthorizedError || (error instanceof SdkHttpError && error.status < 500);
}

export class Upstream {
  readonly #name: string;
  readonly #openCalls = new Set<OpenCall>();
  /** It offers no sampling, so that a provider cannot have a model answer in the person's place. */
  readonly #client = new Client(
    { name: 'switchboard', version: VERSION },
    {
      capabilities: { elicitation: { form: {}, url: {} } },
      versionNegotiation: { mode: 'auto', probe: { timeoutMs: PROBE_TIMEOUT_MS } },
    },
  );
  readonly #connected: Promise<void>;
  #line: Line | undefined;
  /** No new call should use it. */
  isBroken = false;

  constructor(name: string, settings: ProviderSettings) {
    this.#name = name;
    this.#client.setRequestHandler('elicitation/create', ({ params }) => this.#relay(params));
    this.#connected = this.#connect(settings);
  }

  async tools(signal: AbortSignal): Promise<Tool[]> {
    await this.#connected;
    try {
      return (await this.#client.listTools(undefined, { signal })).tools;
    } catch (error) {
      this.isBroken ||= !signal.aborted;
      throw this.#unavailable(error);
    }
  }

  async call({ tool, arguments: input, timeoutMs }: ToolOrder, call: Call): Promise<CallToolResult> {
    await this.#connected;
    const open: OpenCall = { call };
    this.#openCalls.add(open);
    try {
      const options = { signal: call.signal, timeout: timeoutMs };
      const { content, structuredContent, isError } = await this.#client.callTool(
        { name: tool, arguments: input },
        options,
      );
      const note = open.couldNotAsk ? [{ type: 'text' as const, text: NOBODY_TO_ASK }] : [];
      return { content: [...content, ...note], structuredContent, isError };
    } catch (error) {
      if (error instanceof ProtocolError) throw new HubError('FAILED', `${this.#name} refused: ${error.message}`);
      this.isBroken ||= wasRefused(error);
      if (wasRefused(error)) throw this.#unavailable(error);
      const message = `${this.#name} gave no result (${messageOf(error)}), so ${tool} may or may not have taken effect`;
      throw new HubError('OUTCOME_UNKNOWN', message);
    } finally {
      this.#openCalls.delete(open);
    }
  }

  close(): void {
    this.#line?.kill();
    this.#client.close().catch(() => {});
  }

  async #connect(settings: ProviderSettings): Promise<void> {
    try {
      this.#line = lineTo(settings);
      await this.#client.connect(this.#line.transport, { timeout: CONNECT_TIMEOUT_MS });
      this.#client.onclose = () => {
        this.isBroken = true;
      };
    } catch (error) {
      this.isBroken = true;
      throw this.#unavailable(error);
    }
  }

  #unavailable(error: unknown): HubError {
    const causes = [error, (error as Error).cause, this.#line?.lastWords()].filter(Boolean).map(messageOf);
    return new HubError('PROVIDER_UNAVAILABLE', [this.#name, ...causes].join(': '));
  }

  async #relay(question: ElicitRequestParams): Promise<ElicitResult> {
    const [open] = this.#openCalls;
    const answer = await open?.call.askPerson?.({ ...question, message: `${this.#name} asks: ${question.message}` });
    if (open && !answer) open.couldNotAsk = true;
    return answer ?? { action: 'cancel' };
  }
}
