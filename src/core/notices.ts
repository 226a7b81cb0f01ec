/** When a session is worth interrupting the person for, and when it has stopped being so. */
import { IN_A_TURN } from './reducer.ts';
import type { Session, Status } from './session.ts';
import { hasWaitingWorker, waitsOf } from './waits.ts';

export const NOTICE_KINDS = ['permission', 'error', 'finished', 'limit_lifted'] as const;
export type NoticeKind = (typeof NOTICE_KINDS)[number];

export interface Policy {
  readonly kinds: readonly NoticeKind[];
  /** What passes sooner than this is a flicker. */
  readonly delayMs: number;
  readonly longTurnMs: number;
  /** The daemon's start. What was so before then is no news. */
  readonly startedAt: number;
}

/** What tells one wait from the next while a session stays red. Each part may become known late. */
interface Subject {
  readonly promptId?: string;
  readonly call?: string;
}

export interface Notice extends Subject {
  readonly kind: NoticeKind;
  /** The start of the status that it tells of. */
  readonly since: number;
  readonly dueAt: number;
  /** A spent one is kept so that the same news is never told again. */
  readonly stage: 'pending' | 'told' | 'spent';
  readonly turnMs?: number;
  /** Notices that were told together share it. */
  readonly group?: number;
}

/** What is remembered of one session. */
export interface Watch {
  readonly status: Status;
  readonly focused: boolean;
  readonly turn?: { readonly startedAt: number; readonly endedAt?: number };
  readonly notice?: Notice;
}

/** Notices come due on a grid, so that those of one moment are told together. */
const GRID_MS = 250;
/** Some sources take a moment to first answer, and then date what they say by the answer. */
const FIRST_WORD_MS = 5000;
/** A parent that its last child has woken is idle for a moment, and it is still the same piece of work. */
const SAME_TURN_GAP_MS = 2000;

/** Its end is when that is seen: after children, the status dates from the parent's own stop. */
function turnAfter({ turn }: Watch, { decision: { status, since } }: Session, now: number): Watch['turn'] {
  if (status === 'unknown') return turn;
  if (!IN_A_TURN.includes(status)) return turn && { ...turn, endedAt: turn.endedAt ?? now };
  const goesOn = turn && now - (turn.endedAt ?? now) < SAME_TURN_GAP_MS;
  return { startedAt: goesOn ? turn.startedAt : since };
}

/** A worker's prompt is not on its session's screen. */
function isInView(session: Session): boolean {
  return session.placement.focused && !hasWaitingWorker(session);
}

function subjectOf(session: Session, promptId: string | undefined): Subject {
  const { status, decidedAt } = session.decision;
  if (status !== 'permission') return {};
  const [wait] = waitsOf(session, decidedAt);
  return { promptId, call: wait?.inputHash && `${wait.writer} ${wait.inputHash}` };
}

function isAnother(known: Subject, seen: Subject): boolean {
  const key = known.promptId && seen.promptId ? 'promptId' : 'call';
  return !!known[key] && !!seen[key] && known[key] !== seen[key];
}

function stillHolds(notice: Notice, { decision, unseen }: Session): boolean {
  if (notice.kind === 'limit_lifted') return decision.status === 'idle' || decision.status === 'unknown';
  if (decision.since !== notice.since) return false;
  return notice.kind === 'finished' ? decision.status === 'idle' && unseen : decision.status === notice.kind;
}

function newsIn(before: Watch, session: Session, policy: Policy, now: number) {
  const { decision, limit, unseen } = session;
  const { status } = decision;
  if (status === 'permission' || status === 'error') return { kind: status };
  if (IN_A_TURN.includes(status) || status === 'limited') return undefined;
  if (before.status === 'limited') {
    // Without a reset time nothing shows that it has lifted, until the person has tried for themselves.
    return limit?.resetsAt !== undefined && limit.resetsAt <= now ? ({ kind: 'limit_lifted' } as const) : undefined;
  }
  // A turn that ends at a prompt was ended by the person.
  const hasFinished = status === 'idle' && unseen && (before.status === 'working' || before.status === 'delegating');
  const turnMs = now - (before.turn?.startedAt ?? now);
  return hasFinished && turnMs >= policy.longTurnMs ? ({ kind: 'finished', turnMs } as const) : undefined;
}

function wasAlreadySo(before: Watch, { decision, startedAt }: Session, policy: Policy, now: number): boolean {
  if (startedAt >= policy.startedAt || before.notice?.since === decision.since) return false;
  const isUnchanged = before.status === 'unknown' || before.status === decision.status;
  const isFirstWord = isUnchanged && now < policy.startedAt + FIRST_WORD_MS;
  // What a limit or children have covered keeps its older date.
  const wasCovered = before.status === 'limited' || before.status === 'delegating';
  return isFirstWord || (!wasCovered && decision.since < policy.startedAt);
}

function noticeAfter(before: Watch, session: Session, subject: Subject, policy: Policy, now: number) {
  const known = before.notice;
  if (known && stillHolds(known, session) && !isAnother(known, subject)) {
    const isLookedAt = known.stage === 'told' && isInView(session) && !before.focused;
    return {
      ...known,
      promptId: subject.promptId ?? known.promptId,
      call: subject.call ?? known.call,
      stage: isLookedAt || session.suspended ? 'spent' : known.stage,
    } satisfies Notice;
  }
  const news = newsIn(before, session, policy, now);
  // A headless session is some program's business, unless it asks something that can be answered from here.
  if (!news || !policy.kinds.includes(news.kind) || (session.headless && !subject.promptId)) return undefined;
  return {
    ...news,
    ...subject,
    since: session.decision.since,
    dueAt: Math.ceil((now + policy.delayMs) / GRID_MS) * GRID_MS,
    stage: session.suspended || wasAlreadySo(before, session, policy, now) ? 'spent' : 'pending',
  } satisfies Notice;
}

export const UNWATCHED: Watch = { status: 'unknown', focused: false };

/** `promptId` is the session's oldest open prompt, if that can be answered from outside its terminal. */
export function observe(
  before: Watch,
  session: Session,
  promptId: string | undefined,
  policy: Policy,
  now: number,
): Watch {
  return {
    status: session.decision.status,
    focused: isInView(session),
    turn: turnAfter(before, session, now),
    notice: noticeAfter(before, session, subjectOf(session, promptId), policy, now),
  };
}
