/** The faults that a real kernel will not produce on demand, with real processes behind a faulty /proc and pidfd. */
import { once } from 'node:events';
import { beforeEach, expect, vi } from 'vitest';
import { Roster } from '../../src/daemon/roster.ts';
import { Store } from '../../src/daemon/store.ts';
import { AGENTS } from '../../src/seams/agents/registry.ts';
import { watchDeath } from '../../src/seams/process/death.ts';
import { readStat } from '../../src/seams/process/proc.ts';
import { test } from '../support/test.ts';

vi.mock('../../src/seams/process/death.ts');
vi.mock('../../src/seams/process/proc.ts', { spy: true });

let deathNotices = [];

beforeEach(() => {
  deathNotices = [];
  vi.mocked(readStat).mockReset();
  vi.mocked(watchDeath).mockImplementation((_pid, died) => {
    deathNotices.push(died);
    return () => {};
  });
});

async function follow(world) {
  const child = world.spawn('claude', ['-p']);
  await once(child.stderr, 'data');
  const store = new Store();
  const events = [];
  store.onChange((before, after) => {
    if (!before || !after) events.push(after ? 'start' : 'end');
  });
  const roster = new Roster({
    agents: AGENTS,
    flags: {},
    scope: world.env.SWITCHBOARD_SCOPE,
    store,
    restore: (found) => found,
    adopted() {},
  });
  const stat = readStat(child.pid);
  roster.examine(stat);
  roster.route('claude', child.pid, { event: 'UserPromptSubmit', payload: { session_id: 'old' }, at: Date.now() })();
  const kill = () => child.kill('SIGKILL') && once(child, 'exit');
  return { store, events, roster, stat, kill };
}

function breakDeathWatch() {
  vi.mocked(watchDeath).mockImplementation(() => {
    throw Object.assign(new Error('pidfd_open failed'), { code: 'EMFILE' });
  });
}

test('L1: a session whose death watch cannot attach still ends, once', async ({ world }) => {
  breakDeathWatch();
  const { events, roster, kill } = await follow(world);
  roster.recheck(10);
  expect(events).toEqual(['start']);
  await kill();
  roster.recheck(10);
  roster.recheck(10);
  expect(events).toEqual(['start', 'end']);
});

test('L3: a death that both the sweep and the watch see ends the session once', async ({ world }) => {
  const { events, roster, kill } = await follow(world);
  await kill();
  roster.recheck(10);
  deathNotices[0]();
  expect(events).toEqual(['start', 'end']);
});

test('L3: an unreadable process is not a dead one', async ({ world }) => {
  breakDeathWatch();
  const { store, events, roster } = await follow(world);
  vi.mocked(readStat).mockReturnValue(undefined);
  roster.recheck(10);
  expect(events).toEqual(['start']);
  expect(store.rows()[0].decision.status).toBe('working');
});

test('L4: the same agent on a reused pid inherits nothing, and survives the old death notice', async ({ world }) => {
  const { store, events, roster, stat } = await follow(world);
  const reborn = { ...stat, startTicks: `${Number(stat.startTicks) + 1}` };
  vi.mocked(readStat).mockImplementation((pid) => (pid === stat.pid ? reborn : undefined));
  roster.examine(reborn);
  deathNotices[0]();
  expect(events).toEqual(['start', 'end', 'start']);
  expect(store.rows()).toMatchObject([{ pid: stat.pid, decision: { status: 'unknown' } }]);
  expect(store.rows()[0].conversation).toBeUndefined();
});

test('L4: a session ends when its pid turns out to belong to another program', async ({ world }) => {
  breakDeathWatch();
  const { events, roster, stat } = await follow(world);
  vi.mocked(readStat).mockReturnValue({ ...stat, comm: 'sh', startTicks: '1' });
  roster.recheck(10);
  expect(events).toEqual(['start', 'end']);
});
