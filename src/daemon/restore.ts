/** Carries what an earlier daemon knew over a restart. Its state.json is all that is kept. */
import { readFileSync } from 'node:fs';
import * as v from 'valibot';
import { type Placement, SCREEN_TRUST_MS } from '../core/placement.ts';
import { type Child, isWorker, type Prompt, RESTORED, type Session } from '../core/session.ts';
import { parseJsonOrNothing, parseOrNothing } from '../protocol/json.ts';
import {
  type AgentBlock,
  agentBlock,
  END_OF_TIME,
  SCHEMA_VERSION,
  sessionSchema,
  type WireNode,
  type WirePrompt,
  type WireSession,
} from '../protocol/snapshot.ts';
import { attempt } from '../seams/process/files.ts';

interface SavedSession {
  readonly row: WireSession;
  readonly block: AgentBlock | undefined;
}

const fileSchema = v.object({
  schema_version: v.literal(SCHEMA_VERSION),
  updated_at: v.pipe(v.string(), v.transform(Date.parse), v.number()),
  sessions: v.array(v.unknown()),
});

function timeFrom(text: string | undefined): number | undefined {
  const ms = Date.parse(text ?? '');
  return ms < END_OF_TIME ? ms : undefined;
}

function promptFrom(prompt: WirePrompt, freshUntil: number | undefined): Prompt {
  const { writer, tool, input_hash: inputHash, call_id: callId, attention = 'approval', nonblocking: sticky } = prompt;
  return { writer, tool, inputHash, callId, attention, since: Date.parse(prompt.since), sticky, freshUntil };
}

function childFrom(node: WireNode, rootId: string): Child {
  const { id, parent_id: parent, nickname, role, description, lifecycle, runtime, workflow_run_id: workflowId } = node;
  const at = timeFrom(node.updated_at) ?? 0;
  const [parentId, startedAt] = [parent === rootId ? undefined : parent, timeFrom(node.started_at)];
  return { id, parentId, nickname, role, description, workflowId, startedAt, lifecycle, runtime, at, changedAt: at };
}

function factsFrom(row: WireSession, block: AgentBlock | undefined): Partial<Session> {
  const { agent_graph: graph, display_name: named, usage_limit: limit, turn_failure: failure, context, quota } = row;
  const observed = ({ observed_at, source = RESTORED }: { observed_at: string; source?: string }) => ({
    source,
    at: Date.parse(observed_at),
  });
  return {
    listed: true,
    placement: placementFrom(row),
    unseen: row.unseen ?? false,
    startedAt: Date.parse(row.started_at),
    name: graph ? graph.nodes[0]?.nickname : row.resolved_name,
    displayName: named && { value: named.value, origin: named.origin, nativeBaseline: named.native_baseline },
    conversation: block?.session_id ? { id: block.session_id, transcript: block.transcript } : undefined,
    children: graph?.nodes.slice(1).flatMap((node) => (isWorker(node.id) ? [] : childFrom(node, graph.root_id))) ?? [],
    limit: limit && { ...observed(limit), resetsAt: timeFrom(limit.resets_at) },
    failure: failure && { ...observed(failure), kind: failure.kind },
    usage: {
      model: row.model,
      contextTokens: context?.used_tokens,
      contextWindow: context?.window_tokens,
      quota: quota?.map(({ window, used_percent, resets_at }) => ({
        window,
        usedPercent: used_percent,
        resetsAt: timeFrom(resets_at),
      })),
    },
  };
}

/** It stands until the session is located again, so that a restart does not shuffle the list. */
function placementFrom({ hyprland: window, wezterm, herdr, focused }: WireSession): Placement {
  return {
    window: window && { address: window.address, workspace: window.workspace, workspaceId: window.workspace_id },
    focused,
    navigable: window !== undefined,
    wire: { ...(wezterm && { wezterm }), ...(herdr && { herdr }) },
  };
}

function merge(found: Session, { row, block }: SavedSession, savedAt: number): Session {
  const known = { ...found, ...factsFrom(row, block) };
  const { status, agent_graph: graph } = row;
  const since = timeFrom(row.status_since);
  if (status === 'unknown' || since === undefined) return known;
  // What was read off a screen has nothing to renew it, should that terminal be gone.
  const freshUntil =
    row.herdr && graph?.source === 'herdr' ? Date.now() + SCREEN_TRUST_MS : timeFrom(graph?.fresh_until);
  const running = graph ? graph.summary.runtime === 'active' : status === 'working' || status === 'permission';
  const activity = status === 'permission' ? 'approval' : running ? 'working' : 'idle';
  const now = Date.now();
  // The hub tells of its workers again, if it still has them.
  const prompts = block?.pending_prompts?.filter(({ writer }) => !isWorker(writer)) ?? [];
  return {
    ...known,
    // Already expired, so it never decides: it only tells the next report when the daemon last knew anything.
    report: { activity, source: RESTORED, at: savedAt, freshUntil: savedAt },
    turn: { running, source: RESTORED, at: since, freshUntil },
    prompts: prompts.map((prompt) => promptFrom(prompt, freshUntil)),
    decision: { status, since, decidedAt: now, reviewAt: now },
  };
}

export class EarlierState {
  readonly #rows = new Map<number, SavedSession>();
  readonly #savedAt: number;

  /** A missing or damaged file, or one of another version, gives an empty state. */
  constructor(path: string) {
    const file = parseOrNothing(fileSchema, parseJsonOrNothing(attempt(() => readFileSync(path, 'utf8')) ?? ''));
    this.#savedAt = file?.updated_at ?? 0;
    for (const entry of file?.sessions ?? []) {
      const row = parseOrNothing(sessionSchema, entry);
      const block = row && parseOrNothing(agentBlock, (entry as Record<string, unknown>)[row.agent ?? '']);
      if (row) this.#rows.set(row.pid, { row, block });
    }
  }

  restore(found: Session): Session {
    const saved = this.#rows.get(found.pid);
    if (saved?.row.birth !== found.birth || saved.row.agent !== found.agent) return found;
    this.#rows.delete(found.pid);
    return merge(found, saved, this.#savedAt);
  }

  /** The sessions that discovery has not found again. */
  takeUnclaimed(): WireSession[] {
    const rows = [...this.#rows.values()].map(({ row }) => row);
    this.#rows.clear();
    return rows;
  }
}
