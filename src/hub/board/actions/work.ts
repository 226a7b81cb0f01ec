/** Dispatch, the queue and completion. */
import { basename, resolve } from 'node:path';
import * as z from 'zod';
import type { Caller } from '../../caller.ts';
import { HubError } from '../../errors.ts';
import { columnNamed } from '../columns.ts';
import type { BoardParts } from '../parts.ts';
import { isPlanName, PLANS_FOLDER } from '../plan-folder.ts';
import type { PlanRow } from '../plan-table.ts';
import type { Seat } from '../seats.ts';
import { flag, name, path, routed, text, workspaceRoot } from './fields.ts';

/** By its id, or by its file's name or path. The path is only compared, never opened. */
export function planNamed(
  { plans, workspaces }: BoardParts,
  plan: string,
  named: string | undefined,
  caller: Caller,
): PlanRow {
  if (!isPlanName(basename(plan))) return workspaces.plan(plan, named);
  const root = workspaces.rootOf(named, { cwd: plan.startsWith('/') ? plan : caller.cwd });
  const wanted = resolve(root, plan.includes('/') ? '' : PLANS_FOLDER, plan);
  const find = () =>
    plans.all(root).find(({ file, missingSince }) => !missingSince && `${root}/${PLANS_FOLDER}/${file}` === wanted);
  // It may have been written this instant.
  workspaces.importer(root).importNow(find() && basename(wanted));
  const row = find();
  if (!row) throw new HubError('NOT_FOUND', `${plan} is not a plan in ${root}`);
  return row;
}

function only(candidates: readonly PlanRow[], what: string, { name }: Seat): PlanRow {
  const [row, ...others] = candidates;
  if (row && others.length === 0) return row;
  const listed = candidates.map(({ planId, topic }) => ({ planId, topic }));
  const fault = row ? `more than one ${what}: ${listed.map(({ planId }) => planId).join(', ')}` : `no ${what}`;
  throw new HubError('BAD_INPUT', `${name} holds ${fault}; give a planId`, { candidates: listed });
}

/** The card that a seat means when it names none. A feature comes after its subtasks. */
function heldCard(
  { plans, seats }: BoardParts,
  seat: Seat,
  ordinal: number | undefined,
  root: string | undefined,
): PlanRow {
  const held = seats.heldBy(seat).filter((row) => root === undefined || row.root === root);
  if (ordinal !== undefined) {
    const subtasks = plans.subtasksOf(
      only(
        held.filter(({ isFeature }) => isFeature),
        'feature',
        seat,
      ).planId,
    );
    const subtask = subtasks.find((candidate) => candidate.ordinal === ordinal);
    if (!subtask)
      throw new HubError('BAD_INPUT', `ordinal must be one of ${subtasks.map((row) => row.ordinal).join(', ')}`);
    return subtask;
  }
  const candidates = held.flatMap((row) => {
    const open = plans.subtasksOf(row.planId).filter(({ completedAt, closedAt }) => !completedAt && !closedAt);
    return open.length > 0 ? open : row;
  });
  return only([...new Map(candidates.map((row) => [row.planId, row])).values()], 'unfinished card', seat);
}

export function workActions(board: BoardParts) {
  const { plans, workspaces, seats, dispatcher, worktrees, view } = board;
  return {
    dispatch: routed('POST', '/kanban/dispatch', {
      name: 'kanban_dispatch',
      description:
        "Moves a card to the column that its complexity picks, and gives it to a seat of that column's role.",
      input: z.object({
        plan: path,
        targetColumn: name.default('auto'),
        from: name.optional(),
        seat: name.optional(),
        worktree: flag.default(false),
        workspaceRoot,
      }),
      async run(input, { caller }) {
        const row = planNamed(board, input.plan, input.workspaceRoot, caller);
        const { planId, root, complexity } = row;
        const isAuto = input.targetColumn.toLowerCase() === 'auto';
        const column = isAuto ? dispatcher.routedColumn(row) : columnNamed(input.targetColumn);
        const role = dispatcher.roleOf(column);
        const sender = input.from
          ? seats.sender(input.from, caller)
          : seats.reachable(caller).find(({ address }) => address === caller.address);
        const { seat, teamRouting } = input.seat
          ? { seat: seats.resolve(input.seat, caller), teamRouting: undefined }
          : seats.pick(role, root, caller, sender);
        dispatcher.refuseUnfit(row);
        if (input.worktree) await worktrees.ensure(row);
        const sent = await dispatcher.dispatch({ planId, seat, column }, caller);
        const { dispatchedAt, waitsFor, git } = view.plan(plans.get(planId), caller);
        const routing = `${isAuto ? `complexity ${complexity}` : 'as asked'}: ${column.id}`;
        const moved = row.kanbanColumn !== column.id;
        const card = {
          planId,
          targetColumn: column.id,
          role,
          moved,
          dispatched: true,
          dispatchedAt,
          waitsFor,
          worktree: git?.path,
        };
        return { ...card, seat: seat.name, address: seat.address, routing, teamRouting, ...sent };
      },
    }),
    next: routed('POST', '/kanban/queue/next', {
      name: 'kanban_next',
      description: 'Gives the first staged card that is ready to the seat that asks.',
      input: z.object({ from: name.optional(), workspaceRoot }),
      run({ from, workspaceRoot }, { caller }) {
        const seat = seats.sender(from, caller);
        return dispatcher.next(workspaces.rootOf(workspaceRoot, { cwd: seat.root ?? seat.cwd }), seat, caller);
      },
    }),
    complete: routed('POST', '/kanban/task/complete', {
      name: 'kanban_complete',
      description: 'Marks a card as finished.',
      input: z.object({
        from: name.optional(),
        planId: name.optional(),
        ordinal: z.number().int().min(1).optional(),
        outcome: text.max(4000).optional(),
        note: text.max(4000).optional(),
        workspaceRoot,
      }),
      run({ from, planId, ordinal, workspaceRoot, ...report }, { caller }) {
        if (planId && ordinal) throw new HubError('BAD_INPUT', 'give planId or ordinal, not both');
        const root = workspaceRoot && workspaces.rootOf(workspaceRoot, caller);
        const row = planId ? workspaces.plan(planId, root) : heldCard(board, seats.sender(from, caller), ordinal, root);
        return { planId: row.planId, ...dispatcher.complete(row, report, caller) };
      },
    }),
  };
}
