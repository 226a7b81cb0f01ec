/** The one place where a status is decided, and the record of why. */
import { currentChildren, isFinished, isWorking } from './children.ts';
import {
  attentionOf,
  type Decision,
  HOOK,
  isFresh,
  type Observation,
  RESTORED,
  type Session,
  type Source,
  type Status,
} from './session.ts';
import { hasWaitingWorker, liveReport, redPrompts, TRANSCRIPT_LAG_MS, waitsOf } from './waits.ts';

export type EvidenceKind =
  | 'provider_snapshot'
  | 'hook'
  | 'hook_edge'
  | 'transcript'
  | 'terminal'
  | 'restored'
  | 'usage_limit'
  | 'turn_failure'
  | 'none';

export type Reason =
  | 'graph_authority'
  | 'event_authority'
  | 'transcript_authority'
  | 'terminal_authority'
  | 'last_known'
  | 'attention_held'
  | 'descendants_live'
  | 'usage_limit_overlay'
  | 'turn_failure_overlay'
  | 'binding_missing'
  | 'observation_pending'
  | 'observation_expired'
  | 'coverage_unsupported';

/** What one piece of evidence would make the status. */
export interface Reading {
  readonly status: Status;
  readonly kind: EvidenceKind;
  readonly reason: Reason;
  readonly source?: Source;
  readonly at?: number;
  readonly freshUntil?: number;
}

export interface Verdict {
  readonly choice: Reading;
  /** What a limit or a failure covers. */
  readonly underlying?: Reading;
  readonly rejected: readonly (Reading & { readonly rejectReason: 'source_outranked' | 'observation_expired' })[];
}

const LIMIT_WITHOUT_RESET_MS = 7 * 24 * 3_600_000;

function reading(
  status: Status,
  kind: EvidenceKind,
  reason: Reason,
  { source, at, freshUntil }: Partial<Observation> = {},
): Reading {
  return source === RESTORED && !reason.endsWith('overlay')
    ? { status, kind: 'restored', reason: 'last_known', source, at, freshUntil }
    : { status, kind, reason, source, at, freshUntil };
}

function reportReading({ report }: Session): Reading | undefined {
  if (!report) return undefined;
  const status = report.activity === 'working' || report.activity === 'idle' ? report.activity : 'permission';
  return reading(status, 'provider_snapshot', 'graph_authority', report);
}

function promptReading(session: Session, now: number): Reading | undefined {
  const prompt = redPrompts(session, now)[0] ?? session.prompts.find((open) => !isFresh(open, now));
  if (!prompt) return undefined;
  const { redFrom, since, freshUntil } = prompt;
  return reading('permission', 'hook', 'event_authority', { source: HOOK, at: redFrom ?? since, freshUntil });
}

function turnReading({ turn, calls }: Session): Reading | undefined {
  if (!turn) return undefined;
  if (turn.blind && turn.running && calls.some((call) => call.mayAsk)) {
    return reading('unknown', 'transcript', 'coverage_unsupported', turn);
  }
  const status = turn.running ? 'working' : 'idle';
  return turn.source === HOOK
    ? reading(status, 'hook_edge', 'event_authority', turn)
    : reading(status, 'transcript', 'transcript_authority', turn);
}

/** What the root's own evidence says, best first. */
function providerReadings(session: Session, now: number): Reading[] {
  const others = [promptReading(session, now), turnReading(session)];
  const report = reportReading(session);
  return (report?.source === RESTORED ? [...others, report] : [report, ...others]).filter(
    (entry) => entry !== undefined,
  );
}

/**
 * A terminal that reads the agent's screen outranks the rest, with two exceptions: an open prompt, and a newer word
 * from the agent itself, since the screen is read up to a second late.
 */
function rootReadings(session: Session, now: number): Reading[] {
  const provider = providerReadings(session, now);
  const seen = session.placement.reading;
  if (seen?.agent !== session.agent) return provider;
  const screen = reading(
    seen.activity === 'blocked' ? 'permission' : seen.activity,
    'terminal',
    'terminal_authority',
    seen,
  );
  const best = provider.find((entry) => isFresh(entry, now));
  const isOutranked = best?.status === 'permission' || (liveReport(session, now)?.at ?? 0) > seen.at;
  return isOutranked ? [...provider, screen] : [screen, ...provider];
}

