/** What a seat is told when it is given a card. */
import { join } from 'node:path';
import type { Role } from '../../protocol/board.ts';
import { PLANS_FOLDER } from './plan-folder.ts';
import { isDone, type PlanRow } from './plan-table.ts';
import type { PlanWorktree } from './service.ts';

/** A longer plan is left for the agent to read from its file. */
const MAX_QUOTED_LENGTH = 24_000;

export interface Briefing {
  readonly row: PlanRow;
  readonly role: Role;
  readonly worktree?: PlanWorktree;
  readonly subtasks: readonly PlanRow[];
  /** How to end, in place of posting that it is finished. */
  readonly closing?: string;
}

const CODE = 'Implement this plan, test it, and commit as you go.';
const TASKS: Readonly<Record<Role, string>> = {
  planner: 'Review this plan and improve its file. Change no code.',
  lead: `${CODE} You may hand parts of it to other seats.`,
  coder: CODE,
  intern: CODE,
  reviewer: 'Review the work done for this plan against it. Fix and commit what is small, and report the rest.',
};

const pathOf = ({ root, file }: PlanRow) => join(root, PLANS_FOLDER, file);

function stateOf(subtask: PlanRow): string {
  if (isDone(subtask)) return ', finished';
  return subtask.dispatchedAt ? `, given to ${subtask.seatName} already` : '';
}

/** How to work on a card, and how to say that it is done. */
export function directives({ row, role, worktree, closing }: Briefing): string {
  const { planId, root, checkpoint } = row;
  const place = worktree
    ? `Work only in the git worktree ${worktree.path}, on its branch ${worktree.branch}, which is based on ${worktree.baseBranch}.`
    : `Work in ${root}.`;
  const trailers = `Switchboard-Stage: ${role === 'reviewer' ? 'reviewed' : 'coded'}\nSwitchboard-Plan: ${planId}`;
  return [
    ...(role === 'planner'
      ? []
      : [
          `${place} Do not merge, and do not move the card.`,
          `End each commit message with a blank line and:\n${trailers}`,
        ]),
    ...(checkpoint ? [`Earlier work on it left this note, which may be out of date: ${checkpoint}`] : []),
    closing ??
      `When it is finished, call the board_complete tool with planId ${planId}, or run:\nswitchboard-hub api POST /kanban/task/complete '{"planId":"${planId}"}'`,
  ].join('\n\n');
}

/** The plan is quoted because a worktree lacks a file that was never committed, and an agent asks before it reads outside. */
export function dispatchPrompt(briefing: Briefing, text: string, note?: string): string {
  const { row, role, subtasks } = briefing;
  const items = subtasks.map(
    (subtask) => `${subtask.ordinal}. ${subtask.topic} (${subtask.planId}${stateOf(subtask)}): ${pathOf(subtask)}`,
  );
  return [
    // The time keeps Claude Code from dropping a second dispatch as a repeat.
    `You are the ${role} for "${row.topic}" (plan ${row.planId}, dispatched ${row.dispatchedAt}). ${TASKS[role]}`,
    note,
    items.length > 0 &&
      `It is a feature. Complete each of its subtasks, and then the feature itself:\n${items.join('\n')}`,
    directives(briefing),
    text.length > MAX_QUOTED_LENGTH
      ? `Read the plan in ${pathOf(row)}.`
      : `The plan, from ${pathOf(row)}:\n\n${text.trim()}`,
  ]
    .filter(Boolean)
    .join('\n\n');
}

export function standingOrders(lead: string, address: string | undefined): string {
  return `You are on the team of ${lead}. Report to it with agent_send${address ? ` (to ${address})` : ''} when you finish or are stuck.`;
}
