/** `switchboard-hub cards` and `press`. */
import { printable } from '../../core/text.ts';
import type { Card, CardList, CardPress } from '../../protocol/cards.ts';
import { countOf, type Invocation } from '../../protocol/command-line.ts';
import { labelsFor } from '../../protocol/prompts.ts';
import { cardBody, cardHeading } from '../../tui/cards/card-lines.ts';
import { paint, span } from '../../tui/line.ts';
import { callHub } from '../cli/connect.ts';
import { print } from '../cli/print.ts';

function howToPress({ id, state, choices, prompt }: Card): string | undefined {
  const forms = choices.map(({ id, note }) => {
    if (id === 'choose') return prompt?.questions?.map(() => '--choose OPTION').join(' ');
    return note === 'required' ? `${id} --note TEXT` : id;
  });
  if (forms.length > 0) return `switchboard-hub press ${id} ${forms.join(' | ')}`;
  return prompt && state === 'open' ? `in its terminal: switchboard-ctl focus ${prompt.session.selector}` : undefined;
}

export function formatCard(card: Card): string {
  const how = howToPress(card);
  const body = cardBody(card, process.stdout.columns || Number.POSITIVE_INFINITY);
  const lines = [cardHeading(card, Date.now()), ...body, ...(how ? [[span(`  ${how}`)]] : [])];
  return lines.map((line) => paint(line, Number.POSITIVE_INFINITY)).join('\n');
}

export async function listCards(invocation: Invocation): Promise<void> {
  const list = await callHub<CardList>('cards_list', { settled: countOf(invocation, 'settled') });
  if (list.promptsError) console.error(`switchboard-hub: prompts are missing: ${printable(list.promptsError)}`);
  print(invocation, list, [[...list.cards, ...list.settled].map(formatCard).join('\n\n') || 'no cards']);
}

async function answersOf(id: string, words: readonly string[]): Promise<string[][]> {
  const { cards } = await callHub<CardList>('cards_list');
  const questions = cards.find((card) => card.id === id)?.prompt?.questions ?? [];
  return words.map((word, index) => (questions[index] ? labelsFor(word, questions[index]) : [word]));
}

export async function pressCard(invocation: Invocation): Promise<void> {
  const { operands, values, lists } = invocation;
  const [id = '', choice] = operands;
  const press: CardPress = {
    id,
    choice,
    note: values.note,
    answers: lists.choose && (await answersOf(id, lists.choose)),
  };
  const card = await callHub<Card>('card_press', press);
  print(invocation, card, [printable(card.outcome ?? card.state)]);
}
