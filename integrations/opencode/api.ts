/** OpenCode's HTTP API for one project. With no port open, the client calls the server inside the process. */
import type { Answer } from '../../src/protocol/prompts.ts';
import type { Client, Request, SessionInfo, StoredMessage } from '../../src/seams/agents/opencode/events.ts';
import { routeFor } from '../../src/seams/agents/opencode/requests.ts';

/** Messages come with all their tools' output, so few are asked for at first. */
const MESSAGE_LIMITS = [8, 64, 512];

export const TOO_LATE = 'it has just been answered in the terminal';

function replyText({ info, parts }: StoredMessage): string {
  if (info.role !== 'assistant' || info.summary === true) return '';
  return parts.flatMap(({ type, text, synthetic }) => (type === 'text' && !synthetic ? (text ?? []) : [])).join('\n');
}

export class OpenCodeApi {
  readonly #client: Client | undefined;

  constructor(client: Client | undefined) {
    this.#client = client;
  }

  /** OpenCode takes the first reply to a request, and no longer finds the request for a second. */
  async answer(request: Request, answer: Answer): Promise<void> {
    const [url, body] = routeFor(request, answer);
    const isTaken = await this.#call('POST', url, { body, whenMissing: TOO_LATE });
    if (isTaken !== true) throw new Error('OpenCode did not confirm the answer');
  }

  /** A prompt that names no agent gets the default one, which would take a conversation out of plan mode. */
  async prompt(conversationId: string, text: string): Promise<void> {
    const { agent, model } = await this.#call<SessionInfo>('GET', `/session/${conversationId}`);
    const body = {
      agent,
      model: model && { providerID: model.providerID, modelID: model.id },
      variant: model?.variant === 'default' ? undefined : model?.variant,
      parts: [{ type: 'text', text }],
    };
    await this.#call('POST', `/session/${conversationId}/prompt_async`, { body });
  }

  async replies(conversationId: string, count: number): Promise<string[]> {
    let replies: string[] = [];
    for (const limit of MESSAGE_LIMITS) {
      const messages = await this.#call<StoredMessage[]>('GET', `/session/${conversationId}/message?limit=${limit}`);
      replies = messages.map(replyText).filter((text) => text.trim());
      if (replies.length >= count || messages.length < limit) break;
    }
    return replies.slice(-count);
  }

  async #call<Data>(
    method: 'GET' | 'POST',
    url: string,
    { body, whenMissing = 'OpenCode no longer has that conversation' }: { body?: object; whenMissing?: string } = {},
  ): Promise<Data> {
    // The client that plugins get has no method for questions, nor for a denial with a message.
    const transport = this.#client?._client;
    if (!transport) throw new Error('this version of OpenCode gives its plugins no usable client');
    const { data, response } = await transport.request({
      method,
      url,
      body,
      headers: { 'Content-Type': 'application/json' },
    });
    if (response.status === 404) throw new Error(whenMissing);
    if (!response.ok) throw new Error(`OpenCode refused it, with status ${response.status}`);
    return data as Data;
  }
}
