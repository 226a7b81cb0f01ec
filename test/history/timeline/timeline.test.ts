import { afterEach, describe, expect, test, vi } from 'vitest';
import { dayWindow, rangeWindow } from '../../../src/history/timeline/window.ts';
import { at, jsonOf, line, MINUTE, session, TWO_LANES, time } from './rig.ts';

const [a, b] = [session('a', 1, { project: 'api' }), session('b', 2, { project: 'web' })];
const NEXT_DAY = { window: dayWindow('2026-06-11') };
const MIDNIGHT = 15 * 60;

const shape = ({ intervals }) =>
  intervals.map(({ status, start, end }) => [status, (Date.parse(end) - Date.parse(start)) / 60_000]);
const worked = (lines, query) => jsonOf(lines, query).summary.attention_per_session / MINUTE;

afterEach(() => vi.unstubAllEnvs());

describe('attention', () => {
  test('is 90, 120 and 140 minutes for two lanes and two parallel subagents', () => {
    const { summary, totals, lanes, window } = jsonOf(TWO_LANES);
    expect(window).toBe('2026-06-10');
    expect(summary).toEqual({
      from: time(0),
      to: time(90),
      sessions: 2,
      by_status: { working: 140 * MINUTE, dormant: 20 * MINUTE },
      attention_union: 90 * MINUTE,
      attention_per_session: 120 * MINUTE,
      attention_fanout: 140 * MINUTE,
      prompt_active: 0,
      attended_active: 0,
      delegated_active: 120 * MINUTE,
      delegation_effectiveness: 1,
      suspect_lanes: 0,
      suspect_duration: 0,
    });
    expect(totals).toEqual({
      cost_usd: null,
      tok_in: 0,
      tok_out: 0,
      tok_cache_read: 0,
      tok_cache_create: 0,
      subagents: 2,
    });
    expect(shape(lanes[0])).toEqual([
      ['working', 10],
      ['dormant', 20],
      ['working', 30],
    ]);
  });

  test('is attended only while the lane is focused and the person is active', () => {
    const presence = [
      line(0, 'activity', { to: 'active' }),
      line(20, 'focus', { session_id: 'a' }),
      line(70, 'focus', { session_id: 'b' }),
      line(80, 'activity', { to: 'idle' }),
      line(85, 'focus'),
    ];
    expect(jsonOf([...TWO_LANES, ...presence]).summary).toMatchObject({
      attended_active: 50 * MINUTE,
      delegated_active: 70 * MINUTE,
      prompt_active: 50 * MINUTE,
      delegation_effectiveness: 70 / 120,
    });
  });

  test('L12: presence lapses two hours after the last report', () => {
    const lines = [a.to(0, 'working'), a(0, 'focus'), line(0, 'activity', { to: 'active' }), a(600, 'session_end')];
    const { summary, activity } = jsonOf(lines);
    expect(summary.attended_active).toBe(120 * MINUTE);
    expect(activity).toEqual([{ state: 'active', start: time(0), end: time(120) }]);
  });

  test('stops for a suspended session, and for its subagents', () => {
    const spawn = [a(0, 'subagent_spawn', { agent_id: 'x' }), a(60, 'subagent_stop', { agent_id: 'x' })];
    const { summary } = jsonOf([
      a.to(0, 'delegating'),
      ...spawn,
      a(10, 'suspend'),
      a(50, 'resume'),
      a(60, 'session_end'),
    ]);
    expect(summary).toMatchObject({ attention_fanout: 20 * MINUTE, by_status: { suspended: 40 * MINUTE } });
  });

  test('pairs old lines on tool_use_id, and takes a repeated spawn once', () => {
    const spawns = [5, 6].map((minutes) => a(minutes, 'subagent_spawn', { tool_use_id: 't' }));
    const { lanes, totals } = jsonOf([
      ...spawns,
      a(9, 'subagent_stop', { agent_id: 'x', tool_use_id: 't' }),
      a(20, 'session_end'),
    ]);
    expect(lanes[0].subagents).toEqual([{ tool_use_id: 't', start: time(5), end: time(9) }]);
    expect(totals.subagents).toBe(1);
  });
});

test('waiting is summed by project, the most blocked first, without idle time that led to nothing', () => {
  const lines = [
    ...[
      [0, 'idle'],
      [5, 'working'],
      [10, 'permission'],
      [12, 'working'],
      [20, 'idle'],
      [35, 'working'],
      [40, 'idle'],
    ].map((edge) => a.to(...edge)),
    ...[
      [0, 'permission'],
      [7, 'working'],
      [10, 'permission'],
      [13, 'working'],
    ].map((edge) => b.to(...edge)),
    a(200, 'session_end'),
    b(20, 'session_end'),
  ];
  expect(jsonOf(lines).waiting).toEqual({
    blocked: 12 * MINUTE,
    idle: 15 * MINUTE,
    projects: [
      { project: 'web', blocked: 10 * MINUTE, prompts: 2, longest: 7 * MINUTE, idle: 0 },
      { project: 'api', blocked: 2 * MINUTE, prompts: 1, longest: 2 * MINUTE, idle: 15 * MINUTE },
    ],
  });
});

