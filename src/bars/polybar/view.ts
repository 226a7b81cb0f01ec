import { type Chip, type ChipRow, type Tone, tailOf } from '../chips.ts';
import type { ClickCommand } from '../live-chips.ts';

export interface Look {
  readonly colours: Readonly<Record<Tone, string>>;
  readonly permissionBackground?: string;
  readonly hasGlyphs: boolean;
}

/** Polybar obeys `%{` anywhere and has no escape for it, so the two are kept apart by an offset of no pixels. */
export function literal(text: string): string {
  return text.replaceAll('%{', '%%{O0}{');
}

function coloured(colour: string, text: string): string {
  return `%{F${colour}}${text}%{F-}`;
}

function drawChip({ label, glyph, tone, session }: Chip, { colours, permissionBackground, hasGlyphs }: Look): string {
  const text = coloured(colours[tone], `${hasGlyphs ? glyph : '●'} ${literal(label)}`);
  const marked = session.focused ? `%{u${colours[tone]}}%{+u}${text}%{-u}` : text;
  return tone === 'permission' && permissionBackground ? `%{B${permissionBackground}} ${marked} %{B-}` : marked;
}

export function polybarLine(row: ChipRow, look: Look, clickCommand: ClickCommand): string {
  const chips = row.chips.map((chip) => {
    const [command, drawn] = [clickCommand(chip), drawChip(chip, look)];
    return command ? `%{A1:${command.replaceAll(':', '\\:')}:}${drawn}%{A}` : drawn;
  });
  const tail = tailOf(row);
  return [...chips, ...(tail ? [coloured(look.colours.unknown, tail)] : [])].join('  ');
}
