import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { createServer, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { json } from 'node:stream/consumers';
import { sleep } from '../../support/wait.ts';

type Call = [name: string, input: object];

export interface ScriptedReply {
  tools?: Call[];
  text?: string;
  /** The reply waits for this. */
  after?: Promise<unknown>;
  failure?: { status: number; error: object; headers?: Record<string, string> };
}

interface ModelRequest {
  tools?: unknown[];
  /** OpenAI's chat completions. */
  messages?: { role: string }[];
  /** Gemini's. */
  contents?: { role: string }[];
}

/** Long enough for a turn to be seen working. */
const THINKING_MS = 300;
const ANSWER = 'All done.';

function chatChunks(calls: Call[], content: string): unknown[] {
  const tool_calls = calls.map(([name, input], index) => ({
    index,
    id: `call_${randomUUID()}`,
    type: 'function',
    function: { name, arguments: JSON.stringify(input) },
  }));
  const delta = { role: 'assistant', ...(calls.length > 0 ? { tool_calls } : { content }) };
  const usage = { prompt_tokens: 1000, completion_tokens: 50, total_tokens: 1050 };
  return [
    { id: 'chat', choices: [{ index: 0, delta }] },
    { id: 'chat', choices: [{ index: 0, delta: {}, finish_reason: calls.length > 0 ? 'tool_calls' : 'stop' }], usage },
  ];
}

function geminiChunks(calls: Call[], text: string): unknown[] {
  const parts = calls.length > 0 ? calls.map(([name, args]) => ({ functionCall: { name, args } })) : [{ text }];
  const usageMetadata = { promptTokenCount: 1000, candidatesTokenCount: 50, totalTokenCount: 1050 };
  return [{ candidates: [{ content: { role: 'model', parts }, finishReason: 'STOP' }], usageMetadata }];
}

/** OpenAI's chat completions and Gemini's API on loopback. It answers "All done." to anything that it has no script for. */
export class ModelMock {
  /** The last message of each request so far. */
  heard = '';
  readonly #script = new Map<string, ScriptedReply>();
  readonly #server = createServer(async (request, response) => {
    const body = (await json(request).catch(() => undefined)) as ModelRequest | undefined;
    if (body && /chat\/completions|:streamGenerateContent/.test(request.url ?? '')) await this.#answer(body, response);
    else response.writeHead(404).end('{}');
  });

  async listen(): Promise<string> {
    await once(this.#server.listen(0, '127.0.0.1'), 'listening');
    return `http://127.0.0.1:${(this.#server.address() as AddressInfo).port}`;
  }

  /** Scripts the reply to a prompt, and returns the prompt. */
  on(prompt: string, reply: ScriptedReply): string {
    this.#script.set(prompt, reply);
    return prompt;
  }

  close(): void {
    this.#server.close().closeAllConnections();
  }

  async #answer({ tools, messages, contents }: ModelRequest, response: ServerResponse): Promise<void> {
    // Requests without tools are the agent's own, for titles and the like.
    const said = tools?.length ? JSON.stringify((messages ?? contents)?.at(-1)) : '';
    this.heard += said;
    const [, reply = {}] = [...this.#script].findLast(([prompt]) => said.includes(prompt)) ?? [];
    const { tools: calls = [], text = ANSWER, after, failure } = reply;
    await Promise.all([after, sleep(THINKING_MS)]);
    if (failure) {
      response.writeHead(failure.status, { 'content-type': 'application/json', ...failure.headers });
      response.end(JSON.stringify({ error: failure.error }));
      return;
    }
    const chunks = (messages ? chatChunks : geminiChunks)(calls, text).map((chunk) => JSON.stringify(chunk));
    response.setHeader('content-type', 'text/event-stream');
    response.end([...chunks, ...(messages ? ['[DONE]'] : [])].map((chunk) => `data: ${chunk}\n\n`).join(''));
  }
}
