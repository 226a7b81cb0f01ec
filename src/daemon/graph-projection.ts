import { isFinished, MAX_CHILDREN } from '../core/children.ts';
import { type Node, nodesOf, summarize } from '../core/graph.ts';
import type { Verdict } from '../core/resolver.ts';
import type { Prompt, Session } from '../core/session.ts';
import { END_OF_TIME, type WireGraph, type WireNode, wireTime } from '../protocol/snapshot.ts';

const FRESHNESS_STEP_MS = 5000;

function wireNode(node: Node): WireNode {
  return {
    id: node.id,
    parent_id: node.parentId,
    nickname: node.nickname,
    role: node.role,
    description: node.description,
    runtime: node.runtime,
    attention: node.attention ?? 'none',
    lifecycle: node.lifecycle,
    started_at: wireTime(node.startedAt),
    updated_at: wireTime(node.changedAt || undefined),
    completed_at: isFinished(node) ? wireTime(node.changedAt) : undefined,
    workflow_run_id: node.workflowId,
  };
}

export function wireGraph(session: Session, verdict: Verdict, waits: readonly Prompt[]): WireGraph {
  const nodes = nodesOf(session, verdict, waits);
  const [root] = nodes;
  const { attention = 'none', liveChildren, approval, userInput, errors, since } = summarize(nodes);
  const { choice, underlying } = verdict;
  const { source, freshUntil = END_OF_TIME } = underlying ?? choice;
  return {
    root_id: root.id,
    source,
    // The time of the last change, not of the last evidence, which would cause a write of its own.
    observed_at: wireTime(since),
    fresh_until: wireTime(Math.ceil(freshUntil / FRESHNESS_STEP_MS) * FRESHNESS_STEP_MS),
    complete: session.childrenFreshUntil === undefined && session.children.length < MAX_CHILDREN,
    summary: {
      runtime: root.runtime,
      attention,
      status: choice.status === 'unknown' ? '' : choice.status,
      live_children: underlying ? 0 : liveChildren,
      waiting_nodes: approval + userInput,
      approval_nodes: approval,
      user_input_nodes: userInput,
      error_nodes: errors,
      paused_children: (underlying && liveChildren) || undefined,
      since: wireTime(since),
    },
    nodes: nodes.map(wireNode),
  };
}
