import { printableJson } from '../../core/text.ts';
import { type Chip, type ChipRow, tailOf } from '../chips.ts';
import type { ClickCommand } from '../live-chips.ts';
import { COLOURS } from '../waybar/look.ts';
import { literal } from '../waybar/pango.ts';

/** Text on a filled chip. */
const INK = '#1e1e2e';
/** i3blocks 1.4 keeps 1024 bytes of a block's text, and a cut entity would blank it. */
const MAX_BLOCK_LABEL_BYTES = 800;

/** tmux halves a run of `#` when it expands the output and again when it draws it, but only once before a `[`. */
export function tmuxLiteral(text: string): string {
  return text.replace(/(#+)(\[?)/g, (_, run: string, bracket: string) => run.repeat(bracket ? 2 : 4) + bracket);
}

/** Each chip brings its own background, because tmux's default one is the green of a working session. */
export function tmuxLine(row: ChipRow): string {
  const piece = (style: string, text: string) => `#[${style}] ${text} #[default]`;
  const chips = row.chips.map(({ label, glyph, tone, session }) => {
    const colours = tone === 'permission' ? `fg=${INK},bg=${COLOURS[tone]}` : `fg=${COLOURS[tone]},bg=${INK}`;
    return piece(session.focused ? `${colours},bold,underscore` : colours, `${glyph} ${tmuxLiteral(label)}`);
  });
  const tail = tailOf(row);
  return chips.join('') + (tail && piece(`fg=${COLOURS.unknown},bg=${INK}`, tail));
}

/** Markup, because eww reads backslashes in a label's plain text as escapes. */
export function ewwLine(row: ChipRow, clickCommand: ClickCommand): string {
  const chips = row.chips.map((chip) => ({
    markup: `${chip.glyph} ${literal(chip.label)}`,
    class: chip.classes.join(' '),
    onclick: clickCommand(chip) ?? '',
  }));
  return printableJson({ chips, tail: tailOf(row) });
}

function boundedLiteral(label: string): string {
  const characters = [...label].slice(0, MAX_BLOCK_LABEL_BYTES);
  while (Buffer.byteLength(literal(characters.join(''))) > MAX_BLOCK_LABEL_BYTES) characters.pop();
  const kept = characters.join('');
  return literal(kept === label ? label : `${kept}…`);
}

/** The markup has no quote or backslash, which i3blocks 1.4 and 1.5 would pass on differently. */
export function i3block(chip: Chip | undefined): string {
  if (!chip) return JSON.stringify({ full_text: '' });
  const { label, glyph, tone, session } = chip;
  const text = `${glyph} ${boundedLiteral(label)}`;
  const marked = session.focused ? `<b><u>${text}</u></b>` : text;
  const isFilled = tone === 'permission';
  return JSON.stringify({
    full_text: isFilled ? `<span foreground='${INK}' background='${COLOURS[tone]}'> ${marked} </span>` : marked,
    color: COLOURS[tone],
  });
}
