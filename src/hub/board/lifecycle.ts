/** Making, moving and deleting cards. */
import type { ColumnId } from '../../protocol/board.ts';
import { HubError } from '../errors.ts';
import { slugOf } from '../git/worktree.ts';
import { isWaitingColumn } from './columns.ts';
import type { Ground } from './ground.ts';
import { type Draft, renderPlan } from './plan-file.ts';
import { createPlanFile, PLANS_FOLDER, removePlanFile } from './plan-folder.ts';
import { type Changes, now, type PlanRow } from './plan-table.ts';

export const RELEASED = {
  dispatchedAt: null,
  reportDue: 0,
  seatAddress: null,
  seatName: null,
  seatProvider: null,
} as const;
export const UNFINISHED = { completedAt: null, outcome: null, note: null } as const;

/** Nothing if the file's name is taken. */
export function tryCreatePlan(
  { plans, workspaces }: Ground,
  root: string,
  slug: string,
  draft: Draft,
): PlanRow | undefined {
  const file = `${slug}.md`;
  const importer = workspaces.importer(root);
  importer.importNow();
  if (!createPlanFile(root, file, renderPlan(draft))) return undefined;
  try {
    return plans.get(importer.importAsNew(file) ?? file);
  } catch (error) {
    // Or a second try would find the name taken.
    removePlanFile(root, file);
    throw error;
  }
}

export function createPlan(ground: Ground, root: string, draft: Draft, slug = slugOf(draft.title) || 'plan'): PlanRow {
  const row = tryCreatePlan(ground, root, slug, draft);
  if (!row) throw new HubError('CONFLICT', `${PLANS_FOLDER}/${slug}.md exists already; give another slug`);
  return row;
}

/** A feature's subtasks go where it goes, except one that was completed ahead of it. */
export function followersOf({ plans }: Ground, row: PlanRow): PlanRow[] {
  if (!row.isFeature) return [];
  return plans
    .subtasksOf(row.planId)
    .filter(({ closedAt }) => closedAt === null || (row.closedAt !== null && closedAt >= row.closedAt));
}

/** What entering a column does to a card. */
export function entering({ plans }: Ground, kanbanColumn: ColumnId): Changes {
  const isClosed = kanbanColumn === 'COMPLETED';
  return {
    ...(isWaitingColumn(kanbanColumn) && RELEASED),
    ...(isClosed && { dispatchedAt: null, reportDue: 0 }),
    kanbanColumn,
    position: plans.lastPosition() + 1,
    closedAt: isClosed ? now() : null,
    archived: 0,
  };
}

/** The card that was placed next after it in its column. */
function placedAfter({ plans }: Ground, { root, kanbanColumn, position }: PlanRow): PlanRow | undefined {
  const later = plans.onBoard(root).filter((card) => card.kanbanColumn === kanbanColumn && card.position > position);
  return later.sort((a, b) => a.position - b.position)[0];
}

/**
 * Returns the ids of the cards that moved. It goes to just before a card, or with `null` to the end. With neither it goes
 * to the end of another column, and keeps its place in its own.
 */
export function movePlan(ground: Ground, row: PlanRow, column: ColumnId, before?: PlanRow | null): string[] {
  const { store, plans } = ground;
  if (before && (before.kanbanColumn !== column || before.planId === row.planId)) {
    throw new HubError('CONFLICT', `beforePlanId must be another card in ${column}`);
  }
  const isArchived = plans.archiveTest();
  const moving = [row, ...followersOf(ground, row)].filter((card) => card.kanbanColumn !== column || isArchived(card));
  const isPlaced =
    before !== undefined && (moving.includes(row) || placedAfter(ground, row)?.planId !== before?.planId);
  store.transaction(() => {
    for (const { planId } of moving) {
      // A feature that goes back keeps the subtasks that were finished.
      const isReopened = planId === row.planId && isWaitingColumn(column);
      plans.update(planId, { ...entering(ground, column), ...(isReopened && UNFINISHED) });
    }
    if (isPlaced)
      plans.update(row.planId, { position: before ? plans.makeRoomBefore(before) : plans.lastPosition() + 1 });
  });
  return [...new Set([...(isPlaced ? [row] : []), ...moving].map(({ planId }) => planId))];
}

/** A feature's subtasks stay, as plans of their own. `dispose` does what is to be done with each file. */
export function deletePlans({ store, plans }: Ground, rows: readonly PlanRow[], dispose?: typeof removePlanFile): void {
  store.transaction(() => {
    for (const { planId } of rows) {
      for (const subtask of plans.subtasksOf(planId, { missingToo: true }))
        plans.update(subtask.planId, { featureId: null, ordinal: null });
      plans.remove(planId);
    }
    // A missing card's name may be another plan's by now.
    for (const { root, file, missingSince } of rows) if (!missingSince) dispose?.(root, file);
  });
}