/** Why there is no status. */
function silence(session: Session, expired: Reading | undefined): Reading {
  if (expired) return { ...expired, status: 'unknown', reason: 'observation_expired' };
  return reading('unknown', 'none', session.conversation ? 'observation_pending' : 'binding_missing');
}

/** Whether the main thread itself is at work, where the report cannot tell it from its children. */
function isMainThreadResting(session: Session, root: Reading, now: number): boolean {
  if (root.status === 'idle') return true;
  return root.status === 'working' && !!liveReport(session, now)?.coversChildren && session.turn?.running === false;
}

function withChildren(session: Session, root: Reading, now: number): Reading {
  const [wait] = waitsOf(session, now);
  if (wait && root.status !== 'permission')
    return { ...root, status: 'permission', reason: 'attention_held', at: wait.since };
  if (!isMainThreadResting(session, root, now)) return root;
  if (!isFresh({ freshUntil: session.childrenFreshUntil }, now) && !session.workers.some(isWorking)) {
    const wereLive = !liveReport(session, now) && !session.children.every(isFinished);
    return wereLive ? silence(session, { ...root, freshUntil: session.childrenFreshUntil }) : root;
  }
  const isDelegating = session.workflows.length > 0 || currentChildren(session, now).some(isWorking);
  return isDelegating
    ? { ...root, status: 'delegating', reason: 'descendants_live', at: session.turn?.at ?? root.at }
    : root;
}

function overlayOn(base: Reading, { limit, failure }: Session, now: number): Reading | undefined {
  const freshUntil = limit && (limit.resetsAt ?? limit.at + LIMIT_WITHOUT_RESET_MS);
  if (limit && isFresh({ freshUntil }, now))
    return reading('limited', 'usage_limit', 'usage_limit_overlay', { ...limit, freshUntil });
  return failure && base.status !== 'permission'
    ? reading('error', 'turn_failure', 'turn_failure_overlay', failure)
    : undefined;
}

export function resolve(session: Session, now: number): Verdict {
  const readings = rootReadings(session, now);
  const root = readings.find((entry) => isFresh(entry, now));
  const base = withChildren(session, root ?? silence(session, readings[0]), now);
  const rejected = readings
    .filter((entry) => entry !== root)
    .map(
      (entry) =>
        ({ ...entry, rejectReason: isFresh(entry, now) ? 'source_outranked' : 'observation_expired' }) as const,
    );
  // A worker has an allowance of its own, and can go on once it is answered.
  const overlay = hasWaitingWorker(session) ? undefined : overlayOn(base, session, now);
  return overlay ? { choice: overlay, underlying: base, rejected } : { choice: base, rejected };
}

function nextDeadline(session: Session, choice: Reading, now: number): number | undefined {
  const { report, turn, prompts, children, childrenFreshUntil } = session;
  const deadlines = [
    choice.freshUntil,
    report?.freshUntil,
    report && attentionOf(report) && report.at + TRANSCRIPT_LAG_MS,
    turn?.freshUntil,
    childrenFreshUntil,
    ...prompts.flatMap(({ redFrom, freshUntil }) => [redFrom, freshUntil]),
    ...children.map(({ freshUntil }) => freshUntil),
  ].filter((at): at is number => at !== undefined && at > now);
  return deadlines.length > 0 ? Math.min(...deadlines) : undefined;
}

export function decide(session: Session, now: number): Decision {
  const previous = session.decision;
  const { choice } = resolve(session, now);
  const { status, at = now } = choice;
  // Evidence older than the last change has only now come to decide.
  const isPlausible = status !== 'unknown' && at <= now && (at >= previous.since || previous.status === 'unknown');
  const since = status === previous.status ? previous.since : isPlausible ? at : now;
  return { status, since, decidedAt: now, reviewAt: nextDeadline(session, choice, now) };
}
