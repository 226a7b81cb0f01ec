import type { Session } from './session.ts';

function workspaceRank({ placement }: Session): number {
  return placement.window?.workspaceId || Number.MAX_SAFE_INTEGER;
}

/** The one order of every list, bar and ring: by workspace, with sessions that have none last, and then by age. */
export function compareSessions(a: Session, b: Session): number {
  return workspaceRank(a) - workspaceRank(b) || a.startedAt - b.startedAt || a.pid - b.pid;
}
