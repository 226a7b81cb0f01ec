/** What Polybar, i3blocks, eww and tmux all draw: one row of chips. */
import { withHost } from '../core/label.ts';
import { selectorOf } from '../core/selector.ts';
import { printable } from '../core/text.ts';
import type { WireSession } from '../protocol/snapshot.ts';
import { clip } from '../tui/line.ts';
import { fitSessions } from './overflow.ts';
import { type COLOURS, classesOf, glyphOf, toneOf } from './waybar/look.ts';

export type Tone = keyof typeof COLOURS;

export interface Chip {
  /** Printable, but not yet escaped for its bar. */
  readonly label: string;
  readonly glyph: string;
  readonly tone: Tone;
  readonly classes: readonly string[];
  readonly selector: string;
  readonly session: WireSession;
}

export interface ChipRow {
  /** False while the daemon is away. */
  readonly connected: boolean;
  readonly chips: readonly Chip[];
  readonly hidden: number;
}

/** Either may be infinite. */
export interface Limits {
  readonly sessions: number;
  readonly labelColumns: number;
}

export const DISCONNECTED: ChipRow = { connected: false, chips: [], hidden: 0 };

/** What follows the chips, in grey. */
export function tailOf({ connected, hidden }: ChipRow): string {
  return connected ? (hidden > 0 ? `+${hidden}` : '') : '✕';
}

/** A headless session is some program's business, but a worker's request waits for the person. */
function isGreyed({ suspended, headless, worker, status }: WireSession): boolean {
  return Boolean(suspended || (headless && !(worker && status === 'permission')));
}

export function chipRow(
  sessions: readonly WireSession[],
  labelOf: (session: WireSession) => string,
  limits: Limits,
): ChipRow {
  const { shown, hidden } = fitSessions(sessions, limits.sessions);
  const chips = shown.map((session): Chip => {
    const label = withHost(session, labelOf(session));
    return {
      label: clip(printable(label.replace(/\s+/g, ' ').trim()), limits.labelColumns),
      glyph: glyphOf(session),
      tone: isGreyed(session) ? 'unknown' : toneOf(session),
      classes: classesOf(session),
      selector: selectorOf(session),
      session,
    };
  });
  return { connected: true, chips, hidden: hidden.length };
}
