import type { Session } from './session.ts';

/** The one order of every list, bar and ring. */
export function compareSessions(a: Session, b: Session): number {
  return a.startedAt - b.startedAt || a.pid - b.pid;
}
