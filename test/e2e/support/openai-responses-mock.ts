import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { createServer, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { json } from 'node:stream/consumers';
import { INSTRUCTION } from '../../../src/seams/agents/codex/naming-turn.ts';
import { sleep } from '../../support/wait.ts';

interface Tool {
  name?: string;
  tools?: Tool[];
}

interface ResponsesRequest {
  model: string;
  tools?: Tool[];
  text?: { format?: { schema?: { properties?: object } } };
  input: { type?: string; role?: string; content?: { text?: string }[] }[];
}

export interface Reply {
  tool?: [name: string, input: object];
  /** The reply waits for this. */
  after?: Promise<unknown>;
  failure?: { status: number; error?: object; usedPercent?: number };
}

/** Long enough for a turn to be seen working. */
const THINKING_MS = 300;
const USAGE = { input_tokens: 25_000, output_tokens: 840, total_tokens: 25_840 };

function sendItem(response: ServerResponse, item: object): void {
  const id = `resp_${randomUUID()}`;
  const events = [
    { type: 'response.created', response: { id } },
    { type: 'response.output_item.done', output_index: 0, item },
    { type: 'response.completed', response: { id, usage: USAGE } },
  ];
  response.setHeader('content-type', 'text/event-stream');
  response.end(events.map((event) => `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`).join(''));
}

function message(text: string): object {
  return { type: 'message', id: `msg_${randomUUID()}`, role: 'assistant', content: [{ type: 'output_text', text }] };
}

function functionCall({ tools = [] }: ResponsesRequest, [name, input]: [string, object]): object {
  const namespace = tools.find((group) => group.tools?.some((tool) => tool.name === name))?.name;
  return { type: 'function_call', call_id: `call_${randomUUID()}`, name, namespace, arguments: JSON.stringify(input) };
}

/** OpenAI's Responses API on loopback. Each prompt has a script of replies, and then the model says "All done". */
export class OpenAiResponsesMock {
  readonly requests: ResponsesRequest[] = [];
  /** In epoch seconds. */
  readonly resetsAt = Math.floor(Date.now() / 1000) + 3600;
  /** Replies to requests for structured output, by the field asked for. Any other is refused. */
  readonly structured: Record<string, string | undefined> = { title: 'Native title' };
  /** The reply to Switchboard's naming turn. */
  name = '';
  readonly #scripts = new Map<string, Reply[]>();
  readonly #server = createServer(async (request, response) => {
    if (request.url?.endsWith('/responses')) await this.#answer((await json(request)) as ResponsesRequest, response);
    else response.writeHead(404).end('{}');
  });

  /** Returns the prompt. */
  on(prompt: string, ...replies: Reply[]): string {
    this.#scripts.set(prompt, replies);
    return prompt;
  }

  async listen(): Promise<string> {
    await once(this.#server.listen(0, '127.0.0.1'), 'listening');
    return `http://127.0.0.1:${(this.#server.address() as AddressInfo).port}/v1`;
  }

  close(): void {
    this.#server.close().closeAllConnections();
  }

  #replyTo(request: ResponsesRequest): Reply & { text?: string } {
    const fields = Object.keys(request.text?.format?.schema?.properties ?? {});
    const field = fields.find((name) => name in this.structured) ?? fields[0];
    if (field) {
      const value = this.structured[field];
      return value ? { text: JSON.stringify({ [field]: value }) } : { failure: { status: 400 } };
    }
    const said = request.input.filter(({ role }) => role === 'user').flatMap(({ content = [] }) => content);
    const prompt = said.findLast(({ text = '' }) => !text.startsWith('<'))?.text ?? '';
    if (prompt.startsWith(INSTRUCTION)) return { text: this.name };
    // Another agent's words come under a line that names it.
    const script = this.#scripts.get(prompt) ?? this.#scripts.get(prompt.split('\n').at(-1) ?? '');
    return script?.shift() ?? {};
  }

  async #answer(request: ResponsesRequest, response: ServerResponse): Promise<void> {
    this.requests.push(request);
    const { tool, after, failure, text = 'All done' } = this.#replyTo(request);
    await Promise.all([after, sleep(THINKING_MS)]);
    response.setHeader('x-codex-primary-used-percent', failure?.usedPercent ?? 12);
    response.setHeader('x-codex-primary-window-minutes', 300);
    response.setHeader('x-codex-primary-reset-at', this.resetsAt);
    if (failure) response.writeHead(failure.status).end(JSON.stringify({ error: failure.error ?? {} }));
    else sendItem(response, tool ? functionCall(request, tool) : message(text));
  }
}
