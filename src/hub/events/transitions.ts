/** From two views of a session or worker to the events between them. */
import type { Peer } from '../peers/service.ts';
import type { EventFacts, EventType } from './catalog.ts';

export type Seen = Pick<Peer, 'address' | 'provider' | 'status' | 'conversation' | 'remote'>;

const IN_A_TURN: readonly Peer['status'][] = ['working', 'delegating', 'permission'];

function turnEvents(from: Peer['status'], to: Peer['status']): EventType[] {
  const types: EventType[] = [];
  if (from !== 'unknown' && !IN_A_TURN.includes(from) && IN_A_TURN.includes(to)) types.push('turn.started');
  if (IN_A_TURN.includes(from) && to === 'idle') types.push('turn.ended');
  if (to === 'error' || to === 'limited') types.push('turn.failed');
  return types;
}

/** Across a gap nothing is said of turns, since any number may have passed. */
export function eventsBetween(before: Seen | undefined, after: Seen | undefined, isAfterGap: boolean): EventFacts[] {
  const { address, provider, remote } = after ?? before ?? {};
  const common = { address, provider, remote, after_gap: isAfterGap || undefined };
  if (!after) return before ? [{ type: 'session.ended', ...common }] : [];
  const { status, conversation } = after;
  const events: EventFacts[] = before ? [] : [{ type: 'session.started', ...common, status }];
  if (before?.conversation && conversation && conversation !== before.conversation) {
    events.push({ type: 'conversation.changed', ...common });
  }
  if (status === before?.status) return events;
  if (before) events.push({ type: 'status.changed', ...common, status, previous: before.status });
  if (before && !isAfterGap)
    events.push(...turnEvents(before.status, status).map((type) => ({ type, ...common, status })));
  return status === 'permission' ? [...events, { type: 'input.requested', ...common, status }] : events;
}
