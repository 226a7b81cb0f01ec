/** Older evidence gives way to newer, so one time that lies ahead of the clock would hold a status still until then. */
import { definedFields } from './children.ts';
import type { Watch } from './notices.ts';
import type { Session } from './session.ts';

const PAST = ['at', 'since', 'changedAt', 'startedAt', 'decidedAt'] as const;
const DEADLINES = ['freshUntil', 'redFrom', 'reviewAt'] as const;
/** Other programs' times are rounded, and may be a little ahead. */
const LEEWAY_MS = 2000;

type Dated = { readonly [Key in (typeof PAST)[number] | (typeof DEADLINES)[number]]?: number };
type Move = (time: number) => number;

/** The process's start stays, since clients name a session by it. So does a limit's reset, which a server gave. */
function redate(session: Session, movePast: Move, moveDeadline: Move): Session {
  const moved = (item: Dated, keys: readonly (keyof Dated)[], move: Move) =>
    definedFields(Object.fromEntries(keys.map((key) => [key, item[key] && move(item[key])])));
  const move = <Item extends Dated>(item: Item): Item => ({
    ...item,
    ...moved(item, PAST, movePast),
    ...moved(item, DEADLINES, moveDeadline),
  });
  const { report, turn, limit, failure, placement, activeAt, childrenFreshUntil } = session;
  return {
    ...session,
    report: report && move(report),
    turn: turn && move(turn),
    limit: limit && move(limit),
    failure: failure && move(failure),
    calls: session.calls.map(move),
    prompts: session.prompts.map(move),
    children: session.children.map(move),
    workflows: session.workflows.map(move),
    placement: placement.reading ? { ...placement, reading: move(placement.reading) } : placement,
    decision: move(session.decision),
    activeAt: activeAt && movePast(activeAt),
    childrenFreshUntil: childrenFreshUntil && moveDeadline(childrenFreshUntil),
  };
}

/** The clock was set back, and everything keeps its age. */
export function setBack(session: Session, byMs: number): Session {
  const move = (time: number) => time - byMs;
  return redate(session, move, move);
}

/** So that what was told before is not taken for news. */
export function setBackWatch({ turn, notice, ...rest }: Watch, byMs: number): Watch {
  return {
    ...rest,
    turn: turn && { startedAt: turn.startedAt - byMs, endedAt: turn.endedAt && turn.endedAt - byMs },
    notice: notice && { ...notice, since: notice.since - byMs, dueAt: notice.dueAt - byMs },
  };
}

/** For evidence from files that were written before the clock was set back. */
export function withoutFuture(session: Session, now: number): Session {
  const isAhead = (item: Dated | undefined) => (item?.at ?? item?.since ?? 0) > now + LEEWAY_MS;
  const { report, turn, limit, failure, decision, calls, prompts, children } = session;
  const hasFuture =
    [report, turn, limit, failure, decision, { at: session.activeAt }].some(isAhead) ||
    [calls, prompts, children].some((items) => items.some(isAhead));
  if (!hasFuture) return session;
  return redate(
    session,
    (time) => Math.min(time, now),
    (deadline) => deadline,
  );
}
