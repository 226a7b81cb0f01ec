import { definedFields, isFinished, seeChild, shutDown } from './children.ts';
import type { Evidence } from './evidence.ts';
import type { Placement } from './placement.ts';
import { finishCall, openPrompt, permitCall, startCall, stopWriter } from './prompts.ts';
import { decide } from './resolver.ts';
import {
  attentionOf,
  BLANK_CONVERSATION,
  type ChildIdentity,
  type ChildState,
  type Conversation,
  HOOK,
  MAIN,
  type Prompt,
  RESTORED,
  type Report,
  type Session,
  type Status,
  type Turn,
} from './session.ts';
import { callBehind } from './waits.ts';

const MAX_RETIRED = 8;

function enterConversation(session: Session, conversation: Conversation): Session {
  const current = session.conversation;
  if (current && current.id !== conversation.id) {
    const retired = [...session.retired.filter((id) => id !== conversation.id), current.id].slice(-MAX_RETIRED);
    return {
      ...session,
      ...BLANK_CONVERSATION,
      conversation,
      retired,
      usage: { ...session.usage, contextTokens: undefined },
    };
  }
  if (current && (!conversation.transcript || conversation.transcript === current.transcript)) return session;
  return { ...session, conversation };
}

function rename(session: Session, name: string | undefined): Session {
  if (name === session.name) return session;
  const isRenamed = name !== undefined && name !== session.displayName?.nativeBaseline;
  return { ...session, name, displayName: isRenamed ? undefined : session.displayName };
}

function activeAt(session: Session, at: number): Session {
  return at > session.activeAt ? { ...session, activeAt: at } : session;
}

/** Drops the older evidence that the report contradicts, so that it cannot return if the report is withdrawn. */
function takeReport(session: Session, report: Report): Session {
  const { turn, prompts, calls, report: previous } = session;
  const mayBeChildren = report.coversChildren && (session.workflows.length > 0 || !session.children.every(isFinished));
  const disagrees = report.activity === 'idle' ? turn?.running : turn?.running === false && !mayBeChildren;
  const changedUnwatched = previous?.source === RESTORED && report.at > previous.at;
  const stillWaits = attentionOf(report) !== undefined;
  const permitted = !stillWaits && previous ? callBehind(previous, calls, report.at) : undefined;
  const isCovered = (writer: string) => report.coversChildren || writer === MAIN;
  return {
    ...(report.activity === 'idle' || report.activity === previous?.activity ? session : activeAt(session, report.at)),
    report,
    decision: changedUnwatched ? { ...session.decision, status: 'unknown' } : session.decision,
    turn: turn && turn.at <= report.at && disagrees ? undefined : turn,
    calls: permitted ? permitCall(session, permitted, report.at).calls : calls,
    prompts: prompts.filter(
      ({ since, sticky, writer }) => stillWaits || sticky || since > report.at || !isCovered(writer),
    ),
  };
}

function changeTurn(session: Session, news: Turn): Session {
  const known = session.turn;
  if (known && news.at < known.at) return session;
  // A transcript that only agrees with a hook must not change what is published.
  const turn = known?.source === HOOK && known.running === news.running ? { ...news, source: HOOK } : news;
  return turn.running
    ? { ...activeAt(session, turn.at), turn }
    : { ...session, turn, ...stopWriter(session, MAIN, turn.at) };
}

/** Its hook was held up, and the turn that it belongs to has ended since. */
function isOutdated({ writer, since, sticky }: Prompt, turn: Turn | undefined): boolean {
  return writer === MAIN && !sticky && turn?.running === false && since < turn.at;
}

function takeChild(session: Session, identity: ChildIdentity, state: ChildState | undefined): Session {
  const children = seeChild(session.children, identity, state);
  return { ...session, children, ...(state && isFinished(state) ? stopWriter(session, identity.id, state.at) : {}) };
}

/** A declined prompt fires no hook, but the terminal sees its dialog give way to an idle screen. */
function place(session: Session, placement: Placement): Session {
  const before = session.placement.reading;
  const isDeclined = before?.activity === 'blocked' && placement.reading?.activity === 'idle';
  return { ...session, placement, ...(isDeclined ? stopWriter(session, MAIN, before.at) : {}) };
}

