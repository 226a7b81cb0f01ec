import fc from 'fast-check';
import { expect, test } from 'vitest';
import { intersect, merge, subtract } from '../../../src/history/timeline/spans.ts';
import { dayWindow, rangeWindow } from '../../../src/history/timeline/window.ts';
import { at, jsonOf, line, MINUTE, session } from './rig.ts';

const spanUpTo = (most) =>
  fc.tuple(fc.nat(most), fc.nat(most / 2)).map(([start, length]) => ({ start, end: start + length }));
const instants = (spans) => spans.flatMap(({ start, end }) => Array.from({ length: end - start }, (_, n) => start + n));

test('span arithmetic agrees with sets of instants', () => {
  fc.assert(
    fc.property(fc.array(spanUpTo(40)), fc.array(spanUpTo(40)), (some, others) => {
      const [mine, theirs] = [[...new Set(instants(some))].sort((a, b) => a - b), new Set(instants(others))];
      expect(instants(merge(some))).toEqual(mine);
      expect(instants(intersect(merge(some), merge(others)))).toEqual(mine.filter((n) => theirs.has(n)));
      expect(instants(subtract(merge(some), merge(others)))).toEqual(mine.filter((n) => !theirs.has(n)));
    }),
  );
});

test('the attention figures agree with counting each minute, and two days add up to their range', () => {
  const lane = fc.record({
    work: fc.array(spanUpTo(1400), { maxLength: 4 }).map(merge),
    subagents: fc.array(spanUpTo(1400), { maxLength: 3 }),
  });
  const figures = (lines, window) => {
    const { summary } = jsonOf(lines, { window });
    return [summary.attention_union, summary.attention_per_session, summary.attention_fanout].map((n) => n / MINUTE);
  };
  fc.assert(
    fc.property(fc.array(lane, { maxLength: 3 }), (lanes) => {
      const lines = lanes.flatMap(({ work, subagents }, index) => {
        const own = session(`s${index}`, index + 1);
        return [
          ...work.flatMap(({ start, end }) => [own.to(start, 'working'), own.to(end, 'idle')]),
          ...subagents.flatMap(({ start, end }, id) => [
            own(start, 'subagent_spawn', { agent_id: `${id}` }),
            own(end, 'subagent_stop', { agent_id: `${id}` }),
          ]),
          own(2200, 'session_end'),
        ];
      });
      const busy = lanes.flatMap(({ work, subagents }) => [...new Set(instants([...work, ...subagents]))]);
      const parallel = lanes.flatMap(({ work, subagents }) => {
        const covered = new Set(instants(subagents));
        return [...instants(work).filter((n) => !covered.has(n)), ...instants(subagents)];
      });
      const expected = [new Set(busy).size, busy.length, parallel.length];
      const [first, second] = ['2026-06-10', '2026-06-11'].map((day) => figures(lines, dayWindow(day)));
      expect(figures(lines, rangeWindow('2026-06-10', undefined))).toEqual(expected);
      expect(first.map((minutes, index) => minutes + second[index])).toEqual(expected);
    }),
    { numRuns: 60 },
  );
});

test('any lines at all give lanes that their intervals fill, and figures in order', () => {
  const types =
    'session_start session_end transition suspend resume subagent_spawn subagent_stop agent_state session_label focus activity usage_sample vendor_usage_snapshot sessions_alive';
  const odd = (...usual) =>
    fc.oneof({ weight: 5, arbitrary: fc.constantFrom(...usual) }, fc.jsonValue({ maxDepth: 1 }));
  const keys = fc.record(
    {
      session_id: odd('a', 'b'),
      pid: odd(1, 2),
      pids: odd([1], [2]),
      to: odd('working', 'permission', 'idle', 'active', '__proto__'),
      agent_id: odd('x', 'y'),
      thread_id: odd('x', 'y', { toString: 1 }),
      parent_thread_id: odd('x', 'y'),
      to_runtime: odd('active'),
      label: odd('name'),
      usage: odd({ input_tokens: 1 }),
      vendor_usage: odd({}),
    },
    { requiredKeys: [] },
  );
  const anyLine = fc.tuple(fc.integer({ min: -700, max: 1000 }), fc.constantFrom(...types.split(' ')), keys);
  fc.assert(
    fc.property(fc.array(anyLine, { maxLength: 40, size: 'max' }), (lines) => {
      const { lanes, summary } = jsonOf(
        lines.map((parts) => line(...parts)),
        { now: at(800) },
      );
      for (const { start, end, intervals } of lanes) {
        expect([start, ...intervals.map((interval) => interval.end)]).toEqual([
          ...intervals.map((interval) => interval.start),
          end,
        ]);
      }
      const ordered = [0, summary.attention_union, summary.attention_per_session, summary.attention_fanout];
      expect(ordered).toEqual(ordered.toSorted((a, b) => a - b));
      expect(Math.min(summary.delegated_active, summary.suspect_duration)).toBeGreaterThanOrEqual(0);
    }),
  );
});
