import { expect, test } from 'vitest';
import { jsonOf, line, MINUTE, session, time } from './rig.ts';

test("a request that is older than its lane is billed to it, and does not end the pid's earlier lane", () => {
  const [before, after] = [session('a', 1), session('b', 1)];
  const { lanes, summary, totals } = jsonOf([
    before.to(0, 'working'),
    before.to(60, 'idle'),
    after(70, 'session_start', { prev_session_id: 'a', started_at: time(0) }),
    after(30, 'usage_sample', { usage_event_id: 'r', usage_source: 'agent_log', usage: { input_tokens: 5 } }),
    after(80, 'session_end'),
  ]);
  expect(lanes.map((lane) => [lane.session_id, lane.start, lane.tok_in])).toEqual([
    ['a', time(0), undefined],
    ['b', time(70), 5],
  ]);
  expect([summary.attention_union, totals.tok_in]).toEqual([60 * MINUTE, 5]);
});

test('of two processes in one conversation, only the focused one is attended', () => {
  const { lanes, summary } = jsonOf([
    ...[session('a', 1), session('a', 2)].flatMap((own) => [
      own(0, 'session_start', { started_at: time(0) }),
      own.to(0, 'working'),
      own(60, 'session_end'),
    ]),
    line(0, 'activity', { to: 'active' }),
    line(0, 'focus', { session_id: 'a', pid: 2 }),
  ]);
  expect(lanes.map(({ focus }) => focus)).toEqual([undefined, [{ start: time(0), end: time(60) }]]);
  expect([summary.attended_active, summary.delegated_active]).toEqual([60 * MINUTE, 60 * MINUTE]);
});

test('child threads neither work nor wait while their session is suspended', () => {
  const own = session('a', 1);
  const child = (minutes: number, thread_id: string, keys: object) =>
    own(minutes, 'agent_state', { thread_id, parent_thread_id: 'a', ...keys });
  const { agent_timeline } = jsonOf([
    own.to(0, 'delegating'),
    child(0, 'x', { to_runtime: 'active', to_lifecycle: 'running' }),
    child(0, 'y', { to_runtime: 'idle', to_lifecycle: 'running', to_attention: 'approval' }),
    own(10, 'suspend', { rule: 'machine_asleep' }),
    own(490, 'resume'),
    ...['x', 'y'].map((id) => child(500, id, { to_runtime: 'idle', to_lifecycle: 'completed' })),
    own(500, 'session_end'),
  ]);
  expect(agent_timeline.summary).toMatchObject({ activity_union: 20 * MINUTE, approval_attention: 20 * MINUTE });
});

test('a pid that is reused days later does not leave its last holder blocked until then', () => {
  const { waiting, summary } = jsonOf([session('a', 1).to(0, 'permission'), session('b', 1).to(3 * 24 * 60, 'idle')]);
  expect([waiting.blocked, summary.suspect_lanes]).toEqual([0, 1]);
});
