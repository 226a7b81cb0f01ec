import { printable } from '../core/text.ts';
import type { Snapshot } from '../protocol/snapshot.ts';

export function formatList({ sessions }: Snapshot): string {
  if (sessions.length === 0) return 'no agent sessions\n';
  return sessions
    .map(
      ({ focused, hostname, pid, cwd }, index) =>
        `${focused ? '*' : ' '} [${index}] ${printable(`host=${hostname} pid=${pid} cwd=${cwd}`)}\n`,
    )
    .join('');
}

export function summarize({ sessions }: Snapshot): { sessions: number; by_status: Record<string, number> } {
  const counts: Record<string, number> = {};
  for (const { status } of sessions) counts[status] = (counts[status] ?? 0) + 1;
  return { sessions: sessions.length, by_status: counts };
}
