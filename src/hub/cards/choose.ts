import * as z from 'zod';
import type { Card, CardChoice, CardPress } from '../../protocol/cards.ts';
import { HubError } from '../errors.ts';

export const noteSchema = z.string().trim().min(1).max(20_000);

/** The choice that a press means. A wrong press is refused here, and leaves the card as it was. */
export function chosen({ choices, prompt }: Card, { choice: id, note, answers }: CardPress): CardChoice {
  // Nothing is allowed by default.
  const implied = prompt ? answers && 'choose' : choices[0]?.id;
  const choice = choices.find((candidate) => candidate.id === (id ?? implied));
  if (!choice) throw new HubError('BAD_INPUT', `this card takes one of: ${choices.map(({ id }) => id).join(', ')}`);
  if (choice.note === 'required' && !note) throw new HubError('BAD_INPUT', `${choice.id} needs a note for the agent`);
  if (!choice.note && note) throw new HubError('BAD_INPUT', `${choice.id} takes no note`);
  if ((choice.id === 'choose') !== (answers !== undefined)) {
    throw new HubError('BAD_INPUT', answers ? `${choice.id} takes no answers` : 'choose needs answers');
  }
  return choice;
}
