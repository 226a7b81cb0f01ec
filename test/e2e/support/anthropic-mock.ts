import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { createServer, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { json } from 'node:stream/consumers';
import { sleep } from '../../support/wait.ts';

type Block = { type: 'text'; text: string } | { type: 'tool_use'; id: string; name: string; input: object };

interface MessagesRequest {
  model: string;
  stream?: boolean;
  tools?: unknown[];
  messages: { role: string; content: string | Block[] }[];
}

export interface ModelReply {
  tool?: [name: string, input: object];
  /** A second call in the same message. */
  alongside?: [name: string, input: object];
  /** The reply waits for this. */
  after?: Promise<unknown>;
  failure?: { status: number; type: string; headers?: Record<string, string> };
}

/** Long enough for a turn to be seen working. */
const THINKING_MS = 300;
const USAGE = {
  input_tokens: 100,
  cache_read_input_tokens: 3000,
  cache_creation_input_tokens: 200,
  cache_creation: { ephemeral_5m_input_tokens: 200, ephemeral_1h_input_tokens: 0 },
  output_tokens: 1,
};

/** What the user has said since the model last spoke. */
function newestText({ messages }: MessagesRequest): string {
  return messages
    .slice(messages.findLastIndex(({ role }) => role === 'assistant') + 1)
    .flatMap(({ content }) => (typeof content === 'string' ? content : content.map((b) => ('text' in b ? b.text : ''))))
    .join('\n');
}

function blockEvents(block: Block, index: number) {
  const [opening, delta] =
    block.type === 'text'
      ? [
          { ...block, text: '' },
          { type: 'text_delta', text: block.text },
        ]
      : [
          { ...block, input: {} },
          { type: 'input_json_delta', partial_json: JSON.stringify(block.input) },
        ];
  return [
    { type: 'content_block_start', index, content_block: opening },
    { type: 'content_block_delta', index, delta },
    { type: 'content_block_stop', index },
  ];
}

function sendMessage(response: ServerResponse, { model, stream }: MessagesRequest, ...content: Block[]): void {
  const stop_reason = content[0]?.type === 'text' ? 'end_turn' : 'tool_use';
  const message = { id: `msg_${randomUUID()}`, type: 'message', role: 'assistant', model, usage: USAGE };
  if (!stream) {
    response.setHeader('content-type', 'application/json').end(JSON.stringify({ ...message, content, stop_reason }));
    return;
  }
  const events = [
    { type: 'message_start', message: { ...message, content: [] } },
    ...content.flatMap(blockEvents),
    { type: 'message_delta', delta: { stop_reason }, usage: { output_tokens: 42 } },
    { type: 'message_stop' },
  ];
  response.setHeader('content-type', 'text/event-stream');
  response.end(events.map((event) => `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`).join(''));
}

/** The Messages API on loopback. It answers "All done." to anything that it has no script for. */
export class AnthropicMock {
  readonly requests: MessagesRequest[] = [];
  readonly #script = new Map<string, ModelReply>();
  readonly #server = createServer(async (request, response) => {
    if (request.url?.split('?')[0] !== '/v1/messages') return void response.writeHead(404).end('{}');
    const body = (await json(request).catch(() => undefined)) as MessagesRequest | undefined;
    if (body) await this.#answer(body, response);
  });

  async listen(): Promise<string> {
    await once(this.#server.listen(0, '127.0.0.1'), 'listening');
    return `http://127.0.0.1:${(this.#server.address() as AddressInfo).port}`;
  }

  /** Scripts the reply to a prompt, and returns the prompt. */
  on(prompt: string, reply: ModelReply): string {
    this.#script.set(prompt, reply);
    return prompt;
  }

  close(): void {
    this.#server.close().closeAllConnections();
  }

  async #answer(body: MessagesRequest, response: ServerResponse): Promise<void> {
    this.requests.push(body);
    response.setHeader('request-id', `req_${randomUUID()}`);
    // Requests without tools are Claude Code's own, for titles and the like.
    const said = body.tools?.length ? newestText(body) : '';
    const [, { tool, alongside, after, failure } = {} as ModelReply] =
      [...this.#script].findLast(([prompt]) => said.includes(prompt)) ?? [];
    await Promise.all([after, sleep(THINKING_MS)]);
    if (failure) {
      response.writeHead(failure.status, { 'content-type': 'application/json', ...failure.headers });
      response.end(JSON.stringify({ type: 'error', error: { type: failure.type, message: failure.type } }));
    } else if (tool) {
      const calls = (alongside ? [tool, alongside] : [tool]).map(
        ([name, input]): Block => ({ type: 'tool_use', id: `toolu_${randomUUID()}`, name, input }),
      );
      sendMessage(response, body, ...calls);
    } else {
      sendMessage(response, body, { type: 'text', text: 'All done.' });
    }
  }
}

/** A promise, and what resolves it. */
export function gate(): [opened: Promise<void>, open: () => void] {
  let open = () => {};
  const opened = new Promise<void>((resolve) => {
    open = resolve;
  });
  return [opened, open];
}
