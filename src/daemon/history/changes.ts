/** The lines that bring the log up to date with one session. Pure. */
import { isFinished, isWorking } from '../../core/children.ts';
import { type Node, nodesOf } from '../../core/graph.ts';
import { resolve } from '../../core/resolver.ts';
import type { Session } from '../../core/session.ts';
import { waitsOf } from '../../core/waits.ts';
import { type LoggedSession, UNSEEN_CHILD } from './ledger.ts';

/** A line without its session's keys. With no time, it happens now. */
export interface Change {
  readonly type: string;
  readonly at?: number;
  readonly [key: string]: unknown;
}

function spanChanges(node: Node, logged: LoggedSession): Change[] {
  const known = logged.children.get(node.id);
  const identity = { agent_id: node.id, agent_type: node.role, workflow_run_id: node.workflowId };
  const spawn = { type: 'subagent_spawn', ...identity, description: node.description };
  const stop = { type: 'subagent_stop', at: node.changedAt, ...identity };
  // Evidence that has expired leaves no time of its own.
  if (known?.isRunning)
    return isWorking(node) ? [] : [node.isLive || isFinished(node) ? stop : { ...stop, at: undefined }];
  if (isWorking(node)) return [{ ...spawn, at: known ? node.changedAt : node.startedAt }];
  return known || !isFinished(node) ? [] : [{ ...spawn, at: node.startedAt }, stop];
}

function stateChanges(node: Node, logged: LoggedSession, source: string | undefined): Change[] {
  const known = logged.children.get(node.id) ?? UNSEEN_CHILD;
  const { runtime, attention = 'none', lifecycle } = node;
  if (runtime === known.runtime && attention === known.attention && lifecycle === known.lifecycle) return [];
  // A child that only stops waiting keeps the time of its last change of state.
  const isDated = node.changedAt > (known.since ?? 0);
  return [
    {
      type: 'agent_state',
      at: isDated ? node.changedAt : undefined,
      previousAt: known.since,
      thread_id: node.id,
      parent_thread_id: node.parentId,
      from_runtime: known.runtime,
      to_runtime: runtime,
      from_attention: known.attention,
      to_attention: attention,
      from_lifecycle: known.lifecycle,
      to_lifecycle: lifecycle,
      source,
      nickname: node.nickname,
      role: node.role,
    },
  ];
}

/** Stops the subagents and workflows that the session no longer has. */
export function leftovers(logged: LoggedSession, session?: Session): Change[] {
  const present = session ? [...session.children, ...session.workers, ...session.workflows] : [];
  const ids = new Set(present.map(({ id }) => id));
  return [
    ...[...logged.children]
      .filter(([id, { isRunning }]) => isRunning && !ids.has(id))
      .map(([id]) => ({ type: 'subagent_stop', agent_id: id })),
    ...[...logged.workflows].filter((id) => !ids.has(id)).map((id) => ({ type: 'workflow_stop', workflow_run_id: id })),
  ];
}

export function loggedStatusOf({ decision }: Session): string {
  return decision.status === 'unknown' ? '' : decision.status;
}

export function changesOf(session: Session, logged: LoggedSession, withLabel: boolean): Change[] {
  const { conversation, decision, suspended, workflows } = session;
  const verdict = resolve(session, decision.decidedAt);
  const waits = decision.status === 'permission' ? waitsOf(session, decision.decidedAt) : [];
  const [, ...children] = nodesOf(session, verdict, waits);
  const label = session.displayName?.value ?? session.name;
  const changes = leftovers(logged, session);

  if (loggedStatusOf(session) !== logged.status) {
    changes.push({
      type: 'transition',
      at: decision.since,
      previousAt: logged.statusSince,
      from: logged.status,
      to: loggedStatusOf(session),
      rule: verdict.choice.reason,
      subagents: children.filter(isWorking).length,
      pending: waits[0]?.tool,
      reason: waits[0]?.attention ?? session.failure?.kind,
    });
  }
  if (suspended !== logged.suspended) changes.push({ type: suspended ? 'suspend' : 'resume' });
  if (withLabel && label && label !== logged.label) changes.push({ type: 'session_label', label });
  for (const { id, name, startedAt } of workflows.filter(({ id }) => !logged.workflows.has(id))) {
    changes.push({ type: 'workflow_start', at: startedAt, workflow_run_id: id, label: name });
  }
  for (const node of children) {
    // A conversation's old subagents are still on disk, and are found again at each restart and resume.
    const isOld = !node.isLive && !logged.children.has(node.id) && (node.startedAt ?? 0) <= logged.openedAt;
    if (!isOld) changes.push(...spanChanges(node, logged), ...stateChanges(node, logged, verdict.choice.source));
  }
  // Some line must tie the lane to its id.
  const isUnnamed = changes.length === 0 && conversation && !logged.keys.session_id;
  return isUnnamed ? [{ type: 'session_identity' }] : changes;
}