describe('lanes', () => {
  const extents = (lines) =>
    jsonOf(lines).lanes.map(({ session_id, pid, start, end }) => [session_id, pid, start, end]);

  test('L10: a start with no id joins the first id, and a new id ends the lane', () => {
    const cleared = session('c', 1);
    const trailing = a(21, 'usage_sample', { tok_in: 7 });
    const lines = [
      session(undefined, 1)(0, 'session_start'),
      a.to(5, 'working'),
      cleared.to(20, 'idle'),
      trailing,
      cleared(30, 'session_end'),
    ];
    expect(extents(lines)).toEqual([
      ['a', 1, time(0), time(20)],
      ['c', 1, time(20), time(30)],
    ]);
    expect(jsonOf(lines).lanes.map(({ tok_in }) => tok_in)).toEqual([7, undefined]);
  });

  test('go on through a second start, and begin again after an end', () => {
    const resumed = session('a', 9);
    const lines = [
      a.to(0, 'working'),
      session(undefined, 1)(5, 'session_start'),
      a(10, 'session_end'),
      resumed.to(20, 'idle'),
      resumed(30, 'session_end'),
    ];
    expect(extents(lines)).toEqual([
      ['a', 1, time(0), time(10)],
      ['a', 9, time(20), time(30)],
    ]);
  });

  test('are separate for two processes in one conversation', () => {
    const twin = session('a', 2);
    const lines = [
      a.to(0, 'working'),
      twin(5, 'session_start', { started_at: time(5) }),
      twin.to(5, 'idle'),
      twin(8, 'session_end'),
      a(30, 'session_end'),
    ];
    expect(worked(lines)).toBe(30);
  });

  test('carry names in from any earlier day, and prefer a slug to a title', () => {
    const lines = [
      a(-40 * 24 * 60, 'session_label', { label: 'fix-auth' }),
      a.to(0, 'idle'),
      a(5, 'session_label', { label: 'Fix the login' }),
      a(9, 'session_end'),
    ];
    expect(jsonOf(lines).lanes).toMatchObject([
      {
        name: 'fix-auth',
        labels: [{ label: 'fix-auth' }, { label: 'Fix the login' }],
        names: [{ start: time(0), end: time(5) }],
      },
    ]);
  });

  test('read the Go Switchboard: nanoseconds, offsets, and types that are gone or not yet known', () => {
    vi.stubEnv('TZ', 'America/Los_Angeles');
    const keys = { session_id: 'go', pid: 7, agent: 'claude', project: 'sb' };
    const { lanes } = jsonOf([
      { ts: '2026-06-10T09:00:00.123456789-07:00', type: 'session_start', pid: 7, agent: 'claude' },
      { ts: '2026-06-10T09:01:00.123456789-07:00', type: 'transition', to: 'working', ...keys },
      { ts: '2026-06-10T16:02:00Z', type: 'memory_sample', mem_tree_bytes: 1, session_id: 'other', pid: 7 },
      { ts: '2026-06-10T16:03:00Z', type: 'later_idea', session_id: 'another', pid: 8 },
      { ts: '2026-06-10T16:04:00Z', type: 'session_identity', billing_route: 'api', ...keys },
      { ts: '2026-06-10T16:31:00.123Z', type: 'session_end', ...keys },
    ]);
    expect(lanes.map(shape)).toEqual([
      [
        ['', 1],
        ['working', 30],
      ],
    ]);
    expect(lanes[0]).toMatchObject({ ...keys, billing_route: 'api', start: '2026-06-10T16:00:00.123Z' });
  });
});

describe('days', () => {
  test('share a turn that runs over midnight', () => {
    const lines = [a.to(MIDNIGHT - 20, 'working'), a.to(MIDNIGHT + 30, 'idle')];
    expect([
      worked(lines),
      worked(lines, NEXT_DAY),
      worked(lines, { window: rangeWindow(undefined, '9999-12-31') }),
    ]).toEqual([20, 30, 50]);
    expect(jsonOf(lines).summary.suspect_lanes).toBe(0);
  });

  test.for([
    ['America/New_York', '2026-03-08', 23],
    ['America/New_York', '2026-11-01', 25],
    ['America/Santiago', '2026-09-06', 23],
    ['America/Havana', '2026-11-01', 25],
    ['Australia/Lord_Howe', '2026-10-04', 23.5],
  ])('in %s, %s has %d hours', ([zone, day, hours]) => {
    vi.stubEnv('TZ', zone);
    const on = (days) => new Date(Date.parse(day) + days * 86_400_000).toISOString();
    const lines = [
      { ...a.to(0, 'working'), ts: on(-2) },
      { ...a(0, 'session_end'), ts: on(3) },
    ];
    expect(worked(lines, { window: dayWindow(day), now: Date.parse(on(9)) })).toBe(hours * 60);
  });
});

