import { mkdirSync, rmSync } from 'node:fs';
import fc from 'fast-check';
import { afterEach, beforeEach, expect, vi } from 'vitest';
import { finished, running } from '../../../src/core/children.ts';
import { newSession } from '../../../src/core/session.ts';
import { Recording } from '../../../src/daemon/history/recording.ts';
import { Store } from '../../../src/daemon/store.ts';
import { dayPath, listDays } from '../../../src/history/log/days.ts';
import { at, DAY, jsonOf, MINUTE, time } from '../../history/timeline/rig.ts';
import { test } from '../../support/test.ts';
import { FOLDER, logged } from './rig.ts';

// Every process has been alive since before the log began.
vi.mock('../../../src/seams/process/proc.ts', async (original) => ({
  ...(await original()),
  readStat: vi.fn(() => ({})),
  startTimeOf: () => 0,
}));
const { readStat } = await import('../../../src/seams/process/proc.ts');

const SETTINGS = { enabled: true, detail: 'full', retainDays: 2, maxBytes: 0 };

beforeEach(() => void vi.useFakeTimers({ now: at(0) }));
afterEach(() => {
  vi.useRealTimers();
  vi.unstubAllEnvs();
});

/** One session in a store, with a recording that can be stopped and started again. */
function stage(world) {
  vi.stubEnv('XDG_CONFIG_HOME', world.home);
  const store = new Store();
  const start = () => new Recording(store, SETTINGS, `${world.home}/${FOLDER}`);
  const rig = {
    store,
    recording: start(),
    apply: (...evidence) => store.apply(1, evidence),
    report: (activity) => rig.apply({ type: 'reported', report: { activity, source: 'test', at: Date.now() } }),
    child: (id, state, more) => rig.apply({ type: 'child_seen', child: { id, ...more }, state }),
    pass: (minutes = 0) => vi.advanceTimersByTime(minutes * 60_000 || 5),
    crash() {
      rig.recording = undefined;
      vi.clearAllTimers();
    },
    restart() {
      rig.recording = start();
      rig.pass();
    },
    summary: () => jsonOf(logged(world), { now: Date.now() }).summary,
  };
  store.onChange((before, after) => rig.recording?.changed(before, after));
  store.add(
    newSession({
      pid: 1,
      birth: 'b',
      startedAt: at(0),
      agent: 'claude',
      cwd: '/src/My App',
      listed: true,
      suspended: false,
    }),
  );
  rig.apply({ type: 'conversation_seen', conversation: { id: 'a' } });
  return rig;
}

test('a status that passes within one turn of the event loop is not logged', ({ world }) => {
  const rig = stage(world);
  for (const activity of ['working', 'approval', 'idle']) rig.report(activity);
  rig.pass(1);
  rig.report('working');
  rig.pass();
  expect(logged(world)).toEqual([
    {
      ts: time(0),
      type: 'session_start',
      session_id: 'a',
      pid: 1,
      agent: 'claude',
      project: 'my-app',
      cwd: '/src/My App',
      started_at: time(0),
    },
    expect.objectContaining({ type: 'transition', to: 'idle', rule: 'graph_authority' }),
    expect.objectContaining({ ts: time(1), from: 'idle', to: 'working', dur_prev_ms: 60_000 }),
  ]);
});

test('midnight starts a new file and applies the limits, with no event to prompt it', ({ world }) => {
  world.write(`${FOLDER}/2026-06-08.jsonl`, '');
  const rig = stage(world);
  const days = () => listDays(`${world.home}/${FOLDER}`).map(({ day }) => day);
  rig.report('idle');
  rig.pass(1);
  const lines = logged(world).length;
  expect(days()).toEqual(['2026-06-08', DAY]);
  rig.pass(15 * 60);
  expect([days(), logged(world).length]).toEqual([[DAY], lines]);
  rig.report('working');
  rig.pass();
  expect(days()).toEqual([DAY, '2026-06-11']);
});

test('nothing works while the machine sleeps', ({ world }) => {
  const rig = stage(world);
  rig.report('working');
  rig.pass(10);
  vi.setSystemTime(at(190));
  rig.pass(10.5);
  expect(rig.summary().attention_union).toBe(20 * MINUTE);
});

test('L2: a session lost in a crash ends when it was last known to be alive', ({ world }) => {
  const rig = stage(world);
  rig.report('working');
  rig.pass(32);
  rig.crash();
  rig.store.remove(1);
  vi.setSystemTime(at(600));
  readStat.mockReturnValueOnce(undefined);
  rig.restart();
  expect(logged(world, 'session_end')).toMatchObject([{ ts: time(30), session_id: 'a' }]);
});

