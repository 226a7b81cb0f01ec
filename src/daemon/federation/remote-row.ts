/** One session of another host, as it is listed here. Immutable. */
import { NOWHERE, type Placement } from '../../core/placement.ts';
import { isUnseen } from '../../core/reducer.ts';
import { selectorOf } from '../../core/selector.ts';
import { type Decision, newSession, type Prompt, type Session, type UsageLimit } from '../../core/session.ts';
import { printableJson } from '../../core/text.ts';
import { blockOf } from '../../protocol/agent-block.ts';
import type { WireSession } from '../../protocol/snapshot.ts';
import type { Seat } from '../../seams/terminal/terminal.ts';
import type { Listed } from '../publication.ts';
import type { RemoteSession } from '../remotes.ts';
import type { Report } from './report.ts';

const SOURCE = 'remote';
/** How far ahead another host's clock may be. */
const SKEW_MS = 60_000;

/** Where on this machine a remote session shows, or why nowhere does. */
export interface Sighting {
  readonly placement: Placement;
  readonly seat?: Seat;
  /** False while a multiplexer on its host has another pane in front. */
  readonly showing?: boolean;
  readonly obstacle?: string;
}

export const UNSIGHTED: Sighting = { placement: NOWHERE };

/** A change is dated by this machine's clock, since notices compare it with times of their own. */
function decisionOf({ row, saidSince }: Report, before: RemoteRow | undefined): Decision {
  const { status, status_since: since } = row;
  const now = Date.now();
  if (!before) return { status, since: Math.min(now, Date.parse(since ?? '') || now), decidedAt: now };
  const isSame = before.wire.status === status && before.report.saidSince === saidSince;
  return isSame ? before.session.decision : { status, since: now, decidedAt: now };
}

/** A limit that has just lifted is kept, as it is for a local session. */
function limitOf({ usage_limit: limit }: WireSession, before: RemoteRow | undefined): UsageLimit | undefined {
  if (limit) {
    const resetsAt = limit.resets_at === undefined ? undefined : Date.parse(limit.resets_at) - SKEW_MS;
    return { source: SOURCE, at: Date.parse(limit.observed_at), resetsAt };
  }
  return before?.session.limit;
}

function promptsOf(row: WireSession): Prompt[] {
  return (blockOf(row)?.pending_prompts ?? []).map(({ writer, input_hash, attention = 'approval', since }) => ({
    writer,
    inputHash: input_hash,
    attention,
    since: Date.parse(since),
  }));
}

export class RemoteRow implements Listed, RemoteSession {
  readonly key: string;
  readonly host: string;
  readonly report: Report;
  readonly sighting: Sighting;
  readonly hasHadLogin: boolean;
  readonly session: Session;
  readonly wire: WireSession;
  readonly #encoded: Buffer;

  /** `before` is the same session's earlier row. */
  constructor(host: string, report: Report, sighting: Sighting, before?: RemoteRow, wasVisited = false) {
    const { row } = report;
    const { pid, cwd, tty, agent = 'agent', headless = false, suspended = false, turn_failure: failure } = row;
    const { placement } = sighting;
    this.key = selectorOf({ hostname: host, pid, started_at: row.started_at });
    this.host = host;
    this.report = report;
    this.sighting = sighting;
    this.hasHadLogin = !!(before?.hasHadLogin || report.logins?.length);
    const facts = { pid, birth: this.key, startedAt: Date.parse(row.started_at), agent, cwd, tty, headless, suspended };
    const blank = { ...newSession({ ...facts, listed: true }), placement };
    const earlier = before ? { ...before.session, placement } : blank;
    this.session = {
      ...blank,
      decision: decisionOf(report, before),
      prompts: promptsOf(row),
      limit: limitOf(row, before),
      failure: failure && { source: SOURCE, at: Date.parse(failure.observed_at), kind: failure.kind },
      // Only this machine knows whether its window was looked at.
      unseen: !wasVisited && isUnseen(earlier, row.status),
    };
    this.wire = {
      ...row,
      hostname: host,
      focused: placement.focused,
      remote: true,
      unseen: this.session.unseen || undefined,
      navigable: placement.navigable || undefined,
      observe_only: sighting.obstacle,
      local_workspace: placement.window?.workspaceId || undefined,
    };
    this.#encoded = Buffer.from(`,${printableJson(this.wire)}`);
  }

  in(): WireSession {
    return this.wire;
  }

  inReply(): Buffer {
    return this.#encoded;
  }

  looksLike(other: RemoteRow | undefined): boolean {
    return other === this || !!other?.inReply().equals(this.#encoded);
  }
}