function fold(session: Session, evidence: Evidence): Session {
  switch (evidence.type) {
    case 'process_changed':
      return { ...session, ...evidence.facts };
    case 'conversation_seen':
      return enterConversation(session, evidence.conversation);
    case 'named':
      return rename(session, evidence.name);
    case 'display_named':
      return { ...session, displayName: evidence.displayName };
    case 'reported':
      return takeReport(session, evidence.report);
    case 'report_withdrawn':
      return session.report ? { ...session, report: undefined } : session;
    case 'turn_changed':
      return changeTurn(session, evidence.turn);
    case 'turn_redated':
      return session.turn ? { ...session, turn: { ...session.turn, at: evidence.at }, activeAt: evidence.at } : session;
    case 'turn_withdrawn':
      return { ...session, turn: undefined, calls: [], prompts: [] };
    case 'user_prompted': {
      const { calls, prompts } = stopWriter(session, MAIN, evidence.at);
      return {
        ...activeAt(session, evidence.at),
        calls,
        prompts: prompts.filter((p) => !p.sticky || p.since > evidence.at),
      };
    }
    case 'call_started':
      return { ...session, ...startCall(session, evidence.call) };
    case 'call_permitted':
      return { ...session, ...permitCall(session, evidence.call, evidence.at) };
    case 'prompt_opened':
      if (isOutdated(evidence.prompt, session.turn)) return session;
      return { ...activeAt(session, evidence.prompt.since), ...openPrompt(session, evidence.prompt) };
    case 'call_finished':
      return { ...session, ...finishCall(session, evidence.call, evidence.at) };
    case 'writer_stopped':
      return { ...session, ...stopWriter(session, evidence.writer, evidence.at) };
    case 'child_seen':
      return takeChild(session, evidence.child, evidence.state);
    case 'children_expire':
      // A second failure must not put the deadline off.
      return { ...session, childrenFreshUntil: evidence.at && (session.childrenFreshUntil ?? evidence.at) };
    case 'workers_seen':
      return { ...session, workers: evidence.workers };
    case 'workflow_started':
      return {
        ...session,
        workflows: [...session.workflows.filter(({ id }) => id !== evidence.workflow.id), evidence.workflow],
      };
    case 'workflow_ended':
      return {
        ...session,
        workflows: session.workflows.filter(({ id }) => id !== evidence.id),
        children: shutDown(session.children, evidence.at, (child) => child.workflowId === evidence.id),
      };
    case 'limit_hit':
      return evidence.limit.at < session.activeAt ? session : { ...session, limit: evidence.limit };
    case 'turn_failed':
      return evidence.failure.at < session.activeAt ? session : { ...session, failure: evidence.failure };
    case 'usage_seen':
      return { ...session, usage: { ...session.usage, ...definedFields(evidence.usage) } };
    case 'placed':
      return place(session, evidence.placement);
    case 'visited':
      return session.unseen ? { ...session, unseen: false } : session;
  }
}

/** Applies what follows from the evidence as a whole, in whichever order it came. */
function settle(session: Session): Session {
  const { report, turn, limit, failure, activeAt } = session;
  // Nothing still runs from before the whole tree was reported idle.
  const quietAt = report?.coversChildren && report.activity === 'idle' ? report.at : -1;
  const children = shutDown(session.children, quietAt);
  const isOver = (writer: string, at: number) =>
    children.some((child) => child.id === writer && isFinished(child) && at <= child.at);
  // A prompt can be seen before the report of its turn. Lifting an error then would show idle for a moment.
  const isReportBehind = quietAt >= 0 && turn?.running && quietAt < turn.at;
  const stands = ({ at }: { at: number }) => at >= activeAt || isReportBehind;
  return {
    ...session,
    children,
    workflows: session.workflows.filter(({ startedAt }) => startedAt > quietAt),
    calls: session.calls.filter(({ writer, at }) => !isOver(writer, at)),
    prompts: session.prompts.filter(({ writer, since }) => !isOver(writer, since)),
    limit: limit && stands(limit) ? limit : undefined,
    failure: failure && stands(failure) ? failure : undefined,
  };
}

export const IN_A_TURN: readonly Status[] = ['working', 'delegating', 'permission'];

export function isUnseen({ placement, headless, unseen, decision }: Session, status: Status): boolean {
  if (placement.focused || headless || IN_A_TURN.includes(status)) return false;
  return unseen || (status === 'idle' && IN_A_TURN.includes(decision.status));
}

/** Folds a batch as one step: a status that it passes through on the way is never decided. */
export function reduce(session: Session, batch: readonly Evidence[], now: number): Session {
  const folded = batch.reduce(fold, session);
  const { reviewAt = Number.POSITIVE_INFINITY } = session.decision;
  if (folded === session && now < reviewAt) return session;
  const settled = settle(folded);
  const decision = decide(settled, now);
  return { ...settled, decision, unseen: isUnseen(settled, decision.status) };
}
