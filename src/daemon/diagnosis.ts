/** Answers "why": the resolver's verdict now, and a bounded record of recent changes. */
import { type Reading, resolve } from '../core/resolver.ts';
import type { DecisionEntry, Explanation, WireChoice } from '../protocol/diagnosis.ts';
import { wireTime } from '../protocol/snapshot.ts';
import type { Store } from './store.ts';

const MAX_DECISIONS = 1000;

function wireChoice({ status, source, kind, reason, at, freshUntil }: Reading, decidedAt?: number): WireChoice {
  const times = { observed_at: wireTime(at), fresh_until: wireTime(freshUntil), decided_at: wireTime(decidedAt) };
  return { status, source, evidence_kind: kind, reason, ...times };
}

export class Diagnosis {
  readonly decisions: DecisionEntry[] = [];
  readonly #store: Store;

  constructor(store: Store) {
    this.#store = store;
    store.onChange((before, after) => {
      const from = before?.decision.status ?? 'unknown';
      if (!after || after.decision.status === from) return;
      const { pid, agent: provider, conversation, decision } = after;
      const { source, reason } = resolve(after, decision.decidedAt).choice;
      const at = wireTime(decision.decidedAt);
      this.decisions.push({
        at,
        pid,
        provider,
        session_id: conversation?.id,
        from,
        to: decision.status,
        source,
        reason,
      });
      if (this.decisions.length > MAX_DECISIONS) this.decisions.shift();
    });
  }

  explain(pid: number): Explanation {
    const session = this.#store.get(pid);
    if (!session?.listed) throw new Error(`no session has pid ${pid}`);
    const { decidedAt } = session.decision;
    const { choice, underlying, rejected } = resolve(session, decidedAt);
    const losers = rejected.map((entry) => ({
      ...wireChoice(entry),
      reason: undefined,
      reject_reason: entry.rejectReason,
    }));
    return {
      root: {
        pid,
        started_at: wireTime(session.startedAt),
        provider: session.agent,
        session_id: session.conversation?.id,
      },
      ...wireChoice(choice, decidedAt),
      underlying: underlying && wireChoice(underlying, decidedAt),
      rejected: losers.length > 0 ? losers : undefined,
    };
  }
}
