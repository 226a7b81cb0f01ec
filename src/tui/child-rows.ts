import { formatAge } from '../core/duration.ts';
import type { WireNode, WireSession } from '../protocol/snapshot.ts';
import { clip, type Line, pad, span, widthOf } from './line.ts';
import { childStatusOf } from './status.ts';

const INDENT = '      ';
const MAX_LABEL_WIDTH = 44;
const STATE_WIDTH = '  completed · 23h59m'.length;

function labelOf({ nickname, role, description, id }: WireNode): string {
  return [nickname ?? role, description].filter(Boolean).join(': ') || id.slice(0, 8);
}

/** The unfinished children, or with `onlyWaiting` the blocked ones, and whoever stands between them and the root. */
function shownNodes(nodes: readonly WireNode[], onlyWaiting: boolean): WireNode[] {
  const shown = new Set<string | undefined>();
  // Backwards, so that each node is met before its parent.
  for (const node of nodes.toReversed()) {
    const matters = onlyWaiting ? node.attention !== 'none' : !node.completed_at;
    if (matters || shown.has(node.id)) shown.add(node.id).add(node.parent_id);
  }
  return nodes.filter((node) => node.parent_id !== undefined && shown.has(node.id));
}

export function childRows(
  { agent_graph: graph }: WireSession,
  width: number,
  now: number,
  onlyWaiting: boolean,
): Line[] {
  const nodes = shownNodes(graph?.nodes ?? [], onlyWaiting);
  const trunks = new Map<string | undefined, string>();
  const rows = nodes.map((node) => {
    const trunk = trunks.get(node.parent_id) ?? INDENT;
    const isLast = nodes.findLast(({ parent_id }) => parent_id === node.parent_id) === node;
    trunks.set(node.id, trunk + (isLast ? '   ' : '│  '));
    return { node, branch: `${trunk}${isLast ? '└─' : '├─'} `, label: labelOf(node) };
  });
  const widest = Math.max(
    0,
    ...rows.map(({ branch, label }) => branch.length + Math.min(widthOf(label), MAX_LABEL_WIDTH)),
  );
  const column = Math.min(widest, width - STATE_WIDTH - 2);
  return rows.map(({ node, branch, label }) => {
    const { text, style } = childStatusOf(node, !!graph?.summary.paused_children);
    const age = node.updated_at ? ` · ${formatAge(now - Date.parse(node.updated_at))}` : '';
    const room = column - branch.length;
    return [
      span(branch, 'dim'),
      span('● ', style),
      span(pad(clip(label, room), room)),
      span(`  ${text}`, style),
      span(age, 'dim'),
    ];
  });
}
