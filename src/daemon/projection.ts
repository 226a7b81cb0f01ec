/** From the model to the wire. Key order is part of the format; a key with no value is left out. */
import { isFinished } from '../core/children.ts';
import { resolve } from '../core/resolver.ts';
import { MAIN, type Prompt, type Session, type Usage } from '../core/session.ts';
import { waitsOf } from '../core/waits.ts';
import {
  AGENTS_WITH_BLOCKS,
  type AgentBlock,
  type WireGraph,
  type WirePrompt,
  type WireSession,
  wireContext,
  wireTime,
} from '../protocol/snapshot.ts';
import { wireGraph } from './graph-projection.ts';

function unlessEmpty<Item>(items: Item[]): Item[] | undefined {
  return items.length > 0 ? items : undefined;
}

function wirePrompt({ writer, tool, inputHash, callId, attention, since, sticky }: Prompt): WirePrompt {
  return {
    writer,
    tool,
    input_hash: inputHash,
    call_id: callId,
    attention,
    since: wireTime(since),
    nonblocking: sticky,
  };
}

function wireWorkflows({ workflows, children }: Session): AgentBlock['workflows'] {
  const runs = workflows.map(({ id, name }) => {
    const agents = children.filter((child) => child.workflowId === id);
    const done = agents.filter(isFinished).length;
    return { run_id: id, name, agents_started: agents.length, agents_done: done, in_flight: agents.length - done };
  });
  return unlessEmpty(runs.sort((a, b) => (a.run_id < b.run_id ? -1 : 1)));
}

function agentBlock(session: Session, { summary }: WireGraph, waits: readonly Prompt[], since?: string): AgentBlock {
  const writers = unlessEmpty([...new Set(waits.map((wait) => wait.writer))].sort());
  return {
    session_id: session.conversation?.id,
    transcript: session.conversation?.transcript,
    status: summary.status,
    status_since: since,
    in_flight_subagents: summary.live_children || undefined,
    workflows: wireWorkflows(session),
    pending_writers: writers,
    pending_prompts: writers?.flatMap((writer) => waits.filter((wait) => wait.writer === writer).map(wirePrompt)),
  };
}

function wireUsage({ model, quota, ...context }: Usage): Partial<WireSession> {
  return {
    model,
    context: wireContext(context),
    quota: quota?.map(({ window, usedPercent, resetsAt }) => ({
      window,
      used_percent: usedPercent,
      resets_at: wireTime(resetsAt),
    })),
  };
}

export function wireSession(session: Session): WireSession {
  const { conversation, displayName, limit, failure, placement } = session;
  const { window } = placement;
  const { status, since, decidedAt } = session.decision;
  const statusSince = status === 'unknown' ? undefined : wireTime(since);
  const waits = status === 'permission' ? waitsOf(session, decidedAt) : [];
  const [wait] = waits;
  const graph =
    conversation || status !== 'unknown' ? wireGraph(session, resolve(session, decidedAt), waits) : undefined;
  return {
    pid: session.pid,
    hostname: undefined,
    cwd: session.cwd,
    tty: session.tty,
    started_at: wireTime(session.startedAt),
    birth: session.birth,
    focused: placement.focused,
    unseen: session.unseen || undefined,
    suspended: session.suspended || undefined,
    headless: session.headless || undefined,
    worker: session.worker,
    usage_limit:
      limit && status === 'limited'
        ? { observed_at: wireTime(limit.at), resets_at: wireTime(limit.resetsAt), source: limit.source }
        : undefined,
    turn_failure: failure && { observed_at: wireTime(failure.at), kind: failure.kind, source: failure.source },
    navigable: undefined,
    agent: session.agent,
    status,
    status_since: statusSince,
    waiting_for: wait && {
      kind: wait.attention,
      tool: wait.tool,
      child_id: wait.writer === MAIN ? undefined : wait.writer,
    },
    ...wireUsage(session.usage),
    display_name: displayName &&
      conversation && {
        value: displayName.value,
        origin: displayName.origin,
        conversation_id: conversation.id,
        native_baseline: displayName.nativeBaseline,
      },
    resolved_name: displayName?.value ?? session.name,
    wezterm: undefined,
    hyprland: window && {
      address: window.address,
      workspace: window.workspace,
      workspace_id: window.workspaceId,
      monitor: '',
    },
    ...placement.wire,
    ...(graph &&
      AGENTS_WITH_BLOCKS.includes(session.agent) && {
        [session.agent]: agentBlock(session, graph, waits, statusSince),
      }),
    agent_graph: graph,
  };
}
