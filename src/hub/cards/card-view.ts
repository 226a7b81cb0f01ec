/** A stored card as a client sees it. */
import type { Card, CardChoice } from '../../protocol/cards.ts';
import { wireTime } from '../../protocol/snapshot.ts';
import type { Proposal } from '../action.ts';
import { type CardRow, isPressable } from './card-table.ts';

export const HOLD: CardChoice = { id: 'hold', label: 'Hold' };
export const DISMISS: CardChoice = { id: 'dismiss', label: 'Dismiss' };
const DO_IT: CardChoice = { id: 'do', label: 'Do it' };

export type AnyProposal = Proposal<Record<string, unknown>>;

function choicesOf(row: CardRow, proposal: AnyProposal | undefined): CardChoice[] {
  if (!isPressable(row)) return [];
  const offered = (proposal?.alternatives ?? []).filter(({ isOffered }) => isOffered?.(JSON.parse(row.input)) ?? true);
  return [
    proposal?.choice ?? DO_IT,
    ...offered.map(({ choice }) => choice),
    ...(row.kind === 'launch' && row.state === 'open' ? [HOLD] : []),
    DISMISS,
  ];
}

export function cardOf(row: CardRow, proposal: AnyProposal | undefined): Card {
  const { id, kind, state, why, words } = row;
  return {
    id,
    kind,
    state,
    proposer: { address: row.proposer, label: row.proposerLabel },
    why,
    words,
    details: row.details ?? undefined,
    request: { action: row.action, input: JSON.parse(row.input) },
    choices: choicesOf(row, proposal),
    createdAt: wireTime(row.createdAt),
    settledAt: wireTime(row.settledAt ?? undefined),
    pressedBy: row.pressedBy ?? undefined,
    outcome: row.outcome ?? undefined,
  };
}
