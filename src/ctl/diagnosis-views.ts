import { printable } from '../core/text.ts';
import type { AgentDiagnostic, DecisionEntry, Explanation } from '../protocol/diagnosis.ts';
import type { Reply } from '../protocol/requests.ts';
import type { Snapshot } from '../protocol/snapshot.ts';

function line(label: string, fields: object, keys = Object.keys(fields)): string {
  const values = fields as Record<string, unknown>;
  return `${printable([label, ...keys.map((key) => `${key}=${values[key] ?? '-'}`)].join(' '))}\n`;
}

const EVIDENCE_KEYS = ['status', 'source', 'evidence_kind', 'observed_at', 'fresh_until'];
const CHOICE_KEYS = [...EVIDENCE_KEYS.toSpliced(3, 0, 'reason'), 'decided_at'];

export function formatExplanation(explanation: Explanation): string {
  const { root, underlying, rejected = [] } = explanation;
  return [
    line('root', root, ['pid', 'started_at', 'provider', 'session_id']),
    line('decision', explanation, CHOICE_KEYS),
    underlying ? line('underlying', underlying, CHOICE_KEYS) : '',
    ...rejected.map((entry) => line('rejected', entry, [...EVIDENCE_KEYS, 'reject_reason'])),
  ].join('');
}

export function formatDecisions(entries: readonly DecisionEntry[]): string {
  const keys = ['pid', 'provider', 'session_id', 'from', 'to', 'source', 'reason'];
  return entries.map((entry) => line(entry.at, entry, keys)).join('') || 'no status changes\n';
}

export function formatDiagnostics(diagnostics: readonly AgentDiagnostic[]): string {
  const lines = diagnostics.map((entry) => line(`${entry.provider} ${entry.category}`, entry, ['count', 'last_at']));
  return lines.join('') || 'no agent diagnostics\n';
}

export function observersOf(
  { sessions }: Snapshot,
  { observers, diagnostics = [] }: Reply<'agent-diagnostics'>,
  now: number,
) {
  const roots = sessions.map(({ pid, agent, status, agent_graph: graph, display_name, resolved_name }) => ({
    pid,
    provider: agent,
    status,
    bound: graph !== undefined && graph.root_id !== `pid:${pid}`,
    source: graph?.source,
    fresh: graph?.source !== undefined && now < Date.parse(graph.fresh_until ?? ''),
    complete: graph?.complete ?? false,
    nodes: graph?.nodes.length ?? 0,
    live_children: graph?.summary.live_children ?? 0,
    waiting_nodes: graph?.summary.waiting_nodes ?? 0,
    name_origin: display_name?.origin ?? (resolved_name ? 'native' : undefined),
  }));
  return { observers, roots, diagnostics };
}

export function formatObservers({ observers, roots, diagnostics }: ReturnType<typeof observersOf>): string {
  const adapters = Object.entries(observers).map(([provider, health]) => line('observer', { provider, ...health }));
  return [...adapters, ...roots.map((root) => line('root', root)), formatDiagnostics(diagnostics)].join('');
}
