import fc from 'fast-check';
import { expect, test } from 'vitest';
import { COLUMNS } from '../../src/protocol/board.ts';
import { indexAt, lanesOf, moveTo, slotAt, withMove } from '../../src/web/board/layout.ts';

const card = fc.record({
  kanbanColumn: fc.constantFrom(...COLUMNS.slice(0, 3).map(({ id }) => id)),
  starred: fc.boolean(),
  problem: fc.constantFrom(undefined, 'broken'),
});
const board = fc
  .array(card, { minLength: 1, maxLength: 15 })
  .map((cards) => cards.map((it, index) => ({ ...it, planId: `${index}` })).sort((a, b) => b.starred - a.starred));
const idsOf = (plans) => plans.map(({ planId }) => planId);

test('a move lands in its column, keeps every other order, and leaves stars on top', () => {
  fc.assert(
    fc.property(board, fc.nat(), fc.nat(2), fc.integer({ min: -2, max: 20 }), (plans, pick, across, slot) => {
      const [plan, lane] = [plans[pick % plans.length], lanesOf(plans)[across]];
      const move = moveTo(lane, plan, slot);
      const after = lanesOf(move ? withMove(plans, move) : plans)[across].plans;
      const others = (list) => idsOf(list).filter((id) => id !== plan.planId);
      expect(idsOf(after)).toContain(plan.planId);
      expect(others(after)).toEqual(others(lane.plans));
      expect(after.toSorted((a, b) => b.starred - a.starred)).toEqual(after);
      expect(idsOf(after).join() !== idsOf(lane.plans).join()).toBe(move !== undefined);
    }),
  );
});

test("a card's upper half drops before it, and its lower half after it", () => {
  fc.assert(
    fc.property(board, (plans) => {
      for (const lane of lanesOf(plans)) {
        for (const index of lane.plans.keys()) {
          const [upper, lower] = [lane.tops[index] + 1, lane.tops[index + 1] - 1];
          expect([indexAt(lane, lower), slotAt(lane, upper), slotAt(lane, lower)]).toEqual([index, index, index + 1]);
        }
        expect([slotAt(lane, -5), slotAt(lane, 1e6)]).toEqual([0, lane.plans.length]);
      }
    }),
  );
});
