import { withHost, workspaceOf } from '../core/label.ts';
import { selectorOf } from '../core/selector.ts';
import { printable } from '../core/text.ts';
import type { Snapshot, WireSession } from '../protocol/snapshot.ts';

const DETAIL_INDENT = ' '.repeat(7);

const markOf = ({ focused }: WireSession) => (focused ? '*' : ' ');

function listLines(session: WireSession, index: number): string[] {
  const { hostname, pid, cwd, wezterm, hyprland, observe_only } = session;
  const details = [
    wezterm && `wezterm: mux=${wezterm.mux_pid} pane=${wezterm.pane_id} title=${JSON.stringify(wezterm.window_title)}`,
    hyprland && `hypr:    addr=${hyprland.address} workspace=${hyprland.workspace}`,
    observe_only && `observe only: ${observe_only}`,
  ];
  return [
    `${markOf(session)} [${index}] host=${hostname} pid=${pid} cwd=${cwd}`,
    ...details.flatMap((detail) => (detail ? DETAIL_INDENT + detail : [])),
  ];
}

export function formatList({ sessions }: Snapshot): string {
  const lines = sessions.length === 0 ? ['no agent sessions'] : sessions.flatMap(listLines);
  return lines.map((line) => `${printable(line)}\n`).join('');
}

/** Four fields to a line. `printable` replaces tabs and newlines, so no name can add a field or a line. */
export function formatPicks({ sessions }: Snapshot, labelOf: (session: WireSession) => string): string {
  return sessions
    .filter(({ navigable }) => navigable)
    .map((row) => [
      selectorOf(row),
      `${markOf(row)} ${withHost(row, labelOf(row))}`,
      `ws ${workspaceOf(row) || '-'}`,
      row.cwd,
    ])
    .map((fields) => `${fields.map(printable).join('\t')}\n`)
    .join('');
}

export function summarize({ sessions }: Snapshot): { sessions: number; by_status: Record<string, number> } {
  const counts: Record<string, number> = {};
  for (const { status } of sessions) counts[status] = (counts[status] ?? 0) + 1;
  return { sessions: sessions.length, by_status: counts };
}
