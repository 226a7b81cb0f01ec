/** The ten modules of a row of chips or circles. */
import { fitSessions, isRed } from '../../core/overflow.ts';
import { selectorOf } from '../../core/selector.ts';
import { hoverCard, hoverList } from './card.ts';
import { columnsFor, fitLabels } from './fit.ts';
import { classesOf, glyphOf, toneOf } from './look.ts';
import { literal } from './pango.ts';
import { EMPTY, type ModuleOutput, type Row, type Scene } from './scene.ts';

export const SLOT_COUNT = 10;

/**
 * What a bar's click names. One that runs `focus idx:N` needs session N in slot N, so there a red session cannot be
 * brought forward, and turns the `+N` red instead.
 */
export type Clicks = 'by-selector' | 'by-index';

function arrange(rows: readonly Row[], clicks: Clicks): { shown: readonly Row[]; hidden: readonly Row[] } {
  if (rows.length <= SLOT_COUNT) return { shown: rows, hidden: [] };
  const room = SLOT_COUNT - 1;
  return clicks === 'by-selector' ? fitSessions(rows, room) : { shown: rows.slice(0, room), hidden: rows.slice(room) };
}

function sessionSlot(row: Row, text: string, scene: Scene): ModuleOutput {
  const { session } = row;
  const tooltip = hoverCard(row, scene);
  return { selector: selectorOf(session), text, tooltip, class: classesOf(session), alt: toneOf(session) };
}

function overflowSlots(hidden: readonly Row[], scene: Scene): ModuleOutput[] {
  if (hidden.length === 0) return [];
  const reds = hidden.filter(isRed);
  const tone = reds.length > 0 ? 'permission' : 'unknown';
  const tooltip = hoverList([...reds, ...hidden.filter((row) => !isRed(row))], scene);
  return [{ text: `${reds.length > 0 ? '! ' : ''}+${hidden.length}`, tooltip, class: [tone, 'overflow'], alt: tone }];
}

export function padSlots(used: readonly ModuleOutput[] = []): ModuleOutput[] {
  return Array.from({ length: SLOT_COUNT }, (_, slot) => used[slot] ?? EMPTY);
}

export function chipSlots(scene: Scene, clicks: Clicks): ModuleOutput[] {
  const { shown, hidden } = arrange(scene.rows, clicks);
  const overflow = overflowSlots(hidden, scene);
  const countColumns = overflow.length > 0 ? `+${hidden.length}`.length : 0;
  const labels = fitLabels(
    shown.map(({ label }) => label),
    columnsFor(shown.length + overflow.length, scene.widthPx) - countColumns,
  );
  const chips = shown.map((row, at) => sessionSlot(row, `${glyphOf(row.session)} ${literal(labels[at] ?? '')}`, scene));
  return padSlots([...chips, ...overflow]);
}

/** They sit among other people's modules, so they carry a class of their own. */
export function circleSlots(scene: Scene): ModuleOutput[] {
  const { shown, hidden } = arrange(scene.rows, 'by-selector');
  const circles = [
    ...shown.map((row) => sessionSlot(row, glyphOf(row.session), scene)),
    ...overflowSlots(hidden, scene),
  ];
  return padSlots(circles.map((circle) => ({ ...circle, class: [...circle.class, 'switchboard-circle'] })));
}