describe('after a crash', () => {
  const ghost = [a.to(0, 'working'), a(30, 'usage_sample', { tok_out: 5 })];

  test('a lane with no end is drawn whole, and counted to its last line', () => {
    const { lanes, summary, totals } = jsonOf(ghost);
    expect(lanes).toMatchObject([{ end: time(MIDNIGHT), suspect: true, suspect_since: time(30) }]);
    expect(summary).toMatchObject({
      attention_union: 30 * MINUTE,
      suspect_lanes: 1,
      suspect_duration: (MIDNIGHT - 30) * MINUTE,
    });
    expect(totals.tok_out).toBe(5);
    expect(jsonOf(ghost, NEXT_DAY).lanes).toEqual([]);
  });

  test('it is trusted within the cap, with no cap, or while the daemon vouches for it', () => {
    expect(worked(ghost, { now: at(269) })).toBe(269);
    expect(worked(ghost, { now: at(270) })).toBe(30);
    expect(worked(ghost, { suspectCapMs: 0 })).toBe(MIDNIGHT);
    expect(worked([...ghost, line(395, 'sessions_alive', { pids: [1] })], { now: at(400) })).toBe(400);
  });

  test('a pid that is reused the next day does not make it work all night', () => {
    expect(worked([...ghost, session('new', 1).to(24 * 60, 'idle')])).toBe(30);
  });

  test('a subagent with no stop counts only if it is under two hours', () => {
    const fanout = (end) =>
      jsonOf([a(0, 'subagent_spawn', { agent_id: 'x' }), a(end, 'session_end')]).summary.attention_fanout;
    expect([fanout(119), fanout(120)]).toEqual([119 * MINUTE, 0]);
  });
});

describe('tokens', () => {
  const sample = (minutes, id, usage_revision, output_tokens) =>
    a(minutes, 'usage_sample', {
      model: 'claude-opus-4-8',
      usage_event_id: id,
      usage_revision,
      usage: { output_tokens },
      tok_out: 1,
    });

  test('add up in the old form, and replace one another by id in the new', () => {
    const old = a(1, 'usage_sample', { model: 'claude-opus-4-8', tok_in: 1_000_000 });
    const { totals, lanes } = jsonOf([old, old, sample(2, 'm', 2, 400_000), sample(3, 'm', 1, 9), a(9, 'session_end')]);
    for (const bill of [totals, lanes[0]])
      expect(bill).toMatchObject({ tok_in: 2_000_000, tok_out: 400_000, cost_usd: 20 });
  });

  test('count on one day only, when a request is revised after midnight', () => {
    const lines = [sample(MIDNIGHT - 1, 'm', 1, 9), sample(MIDNIGHT + 1, 'm', 2, 159)];
    expect([jsonOf(lines).totals.tok_out, jsonOf(lines, NEXT_DAY).totals.tok_out]).toEqual([0, 159]);
  });

  test("have a null cost for an unknown model, and never take in a vendor's total", () => {
    const vendor = [1, 2].map((credits) =>
      a(credits, 'vendor_usage_snapshot', { thread_id: 't', vendor_usage: { credits } }),
    );
    const gap = a(3, 'usage_cutover', { usage_coverage: 'partial' });
    expect(jsonOf([a(0, 'usage_sample', { model: 'mystery', tok_in: 5 }), ...vendor, gap]).totals).toMatchObject({
      cost_usd: null,
      cost: { status: 'unknown' },
      tok_in: 5,
      usage_coverage: 'partial',
      vendor_usage: { snapshots: [{ credits: 2 }] },
    });
  });

  test('of the plan window are the last five hours, whichever day is shown', () => {
    const query = { window: dayWindow('2026-01-01'), now: at(310), withPlanWindow: true };
    expect(jsonOf([sample(5, 'm', 1, 3), sample(15, 'n', 1, 4)], query).plan_window).toMatchObject({
      hours: 5,
      from: time(10),
      to: time(310),
      tok_out: 4,
    });
  });
});

test('agent_timeline has the work and waits of child threads, and not of the root', () => {
  const state = (minutes, thread_id, parent_thread_id, to_runtime, to_attention, to_lifecycle) =>
    a(minutes, 'agent_state', { thread_id, parent_thread_id, to_runtime, to_attention, to_lifecycle });
  const { roots, summary } = jsonOf([
    state(0, 'a', undefined, 'active', 'none', 'running'),
    state(0, 'kid', 'a', 'active', 'none', 'running'),
    state(5, 'grandkid', 'kid', 'active', 'none', 'running'),
    state(10, 'grandkid', 'kid', 'idle', 'approval', 'running'),
    state(14, 'grandkid', 'kid', 'idle', 'none', 'completed'),
    state(20, 'kid', 'a', 'idle', 'none', 'completed'),
    a(30, 'session_end'),
  ]).agent_timeline;
  expect(roots[0].nodes).toMatchObject([
    { thread_id: 'kid', depth: 1, lifecycle: 'completed' },
    { thread_id: 'grandkid', depth: 2, attention: [{ reason: 'approval', start: time(10), end: time(14) }] },
  ]);
  expect(summary).toMatchObject({
    agent_activity: 25 * MINUTE,
    activity_union: 20 * MINUTE,
    approval_attention: 4 * MINUTE,
    user_input_attention: 0,
  });
});
