/** A session as a tree of agents, the same for every vendor. */
import { currentChildren, isFinished } from './children.ts';
import type { Verdict } from './resolver.ts';
import { type Attention, type Child, MAIN, type Prompt, type Runtime, type Session } from './session.ts';

export interface Node extends Omit<Child, 'at'> {
  readonly isLive: boolean;
}

function attentionIn(waits: readonly Prompt[]): Attention | undefined {
  return waits.some((wait) => wait.attention === 'approval') ? 'approval' : waits[0]?.attention;
}

function rootRuntime(
  { turn, report }: Session,
  { choice, underlying = choice }: Verdict,
  waits: readonly Prompt[],
): Runtime {
  if (underlying.status === 'unknown') return 'unknown';
  if (choice.status !== 'permission') return choice.status === 'working' ? 'active' : 'idle';
  const isResting = turn?.running === false || report?.activity === 'idle';
  return isResting && !waits.some((wait) => wait.writer === MAIN && !wait.sticky) ? 'idle' : 'active';
}

function compareSiblings(a: Child, b: Child): number {
  for (const key of ['nickname', 'role', 'id'] as const) {
    if (a[key] !== b[key]) return (a[key] ?? '') < (b[key] ?? '') ? -1 : 1;
  }
  return 0;
}

/** The root, then depth first. A child whose parent is missing, or is its own descendant, hangs from the root. */
export function nodesOf(session: Session, verdict: Verdict, waits: readonly Prompt[]): [Node, ...Node[]] {
  const { conversation, decision, pid, name, startedAt } = session;
  const rootId = conversation?.id ?? `pid:${pid}`;
  const children = currentChildren(session, decision.decidedAt).toSorted(compareSiblings);
  const ids = new Set(children.map(({ id }) => id));
  const waitsOf = (test: (writer: string) => boolean) => attentionIn(waits.filter(({ writer }) => test(writer)));
  const runtime = rootRuntime(session, verdict, waits);
  const nodes: [Node, ...Node[]] = [
    {
      id: rootId,
      nickname: name,
      runtime,
      lifecycle: runtime === 'unknown' ? 'unknown' : 'running',
      attention: waitsOf((writer) => !ids.has(writer)),
      startedAt,
      changedAt: decision.since,
      isLive: true,
    },
  ];
  const placed = new Set<Child>();

  function place(child: Child, parentId: string): void {
    if (placed.has(child)) return;
    placed.add(child);
    const attention = waitsOf((writer) => writer === child.id);
    const isKnown = child.lifecycle !== 'unknown' || child.runtime === 'active' || child.runtime === 'idle';
    const changedAt = Math.max(child.changedAt, waits.find(({ writer }) => writer === child.id)?.since ?? 0);
    nodes.push({
      ...child,
      parentId,
      attention,
      changedAt,
      isLive: !isFinished(child) && (isKnown || attention !== undefined),
    });
    for (const next of children) if (next.parentId === child.id) place(next, child.id);
  }

  for (const child of children) if (!ids.has(child.parentId ?? '')) place(child, rootId);
  for (const child of children) place(child, rootId);
  return nodes;
}

export function summarize(nodes: readonly [Node, ...Node[]]) {
  const count = (test: (node: Node) => boolean) => nodes.filter(test).length;
  const approval = count(({ attention }) => attention === 'approval');
  const userInput = count(({ attention }) => attention === 'user_input');
  return {
    attention: approval > 0 ? 'approval' : userInput > 0 ? 'user_input' : undefined,
    liveChildren: count(({ isLive }) => isLive) - 1,
    approval,
    userInput,
    errors: count(({ runtime, lifecycle }) => runtime === 'system_error' || lifecycle === 'errored'),
    since: Math.max(...nodes.map(({ changedAt }) => changedAt)),
  } as const;
}
