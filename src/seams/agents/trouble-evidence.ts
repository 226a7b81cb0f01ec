import type { Evidence } from '../../core/evidence.ts';
import type { Session, Source } from '../../core/session.ts';
import type { Trouble } from './api-trouble.ts';

export function troubleSeen({ kind, at, resetsAt }: Trouble, source: Source): Evidence {
  return kind === 'limit'
    ? { type: 'limit_hit', limit: { source, at, resetsAt } }
    : { type: 'turn_failed', failure: { source, at, kind } };
}

/** Makes `trouble` the session's only limit or failure, for a source that always knows. It may close prompts. */
export function troubleEvidence(trouble: Trouble | undefined, source: Source, session: Session): Evidence[] {
  const { limit, failure, activeAt } = session;
  const outdated = trouble?.kind === 'limit' ? failure : (limit ?? (trouble ? undefined : failure));
  // Only a newer sign of work lifts one.
  const liftedAt = outdated ? outdated.at + 1 : activeAt;
  return [
    ...(outdated ? [{ type: 'user_prompted', at: liftedAt } as const] : []),
    ...(trouble ? [troubleSeen({ ...trouble, at: Math.max(trouble.at, liftedAt) }, source)] : []),
  ];
}
