/** The cards' screen, and how keys change it. Pure. */
import type { Card, CardChoice, CardPress } from '../../protocol/cards.ts';
import { clip, type Line, pad, type Span, span, widthOf, wrap } from '../line.ts';
import { edit, type Key } from '../state.ts';
import { cardBody, cardHeading } from './card-lines.ts';

export interface Desk {
  /** By id, so that a list which changes cannot change what a key presses. */
  readonly selectedId?: string;
  /** In lines as wrapped at `width`. At another width reading starts again. */
  readonly scroll: number;
  readonly width?: number;
  /** The note being typed for the selected card. */
  readonly writing?: { readonly choice: CardChoice; readonly text: string };
  /** Stands until the next key. */
  readonly notice?: string;
}

/** What was drawn. Only this card can be pressed. */
export interface DeskFrame {
  readonly lines: readonly Line[];
  readonly card?: Card;
  readonly width: number;
  /** The line after the last one in view. */
  readonly end: number;
  readonly unseen: number;
}

export interface DeskStep {
  readonly desk: Desk;
  readonly press?: CardPress;
  readonly closes?: boolean;
}

const LIST_SHARE = 0.25;
const MAX_NOTICE_LINES = 6;

/** The first card takes the place of a selected one that has gone, and nothing typed or read carries over. */
export function onCards(desk: Desk, cards: readonly Card[]): Desk {
  if (cards.some(({ id }) => id === desk.selectedId)) return desk;
  return { selectedId: cards[0]?.id, scroll: 0, notice: desk.notice };
}

/** On as many lines as they need, since a choice that is cut off could not be found. */
function keyLines({ choices }: Card, width: number): Line[] {
  const lines: Span[][] = [];
  let room = 0;
  for (const [index, { label }] of choices.entries()) {
    const key = `  ${index + 1} `;
    if (widthOf(key + label) > room) {
      lines.push([]);
      room = width;
    }
    lines.at(-1)?.push(span(key, 'accent'), span(label));
    room -= widthOf(key + label);
  }
  return lines;
}

function footer({ writing, notice }: Desk, width: number): Line[] {
  if (notice) {
    const lines = wrap(notice, width).slice(0, MAX_NOTICE_LINES);
    return lines.map((line) => [span(line, 'amber')]);
  }
  if (!writing) return [[span('esc back · ↑ ↓ another card · q quit', 'dim')]];
  const label = `${writing.choice.label}, with the note: `;
  return [[span(label, 'accent'), span(clip(writing.text, width - widthOf(label) - 1, 'start')), span('▏', 'accent')]];
}

export function deskView(
  cards: readonly Card[],
  desk: Desk,
  { width, height, now }: { width: number; height: number; now: number },
): DeskFrame {
  const index = cards.findIndex(({ id }) => id === desk.selectedId);
  const card = cards[index];
  const listed = Math.max(1, Math.floor(height * LIST_SHARE));
  const first = Math.max(0, index - listed + 1);
  const rows = cards
    .slice(first, first + listed)
    .map((each) => [
      span(each === card ? '▸ ' : '  ', 'accent'),
      span(pad(each.state === 'open' ? each.kind : each.state, 10), each.state === 'open' ? 'amber' : 'dim'),
      span(each.words, each === card ? 'bold' : undefined),
    ]);
  const top: Line[] = [
    [],
    ...(card ? [...rows, [], [span('── ', 'dim'), ...cardHeading(card, now)]] : [[span('  No card waits for you.')]]),
  ];
  const bottom = footer(desk, width);
  const body = card ? cardBody(card, width) : [];
  const keys = card ? keyLines(card, width) : [];
  const room = Math.max(0, height - top.length - keys.length - bottom.length - 1);
  const start = Math.max(0, Math.min(desk.width === width ? desk.scroll : 0, body.length - room));
  const shown = body.slice(start, start + room);
  const unseen = body.length - start - shown.length;
  const more = unseen > 0 ? [span('  space ', 'accent'), span(`${unseen} more lines`)] : [];
  const above = [...top, ...shown, more, ...keys];
  const gap = Array.from({ length: Math.max(0, height - above.length - bottom.length) }, () => []);
  return { lines: [...above, ...gap, ...bottom], card, width, end: start + shown.length, unseen };
}

function write(desk: Desk, { choice, text }: NonNullable<Desk['writing']>, key: Key, id: string): DeskStep {
  if (key.isPasted) return { desk: { ...desk, writing: { choice, text: edit(text, key) ?? `${text} ` } } };
  if (key.name === 'escape') return { desk: { ...desk, writing: undefined } };
  if (key.name === 'enter' && (text.trim() || choice.note === 'optional')) {
    return { desk: { ...desk, writing: undefined }, press: { id, choice: choice.id, note: text.trim() || undefined } };
  }
  return { desk: { ...desk, writing: { choice, text: edit(text, key) ?? text } } };
}

export function deskKey(before: Desk, key: Key, cards: readonly Card[], frame: DeskFrame): DeskStep {
  const desk = { ...before, notice: undefined };
  const { card, width, end, unseen } = frame;
  if (desk.writing && card) return write(desk, desk.writing, key, card.id);
  // Pasted text is never a command.
  if (key.isPasted) return { desk: before };
  if (key.name === 'escape' || key.name === 'c') return { desk, closes: true };
  if (!card) return { desk };
  if (key.name === 'space') return { desk: { ...desk, width, scroll: unseen > 0 ? end : 0 } };

  const step = Number(['down', 'j'].includes(key.name)) - Number(['up', 'k'].includes(key.name));
  const neighbour = step !== 0 && cards[cards.findIndex(({ id }) => id === card.id) + step];
  if (neighbour) return { desk: { selectedId: neighbour.id, scroll: 0 } };

  const choice = /^[1-9]$/.test(key.name) ? card.choices[Number(key.name) - 1] : undefined;
  if (!choice) return { desk };
  if (choice === card.choices[0] && unseen > 0) {
    return { desk: { ...desk, notice: 'read it to the end first: space shows more' } };
  }
  if (choice.note) return { desk: { ...desk, writing: { choice, text: '' } } };
  return { desk, press: { id: card.id, choice: choice.id } };
}
