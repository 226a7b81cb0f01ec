import { printable } from '../../core/text.ts';
import type { WireGraph, WireNode } from '../../protocol/snapshot.ts';
import { childLabelOf, childStatusOf, shownNodes } from '../../tui/status.ts';
import { Age } from '../parts/age.tsx';
import type { IconName } from '../parts/icon.tsx';
import { Badge, type Tone } from '../parts/status.tsx';

const LOOKS: Readonly<Record<string, readonly [Tone, IconName]>> = {
  alarm: ['alarm', 'asking'],
  red: ['alarm', 'warning'],
  green: ['good', 'working'],
};

function Branches({ nodes, parent, isPaused }: { nodes: readonly WireNode[]; parent: string; isPaused: boolean }) {
  const children = nodes.filter(({ parent_id }) => parent_id === parent);
  if (children.length === 0) return null;
  return (
    <ul class="branches">
      {children.map((node) => {
        const { text, style } = childStatusOf(node, isPaused);
        const [tone, icon] = LOOKS[style] ?? ['quiet', text === 'completed' ? 'check' : 'unknown'];
        return (
          <li key={node.id}>
            <div class="child">
              <span class="clip">{printable(childLabelOf(node))}</span>
              <Badge tone={tone} icon={icon}>
                {text}
              </Badge>
              {node.updated_at && <Age since={node.updated_at} />}
            </div>
            <Branches nodes={nodes} parent={node.id} isPaused={isPaused} />
          </li>
        );
      })}
    </ul>
  );
}

export function Children({ graph, withFinished }: { graph: WireGraph; withFinished: boolean }) {
  const nodes = withFinished ? graph.nodes : shownNodes(graph.nodes, false);
  return <Branches nodes={nodes} parent={graph.root_id} isPaused={!!graph.summary.paused_children} />;
}