test.for([
  ['held', () => {}, 100],
  ['changed', (rig) => rig.report('idle'), 10],
])('over a long stop of the daemon, a status that %s counts accordingly', ([, meanwhile, minutes], { world }) => {
  const rig = stage(world);
  rig.report('working');
  rig.pass(10);
  rig.recording.close();
  rig.crash();
  vi.setSystemTime(at(100));
  meanwhile(rig);
  rig.restart();
  expect(Math.round(rig.summary().attention_union / MINUTE)).toBe(minutes);
});

test('L11: old subagents are not logged, and one that came and went unseen is', ({ world }) => {
  const rig = stage(world);
  rig.child('old', finished('completed', at(-50)), { startedAt: at(-60) });
  rig.pass(10);
  rig.child('quick', finished('completed', at(9)), { startedAt: at(8), role: 'Explore' });
  rig.pass();
  expect(logged(world).filter(({ agent_id }) => agent_id)).toMatchObject([
    { type: 'subagent_spawn', agent_id: 'quick', agent_type: 'Explore', ts: time(8) },
    { type: 'subagent_stop', agent_id: 'quick', ts: time(9) },
  ]);
  expect(logged(world, 'agent_state')).toMatchObject([
    {
      thread_id: 'quick',
      parent_thread_id: 'a',
      from_runtime: 'unknown',
      from_attention: 'none',
      from_lifecycle: 'unknown',
      to_lifecycle: 'completed',
    },
  ]);
});

test('lines wait while the log cannot be written, and past its limit the sessions are stated afresh', ({ world }) => {
  const rig = stage(world);
  const blocker = dayPath(world.folder(FOLDER), DAY);
  mkdirSync(blocker);
  rig.pass(1);
  for (let count = 0; count < 40_000; count++) rig.recording.activity('active');
  rig.report('working');
  rig.pass(1);
  rmSync(blocker, { recursive: true });
  rig.pass(1);
  expect(logged(world, 'activity').length).toBeLessThan(40_000);
  expect(logged(world).filter(({ pid }) => pid)).toMatchObject([
    { type: 'session_start', ts: time(0) },
    { to: 'working', ts: time(1) },
  ]);
});

test('after a purge, the sessions that are still running are stated afresh', ({ world }) => {
  const rig = stage(world);
  rig.apply({ type: 'named', name: 'fix-auth' });
  rig.report('working');
  rig.pass(11.25);
  rmSync(dayPath(world.folder(FOLDER), DAY));
  rig.pass(20.25);
  const { lanes } = jsonOf(logged(world), { now: Date.now() });
  expect(lanes.map(({ name, active }) => [name, Math.round(active / MINUTE)])).toEqual([['fix-auth', 20]]);
});

test('whatever happened, a restart adds no line, and every spawn and workflow is closed by the end', ({ world }) => {
  const step = fc.oneof(
    fc.constantFrom('working', 'idle', 'approval').map((activity) => (rig) => rig.report(activity)),
    fc.constantFrom('x', 'y').map((id) => (rig) => rig.child(id, running(Date.now()))),
    fc.constantFrom('x', 'y').map((id) => (rig) => rig.child(id, finished('completed', Date.now()))),
    fc
      .constantFrom(
        { type: 'conversation_seen', conversation: { id: 'a' } },
        { type: 'conversation_seen', conversation: { id: 'b' } },
        { type: 'named', name: 'fix-auth' },
        { type: 'report_withdrawn' },
        { type: 'process_changed', facts: { suspended: true } },
        { type: 'process_changed', facts: { suspended: false } },
        { type: 'placed', placement: { focused: true } },
        { type: 'workflow_started', workflow: { id: 'w', startedAt: at(0) } },
      )
      .map((evidence) => (rig) => rig.apply(evidence)),
  );
  fc.assert(
    fc.property(fc.array(step, { size: 'medium', maxLength: 20 }), (steps) => {
      rmSync(world.folder(FOLDER), { recursive: true });
      const rig = stage(world);
      for (const act of [() => {}, ...steps]) {
        act(rig);
        rig.pass(0.1);
      }
      const before = logged(world);
      rig.crash();
      rig.restart();
      expect(logged(world)).toEqual(before);
      rig.recording.turnOff();
      const count = (type) => logged(world, type).length;
      expect([count('subagent_stop'), count('workflow_stop'), count('session_end')]).toEqual([
        count('subagent_spawn'),
        count('workflow_start'),
        1,
      ]);
    }),
    { numRuns: 80 },
  );
});
