/** Styled text, measured in terminal columns. */
import stringWidth from 'string-width';
import { printable } from '../core/text.ts';

const SGR = { bold: '1', dim: '2', red: '31', alarm: '1;31', green: '32', amber: '33' } as const;

export type Style = keyof typeof SGR;

export interface Span {
  readonly text: string;
  readonly style?: Style;
}

export type Line = readonly Span[];

const graphemes = new Intl.Segmenter();

/** Every piece of text reaches the screen through here. */
export function span(text: string, style?: Style): Span {
  return { text: printable(text), style };
}

export function widthOf(text: string): number {
  return stringWidth(printable(text));
}

/** Shortens to `width` columns with an ellipsis, at the end or the start, never inside a character. */
export function clip(text: string, width: number, side: 'end' | 'start' = 'end'): string {
  if (widthOf(text) <= width) return text;
  if (width < 1) return '';
  const parts = Array.from(graphemes.segment(text), ({ segment }) => segment);
  let kept = '';
  let room = width - 1;
  for (const part of side === 'end' ? parts : parts.reverse()) {
    room -= widthOf(part);
    if (room < 0) break;
    kept = side === 'end' ? kept + part : part + kept;
  }
  return side === 'end' ? `${kept}…` : `…${kept}`;
}

export function pad(text: string, width: number, align: 'left' | 'right' = 'left'): string {
  const gap = ' '.repeat(Math.max(0, width - widthOf(text)));
  return align === 'left' ? text + gap : gap + text;
}

export function paint(line: Line, width: number, colour: boolean): string {
  let room = width;
  const pieces = line.map(({ text, style }) => {
    const shown = clip(text, room);
    room = shown === text ? room - widthOf(shown) : 0;
    return colour && style && shown ? `\x1b[${SGR[style]}m${shown}\x1b[0m` : shown;
  });
  return pieces.join('').trimEnd();
}
