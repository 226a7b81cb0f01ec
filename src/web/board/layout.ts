/** Where cards are, worked out from the plans alone, so that only those in view need be drawn. Lengths are in rem. */
import { COLUMNS, type Column, type ColumnId, type Plan } from '../../protocol/board.ts';

/** board.css has the same lengths. */
export const GAP = 0.5;
const BARE_CARD = 5.125;
const ROW = 1.5;

export interface Lane {
  readonly column: Column;
  readonly plans: readonly Plan[];
  /** Each card's top, and then where one more would be. */
  readonly tops: readonly number[];
}

/** With no `beforePlanId`, last in the column. */
export interface Move {
  readonly planId: string;
  readonly targetColumn: ColumnId;
  readonly beforePlanId?: string;
}

export function lanesOf(plans: readonly Plan[]): Lane[] {
  return COLUMNS.map((column) => {
    const own = plans.filter((plan) => plan.kanbanColumn === column.id);
    const tops = [0];
    let top = 0;
    for (const { seat, git, problem } of own) {
      top += BARE_CARD + ROW * (Number(!!seat) + Number(!!git) + Number(!!problem)) + GAP;
      tops.push(top);
    }
    return { column, plans: own, tops };
  });
}

/** The card at that depth: 0 above the first, and one past the last below it. */
export function indexAt({ tops }: Lane, depth: number): number {
  return Math.max(
    0,
    tops.findLastIndex((top) => top <= depth),
  );
}

/** The gap between cards that is nearest to that depth, as the index of the card under it. */
export function slotAt(lane: Lane, depth: number): number {
  const index = indexAt(lane, depth);
  const [top = 0, next = Number.POSITIVE_INFINITY] = lane.tops.slice(index, index + 2);
  return depth > (top + next) / 2 ? index + 1 : index;
}

/** Starred cards stay above the rest, so this is the nearest slot that the plan may have. */
export function allowedSlot({ plans }: Lane, { starred }: Plan, slot: number): number {
  const stars = plans.filter((plan) => plan.starred).length;
  return starred ? Math.max(0, Math.min(slot, stars)) : Math.min(Math.max(slot, stars), plans.length);
}

/** Nothing if that is where it is. */
export function moveTo(lane: Lane, plan: Plan, wanted: number): Move | undefined {
  const slot = allowedSlot(lane, plan, wanted);
  const [above, below] = [lane.plans[slot - 1], lane.plans[slot]];
  if (above?.planId === plan.planId || below?.planId === plan.planId) return undefined;
  const beforePlanId = below?.starred === plan.starred ? below.planId : undefined;
  return { planId: plan.planId, targetColumn: lane.column.id, beforePlanId };
}

/** The board as it will be, to show until the hub has answered. */
export function withMove(plans: readonly Plan[], { planId, targetColumn, beforePlanId }: Move): readonly Plan[] {
  const moved = plans.find((plan) => plan.planId === planId);
  if (!moved) return plans;
  const rest = plans.filter((plan) => plan !== moved);
  const at = rest.findIndex((plan) =>
    beforePlanId ? plan.planId === beforePlanId : moved.starred && !plan.starred && plan.kanbanColumn === targetColumn,
  );
  return rest.toSpliced(at < 0 ? rest.length : at, 0, { ...moved, kanbanColumn: targetColumn });
}

/** Every word must occur somewhere on the card. */
export function matching(plans: readonly Plan[], filter: string): readonly Plan[] {
  const words = filter.toLowerCase().split(' ').filter(Boolean);
  if (words.length === 0) return plans;
  return plans.filter(({ topic, tags, project, planFile, seat, git }) => {
    const file = planFile.slice(planFile.lastIndexOf('/') + 1);
    const text = [topic, tags, project, file, seat?.name, seat?.trouble, git?.branch].join(' ').toLowerCase();
    return words.every((word) => text.includes(word));
  });
}
