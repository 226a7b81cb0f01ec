/** Pango markup, which Waybar reads in a module's text as well as in its tooltip. */
import { printable } from '../../core/text.ts';

/** Half a surrogate pair or a noncharacter makes Waybar reject the whole line. */
const NOT_TEXT = /[\p{Cs}\p{Noncharacter_Code_Point}]/gu;
/** The backslash is here because some Waybar releases rewrite `\x` before they parse the JSON. */
const SPECIAL = /[&<>'"\\]/g;
const RIGHT_TO_LEFT = /[\u0590-\u08ff\u200f\ufb1d-\ufdff\ufe70-\ufefc\u{10800}-\u{10fff}\u{1e800}-\u{1efff}]/u;

/** Every piece of other people's text reaches Waybar through here. */
export function literal(text: string): string {
  const escaped = printable(text)
    .replace(NOT_TEXT, '\ufffd')
    .replace(SPECIAL, (character) => `&#${character.charCodeAt(0)};`);
  // Isolated, so that it cannot turn the line around and swap places with its neighbours.
  return RIGHT_TO_LEFT.test(escaped) ? `\u2068${escaped}\u2069` : escaped;
}

export function coloured(colour: string, markup: string): string {
  return `<span foreground='${colour}'>${markup}</span>`;
}
