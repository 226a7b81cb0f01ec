/** All sessions in one module, for a bar that has other things on it. */
import { fitSessions, isRed } from '../../core/overflow.ts';
import { colouredGlyph, hoverList } from './card.ts';
import { columnsFor, fitLabels } from './fit.ts';
import { literal } from './pango.ts';
import type { ModuleOutput, Scene } from './scene.ts';
import { SLOT_COUNT } from './slots.ts';

const DAEMON_DOWN: ModuleOutput = { text: '✕', tooltip: 'Switchboard is not running', class: ['tracker-down'] };

export function strip(scene: Scene): ModuleOutput {
  if (!scene.connected) return DAEMON_DOWN;
  const { shown, hidden } = fitSessions(scene.rows, SLOT_COUNT);
  const count = hidden.length > 0 ? [`+${hidden.length}`] : [];
  const labels = fitLabels(
    shown.map(({ label }) => label),
    columnsFor(shown.length + count.length, scene.widthPx),
  );
  const items = shown.map(
    (row, at) => `${colouredGlyph(row)} ${row.session.focused ? '*' : ''}${literal(labels[at] ?? '')}`,
  );
  return {
    text: [...items, ...count].join('  '),
    tooltip: hoverList(scene.rows, scene) || undefined,
    class: ['multi', ...(scene.rows.some(isRed) ? ['attention'] : [])],
    alt: String(scene.rows.length),
  };
}
