/** display.json: every session, ready to draw, for displays other than Waybar. */
import { selectorOf } from '../../core/selector.ts';
import { printable } from '../../core/text.ts';
import { hoverCard } from '../waybar/card.ts';
import { classesOf } from '../waybar/look.ts';
import type { Row, Scene } from '../waybar/scene.ts';
import type { Mode } from './mode.ts';
import type { ProcessId } from './process-id.ts';

export const FRAME_FILE = 'display.json';

function frameSession(row: Row, index: number, scene: Scene) {
  const { hostname, pid, started_at, status, focused, navigable = false, cwd } = row.session;
  const key = selectorOf(row.session);
  return {
    key,
    index,
    hostname,
    pid,
    started_at,
    label: printable(row.label),
    status,
    classes: classesOf(row.session),
    focused,
    navigable,
    focus_selector: navigable ? key : undefined,
    tooltip: [row.label, `${status} · ${hostname}`, cwd].map(printable).join('\n'),
    tooltip_markup: hoverCard(row, scene),
  };
}

export function frameOf(mode: Mode, visible: boolean, publisher?: ProcessId, scene?: Scene) {
  return {
    version: 1,
    mode,
    connected: scene?.connected ?? false,
    visible,
    publisher_pid: publisher?.pid ?? 0,
    publisher_started: Number(publisher?.started ?? 0),
    sessions: scene?.rows.map((row, index) => frameSession(row, index, scene)) ?? [],
  };
}
