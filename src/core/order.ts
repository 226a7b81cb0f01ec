import type { Session } from './session.ts';

function workspaceRank({ placement }: Session): number {
  return placement.window?.workspaceId || Number.MAX_SAFE_INTEGER;
}

/** The one order of every list, bar and ring: by workspace, with sessions that have none last, and then by age. */
export function compareSessions(a: Session, b: Session): number {
  return workspaceRank(a) - workspaceRank(b) || a.startedAt - b.startedAt || a.pid - b.pid;
}

/** Of two lists that are in order. In a tie the first comes first. The second may be long: it is searched, not walked. */
export function mergeInOrder<Row extends { readonly session: Session }>(
  first: readonly Row[],
  second: readonly Row[],
): readonly Row[] {
  if (second.length === 0) return first;
  const merged = [...second];
  let from = 0;
  for (const row of first) {
    for (let to = merged.length; from < to; ) {
      const middle = (from + to) >> 1;
      if (compareSessions((merged[middle] as Row).session, row.session) < 0) from = middle + 1;
      else to = middle;
    }
    merged.splice(from++, 0, row);
  }
  return merged;
}
