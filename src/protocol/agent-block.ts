import type { AgentBlock, WireSession } from './snapshot.ts';

/** The block of the session's own agent, once that has said anything. */
export function blockOf(session: WireSession): AgentBlock | undefined {
  return session[session.agent as keyof WireSession] as AgentBlock | undefined;
}
