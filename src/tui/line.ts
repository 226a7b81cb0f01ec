/** Styled text, measured in terminal columns. */
import stringWidth from 'string-width';
import { printable } from '../core/text.ts';

/** The terminal's own palette, so that every theme suits it. The second code is for `NO_COLOR`. */
const SGR = {
  bold: ['1', '1'],
  dim: ['2', '2'],
  red: ['31', ''],
  alarm: ['1;31', '1'],
  green: ['32', ''],
  amber: ['33', ''],
  accent: ['1;36', '1'],
} as const;

export type Style = keyof typeof SGR;
export type Palette = 'colour' | 'monochrome' | 'plain';

export interface Span {
  readonly text: string;
  readonly style?: Style;
}

export type Line = readonly Span[];

const graphemes = new Intl.Segmenter();
/** One column to a character: ASCII, and the marks on every row. Segmenting a long run, or many rows, is slow. */
const PLAIN = /^[ -~·…●○─]*$/;

/** Every piece of text reaches the screen through here. */
export function span(text: string, style?: Style): Span {
  return { text: printable(text), style };
}

export function widthOf(text: string): number {
  return PLAIN.test(text) ? text.length : stringWidth(printable(text));
}

export function charactersOf(text: string): string[] {
  return PLAIN.test(text) ? [...text] : Array.from(graphemes.segment(text), ({ segment }) => segment);
}

/** Shortens to `width` columns with an ellipsis, at the end or the start, never inside a character. */
export function clip(text: string, width: number, side: 'end' | 'start' = 'end'): string {
  if (widthOf(text) <= width) return text;
  if (width < 1) return '';
  const parts = charactersOf(text);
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

/** Breaks at spaces, and inside a word only where it is wider than a line. */
export function wrap(text: string, width: number): string[] {
  return text.split(/\r?\n/).flatMap((paragraph) => {
    const words = paragraph.replaceAll('\t', '  ').split(/(?<= )/);
    const lines = [''];
    let used = 0;
    for (const piece of words.flatMap((word) => (widthOf(word) > width ? charactersOf(word) : [word]))) {
      if (used > 0 && used + widthOf(piece.trimEnd()) > width) {
        lines.push('');
        used = 0;
      }
      lines[lines.length - 1] += piece;
      used += widthOf(piece);
    }
    return lines.map((line) => line.trimEnd());
  });
}

export function paint(line: Line, width: number, palette: Palette = 'plain'): string {
  let room = width;
  const pieces = line.map(({ text, style }) => {
    const shown = clip(text, room);
    const code = style && palette !== 'plain' && SGR[style][palette === 'colour' ? 0 : 1];
    room = shown === text ? room - widthOf(shown) : 0;
    return code && shown ? `\x1b[${code}m${shown}\x1b[0m` : shown;
  });
  return pieces.join('').trimEnd();
}
