import type { Evidence } from './evidence.ts';
import { finishCall, openPrompt, startCall, stopWriter } from './prompts.ts';
import { decide, isWaiting } from './resolver.ts';
import { type Conversation, MAIN, type Report, type Session, type Turn } from './session.ts';

function enterConversation(session: Session, conversation: Conversation): Session {
  const current = session.conversation;
  if (current && current.id !== conversation.id) {
    return { ...session, conversation, turn: undefined, calls: [], prompts: [] };
  }
  if (current && (!conversation.transcript || conversation.transcript === current.transcript)) return session;
  return { ...session, conversation };
}

/** Drops the older evidence that the report contradicts, so that it cannot return if the report is withdrawn. */
function takeReport(session: Session, report: Report): Session {
  const { turn, prompts } = session;
  const contradicted = turn && turn.at <= report.at && turn.running === (report.activity === 'idle');
  const changedUnwatched = session.report?.source === 'restored_last_known' && report.at > session.report.at;
  return {
    ...session,
    report,
    decision: changedUnwatched ? { status: 'unknown', since: report.at } : session.decision,
    turn: contradicted ? undefined : turn,
    prompts: isWaiting(report) ? prompts : prompts.filter((prompt) => prompt.since > report.at),
  };
}

function changeTurn(session: Session, turn: Turn): Session {
  if (session.turn && turn.at < session.turn.at) return session;
  return { ...session, turn, ...(turn.running ? {} : stopWriter(session, MAIN, turn.at)) };
}

function fold(session: Session, evidence: Evidence): Session {
  switch (evidence.type) {
    case 'process_changed':
      return { ...session, ...evidence.facts };
    case 'conversation_seen':
      return enterConversation(session, evidence.conversation);
    case 'named':
      return evidence.name === session.name ? session : { ...session, name: evidence.name };
    case 'reported':
      return takeReport(session, evidence.report);
    case 'report_withdrawn':
      return session.report ? { ...session, report: undefined } : session;
    case 'turn_changed':
      return changeTurn(session, evidence.turn);
    case 'call_started':
      return { ...session, ...startCall(session, evidence.call) };
    case 'prompt_opened':
      return { ...session, ...openPrompt(session, evidence.prompt) };
    case 'call_finished':
      return { ...session, ...finishCall(session, evidence.call, evidence.at) };
    case 'writer_stopped':
      return { ...session, ...stopWriter(session, evidence.writer, evidence.at) };
  }
}

/** Folds a batch as one step: a status that it passes through on the way is never decided. */
export function reduce(session: Session, batch: readonly Evidence[], now: number): Session {
  const folded = batch.reduce(fold, session);
  if (folded === session) return session;
  return { ...folded, decision: decide(folded, now) };
}
