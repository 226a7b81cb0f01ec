/** The cards' own actions, and a `propose_*` for each action that can be proposed. */
import * as z from 'zod';
import type { Card, CardList, CardPress } from '../../protocol/cards.ts';
import { messageOf } from '../../protocol/errors.ts';
import { type Action, action, type Call } from '../action.ts';
import type { Caller } from '../caller.ts';
import type { HubContext } from '../context.ts';
import type { Peers } from '../peers/service.ts';
import { Cards } from './cards.ts';
import { noteSchema } from './choose.ts';
import { configEdit } from './config-edit.ts';
import { followPrompts, isPromptCard, pressPrompt, promptCards } from './prompt-cards.ts';

const id = z.string().max(64);
const why = z.string().trim().min(1).max(2000);

/** The details are for the person: a diff quotes settings that the proposer may have no way to read. */
function forCaller(card: Card, { kind }: Caller): Card {
  return kind === 'person' ? card : { ...card, details: undefined };
}

function proposing({ name, description, input }: Action, cards: Cards): Action {
  return action({
    name: `propose_${name}`,
    description: `Card for the user: ${description}`,
    input: input.safeExtend({ why }),
    readOnly: false,
    run: async ({ why, ...input }, { caller }) =>
      forCaller(await cards.draft({ action: name, input }, why as string, caller), caller),
  });
}

export function startCards(hub: HubContext, peers: Pick<Peers, 'notify'>): Cards {
  const cards = new Cards(hub, peers);
  const press = (input: CardPress, { caller }: Call) =>
    isPromptCard(input.id) ? pressPrompt(hub, input) : cards.press(input, caller);
  followPrompts(hub);
  hub.registry.add(
    configEdit,
    action({
      name: 'cards_list',
      description: 'The cards that you proposed and that still wait. You are told in your inbox how each ends.',
      input: z.object({
        settled: z.int().min(0).max(200).default(0).describe('How many settled ones to add'),
        quick: z.boolean().default(false).describe('Do not wait to check for stale ones'),
      }),
      readOnly: true,
      async run({ settled, quick }, { caller }): Promise<CardList> {
        const own = caller.kind === 'person' ? undefined : caller.address;
        const isShown = ({ proposer }: Card) => !own || proposer.address === own;
        const [prompts] = await Promise.allSettled([
          own ? [] : promptCards(hub.daemon),
          quick ? cards.reviewSoon() : cards.review(isShown),
        ]);
        const shown = (all: Card[]) => all.filter(isShown).map((card) => forCaller(card, caller));
        const stored = { cards: shown(cards.waiting()), settled: shown(cards.settled(settled, own)) };
        if (prompts.status === 'rejected') return { ...stored, promptsError: messageOf(prompts.reason) };
        return { ...stored, cards: [...prompts.value, ...stored.cards] };
      },
    }),
    action({
      name: 'card_press',
      description: 'Press a card.',
      input: z.object({
        id,
        choice: id.optional(),
        note: noteSchema.optional(),
        answers: z.array(z.array(z.string())).optional(),
      }),
      readOnly: false,
      access: 'out',
      run: press,
    }),
    action({
      name: 'card_dismiss',
      description: 'Dismiss a card, and tell its proposer.',
      input: z.object({ id }),
      readOnly: false,
      access: 'out',
      run: ({ id }, call) => press({ id, choice: 'dismiss' }, call),
    }),
  );
  hub.registry.each((action) => {
    if (action.access === 'press' && !action.proposal) throw new Error(`the press ${action.name} has no proposal`);
    if (action.proposal) hub.registry.add(proposing(action, cards));
  });
  return cards;
}
