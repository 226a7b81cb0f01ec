import type { Outcome } from '../../src/seams/agents/plugin-channel.ts';
import type { Context, ExtensionApi, Message, PiEvent } from './events.ts';

/** No event tells that a message has been queued. */
const LOOK_MS = 10;

interface Sending {
  readonly text: string;
  stage: 'sent' | 'steering' | 'taken';
}

function textOf({ content = '' }: Message): string {
  return typeof content === 'string' ? content : content.map(({ text }) => text).join('\n');
}

/** Sends messages into one session. pi returns nothing for them, so its events are the evidence. */
export class Messenger {
  readonly #api: ExtensionApi;
  readonly #sendings = new Set<Sending>();
  #context: Context | undefined;

  constructor(api: ExtensionApi) {
    this.#api = api;
  }

  take(event: PiEvent, context: Context): void {
    this.#context = context;
    for (const sending of this.#sendings) {
      if (event.type === 'input' && event.streamingBehavior && event.text.includes(sending.text)) {
        sending.stage = 'steering';
      }
      if (
        event.type === 'message_end' &&
        event.message.role === 'user' &&
        textOf(event.message).includes(sending.text)
      ) {
        sending.stage = 'taken';
      }
    }
  }

  async send(text: string, deadline: AbortSignal): Promise<Outcome['delivery']> {
    const sending: Sending = { text, stage: 'sent' };
    this.#sendings.add(sending);
    try {
      this.#api.sendUserMessage(text, { deliverAs: 'steer' });
      for (;;) {
        await new Promise((resolve) => setTimeout(resolve, LOOK_MS).unref());
        if (sending.stage === 'taken') return { outcome: 'delivered' };
        if (sending.stage === 'steering' && this.#context?.hasPendingMessages()) {
          return { outcome: 'queued', detail: 'it is read after the current step' };
        }
        deadline.throwIfAborted();
      }
    } finally {
      this.#sendings.delete(sending);
    }
  }
}
