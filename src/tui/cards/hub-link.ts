/** The live list's link to a hub. Loaded only once there is one. */
import { createInterface } from 'node:readline';
import { selectorOf } from '../../core/selector.ts';
import type { Card, CardList, CardPress } from '../../protocol/cards.ts';
import { connect } from '../../protocol/client.ts';
import { callOn, requestOn } from '../../protocol/hub-client.ts';
import type { PageReply } from '../../protocol/page.ts';
import { defaultHubSocketPath } from '../../protocol/paths.ts';
import type { WireSession } from '../../protocol/snapshot.ts';

/** Ends when the hub does. Prompts are left out, since the list shows them with their sessions. */
export async function* cardsAt(path: string): AsyncGenerator<Card[], void> {
  const changes = await requestOn(await connect(path), 'GET', '/changes');
  const lines = createInterface({ input: changes });
  changes.on('close', () => lines.close());
  lines.on('error', () => {});
  try {
    for await (const line of lines) {
      if (line !== 'data: cards') continue;
      const { cards } = await callOn<CardList>(await connect(path), 'cards_list', { quick: true });
      yield cards.filter(({ prompt }) => !prompt);
    }
  } finally {
    changes.destroy();
  }
}

export async function pressAt(path: string, press: CardPress): Promise<Card> {
  return callOn(await connect(path), 'card_press', press);
}

/** Only the hub has it. */
export async function lastReplyOfWorker(session: WireSession): Promise<string | undefined> {
  const hub = await connect(defaultHubSocketPath());
  return (await callOn<PageReply>(hub, 'page_reply', { address: selectorOf(session) })).reply;
}
