/** A card as lines of text, for the live list and for `switchboard-hub cards`. */
import { formatAge } from '../../core/duration.ts';
import { printable } from '../../core/text.ts';
import type { Card } from '../../protocol/cards.ts';
import { type Line, pad, type Style, span, wrap } from '../line.ts';

const LABEL_WIDTH = 9;

export function cardHeading({ id, kind, state, proposer, createdAt }: Card, now: number): Line {
  return [
    span(id, 'accent'),
    span(`  ${kind}${state === 'open' ? '' : ` (${state})`}`, 'bold'),
    span(`  ${formatAge(now - Date.parse(createdAt))}  from ${proposer.label}`, 'dim'),
  ];
}

/** Each line is behind a bar, so that none of an agent's can pass for one of ours. */
function field(label: string, text: string | undefined, width: number, style?: Style): Line[] {
  if (!text) return [];
  return wrap(text, Math.max(1, width - LABEL_WIDTH - 4)).map((line, row) => [
    span(`  ${pad(row === 0 ? label : '', LABEL_WIDTH)}│ `, 'dim'),
    span(line, style),
  ]);
}

function questionsOf({ prompt }: Card): string | undefined {
  const lines = prompt?.questions?.flatMap(({ question, options, multiple }) => [
    multiple ? `${question} (any of)` : question,
    ...options.map(
      ({ label, description }, index) => `  ${index + 1}. ${label}${description ? `: ${description}` : ''}`,
    ),
  ]);
  return lines?.join('\n');
}

export function cardBody(card: Card, width: number): Line[] {
  const { words, why, details, request, prompt, outcome } = card;
  return [
    ...field('will', printable(words), width, 'bold'),
    ...field('why', why, width),
    ...field('details', questionsOf(card) ?? details, width),
    ...field('session', prompt?.session_grant && `allow-session also allows: ${prompt.session_grant}`, width),
    ...field('request', request && `${request.action} ${JSON.stringify(request.input)}`, width, 'dim'),
    ...field('outcome', outcome, width),
  ];
}
