/** Who is waiting for the user, and for what. */
import { currentChildren, isFinished } from './children.ts';
import {
  attentionOf,
  isFresh,
  MAIN,
  type OpenCall,
  type Prompt,
  RESTORED,
  type Report,
  type Session,
} from './session.ts';

/** A dialog opens within moments of its call, but the transcript that names the call trails the screen. */
const CALL_TO_DIALOG_MS = 2000;
export const TRANSCRIPT_LAG_MS = 500;

/** The agent's own word, if there is one to go by. */
export function liveReport({ report }: Session, now: number): Report | undefined {
  return report && report.source !== RESTORED && isFresh(report, now) ? report : undefined;
}

export function redPrompts({ prompts }: Session, now: number): Prompt[] {
  return prompts.filter((prompt) => isFresh(prompt, now) && (prompt.redFrom ?? now) <= now);
}

/** The call behind a wait that no hook has described, if only one writer can be meant. */
export function callBehind(report: Report, calls: readonly OpenCall[], now: number): OpenCall | undefined {
  const candidates = calls.filter((call) => call.mayAsk === report.activity);
  const recent = candidates.filter((call) => Math.abs(report.at - call.at) < CALL_TO_DIALOG_MS);
  const pool = recent.length > 0 || now < report.at + TRANSCRIPT_LAG_MS ? recent : candidates;
  return pool.every((call) => call.writer === pool[0]?.writer) ? pool[0] : undefined;
}

function reportedWaits(session: Session, report: Report | undefined, prompts: Prompt[], now: number): Prompt[] {
  const attention = attentionOf(report);
  if (!report || !attention) return [];
  const described = prompts.filter((prompt) => !prompt.sticky && (report.coversChildren || prompt.writer === MAIN));
  if (described.length > 0) return described;
  const calls = session.calls.filter((call) => report.coversChildren || call.writer === MAIN);
  const { writer = MAIN, tool, callId, inputHash } = callBehind(report, calls, now) ?? {};
  return [{ writer, tool, callId, inputHash, attention, since: report.at }];
}

/** Oldest first. A wait that cannot be pinned on a child is the main thread's. */
export function waitsOf(session: Session, now: number): Prompt[] {
  const report = liveReport(session, now);
  const prompts = redPrompts(session, now);
  // The report has the last word on whether anything waits, even while a hook's prompt is in its grace.
  const own = report
    ? [
        ...prompts.filter(({ sticky }) => sticky),
        ...reportedWaits(
          session,
          report,
          session.prompts.filter((p) => isFresh(p, now)),
          now,
        ),
      ]
    : prompts;
  const ofChildren = currentChildren(session, now).flatMap((child): Prompt[] => {
    const { id: writer, attention, changedAt: since } = child;
    if (!attention || isFinished(child) || own.some((wait) => wait.writer === writer)) return [];
    const tool = child.tool ?? session.prompts.find((prompt) => prompt.writer === writer)?.tool;
    return [{ writer, attention, since, tool }];
  });
  return [...own, ...ofChildren].sort((a, b) => a.since - b.since);
}

export function hasWaitingWorker({ workers }: Session): boolean {
  return workers.some(({ attention }) => attention);
}
