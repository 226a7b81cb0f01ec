/** The one place where a status is decided. */
import type { Decision, Report, Session } from './session.ts';

export function isWaiting({ activity }: Report): boolean {
  return activity === 'approval' || activity === 'user_input';
}

function read({ report, prompts: [oldestPrompt], turn }: Session, now: number): Decision {
  if (report) {
    const { activity, at } = report;
    return { status: activity === 'working' || activity === 'idle' ? activity : 'permission', since: at };
  }
  if (oldestPrompt) return { status: 'permission', since: oldestPrompt.since };
  if (turn) return { status: turn.running ? 'working' : 'idle', since: turn.at };
  return { status: 'unknown', since: now };
}

export function decide(session: Session, now: number): Decision {
  const previous = session.decision;
  const { status, since } = read(session, now);
  if (status === previous.status) return previous;
  // Evidence older than the last change has only now come to decide.
  const isPlausible = since <= now && (since >= previous.since || previous.status === 'unknown');
  return { status, since: isPlausible ? since : now };
}
