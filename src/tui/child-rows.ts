import { formatAge } from '../core/duration.ts';
import type { WireSession } from '../protocol/snapshot.ts';
import { clip, type Line, pad, span, widthOf } from './line.ts';
import { childLabelOf, childStatusOf, shownNodes } from './status.ts';

const INDENT = '      ';
const MAX_LABEL_WIDTH = 44;
const STATE_WIDTH = '  completed · 23h59m'.length;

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
    return { node, branch: `${trunk}${isLast ? '└─' : '├─'} `, label: childLabelOf(node) };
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
