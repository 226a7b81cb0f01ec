/** Carries out the daemon's commands. */
import { on } from 'node:events';
import type { Answer } from '../../src/protocol/prompts.ts';
import type { BusEvent } from '../../src/seams/agents/opencode/events.ts';
import type { Command, Outcome } from '../../src/seams/agents/plugin-channel.ts';
import { TOO_LATE } from './api.ts';
import type { Conversation } from './conversation.ts';

export interface Conversations {
  readonly current: Conversation | undefined;
  readonly all: readonly Conversation[];
}

const NO_CONVERSATION = 'no conversation is open in OpenCode: type the first prompt there, or open one';

async function answer(all: readonly Conversation[], id: string, given: Answer): Promise<void> {
  // OpenCode would still take a reply to the request of an aborted turn.
  const asker = all.find(({ requests }) => requests.has(id));
  const request = asker?.requests.get(id);
  if (!asker || !request) throw new Error(TOO_LATE);
  await asker.api.answer(request, given);
}

/** OpenCode accepts a prompt before it has looked at it, so the evidence is the stored text, and then the turn. */
async function send(conversation: Conversation, text: string, signal: AbortSignal): Promise<Outcome['delivery']> {
  const events = on(conversation.events, 'taken', { signal }) as AsyncIterable<[BusEvent, boolean]>;
  await conversation.api.prompt(conversation.id, text);
  let isStored = false;
  for await (const [{ type, properties }, isWorking] of events) {
    if (type === 'session.error' && !isWorking) break;
    if (isStored && isWorking) return { outcome: 'delivered' };
    isStored ||= type === 'message.part.updated' && properties.part.text === text;
    if (isStored && isWorking) return { outcome: 'queued', detail: 'it is read after the current step' };
  }
  throw new Error('OpenCode could not start a turn with it');
}

export async function obey(command: Command, { current, all }: Conversations, deadline: AbortSignal): Promise<Outcome> {
  switch (command.type) {
    case 'answer':
      await answer(all, command.request, command.answer);
      return {};
    case 'send':
      if (!current) return { delivery: { outcome: 'unsupported', detail: NO_CONVERSATION } };
      return { delivery: await send(current, command.text, deadline) };
    case 'replies':
      return { replies: (await current?.api.replies(current.id, command.count)) ?? [] };
    default:
      throw new Error('its plugin is out of date: run `switchboard-ctl setup`, then restart it');
  }
}
