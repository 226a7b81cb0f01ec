/** Counts of what went wrong in the adapters. A category is a fixed word, never the text of an error. */
import type { AgentDiagnostic } from '../../protocol/diagnosis.ts';
import { wireTime } from '../../protocol/snapshot.ts';

const counters = new Map<string, AgentDiagnostic>();

export function countFault(provider: string, category: string): void {
  const key = `${provider} ${category}`;
  counters.set(key, { provider, category, count: (counters.get(key)?.count ?? 0) + 1, last_at: wireTime(Date.now()) });
}

export function faultCounts(): AgentDiagnostic[] {
  return [...counters].sort(([a], [b]) => (a < b ? -1 : 1)).map(([, counter]) => counter);
}
