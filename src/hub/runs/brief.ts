/** What a run's agent is told. */
import type { Assignment } from '../board/service.ts';
import type { RunRecord } from './run-table.ts';

const FINISH =
  'When it is done, commit everything, leave the tree clean, and end your turn. Do not push: the user reviews the commits.';

function paragraphs(...texts: (string | false | undefined)[]): string {
  return texts.filter(Boolean).join('\n\n');
}

function standing({ state, cause }: RunRecord): string {
  if (state === 'gate' || state === 'approved') {
    return paragraphs(
      'The user reviewed the work and sent it back.',
      state === 'approved' && cause && `For context, ${cause}.`,
    );
  }
  return state === 'unfinished'
    ? `The work is not ready for review: ${cause}.`
    : 'The work broke off. Carry on with it.';
}

const noted = (note: string | undefined) => note && `A note goes with this:\n${note}`;

/** For an agent that has had the brief. */
export function followUp(run: RunRecord, note: string | undefined): string {
  return paragraphs(standing(run), noted(note), FINISH);
}

/** What the board adds to the plan, for a new agent. The plan is finished by its merge, not by the agent's word. */
export function briefFor(run: RunRecord, note: string | undefined): Pick<Assignment, 'note' | 'closing'> {
  const takeover = `Another agent began this. See \`git status\` and \`git log ${run.base}..\` first.`;
  const earlier = run.ticket !== undefined && paragraphs(takeover, standing(run));
  return { note: paragraphs(run.instructions, earlier, noted(note)), closing: FINISH };
}
