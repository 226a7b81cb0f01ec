import * as v from 'valibot';
import { lenient, parseOrNothing } from '../../protocol/json.ts';
import { Id, Pid, Text } from './replies.ts';
import type { Listing, Window } from './window-manager.ts';

const Children = lenient(v.array(v.unknown()));

export const TreeNode = v.object({
  id: Id,
  type: Text,
  name: Text,
  num: lenient(Id),
  focused: lenient(v.boolean()),
  pid: Pid,
  /** Sway gives every window one, even when it knows no pid. */
  shell: lenient(v.string()),
  window: lenient(Id),
  nodes: Children,
  floating_nodes: Children,
});

type TreeNode = v.InferOutput<typeof TreeNode>;

/** The windows of i3's or sway's layout tree. Bars, which lie outside every workspace, are left out. */
export function listTree(root: TreeNode): Listing {
  const windows: Window[] = [];
  let focused: string | undefined;

  function visit(node: TreeNode, workspace: TreeNode | undefined): void {
    if (workspace && (node.window || node.pid || node.shell)) {
      const address = String(node.id);
      // A workspace that has only a name is numbered -1.
      const workspaceId = workspace.num ?? 0;
      windows.push({
        address,
        pid: node.pid,
        title: node.name,
        workspace: workspace.name,
        workspaceId,
        x11Id: node.window,
      });
      if (node.focused) focused = address;
    }
    for (const value of [...(node.nodes ?? []), ...(node.floating_nodes ?? [])]) {
      const child = parseOrNothing(TreeNode, value);
      if (child) visit(child, node.type === 'workspace' ? node : workspace);
    }
  }

  visit(root, undefined);
  return { windows, focused };
}
