import { expect } from 'vitest';
import { jump, rowsNow, untilFocused, untilNavigable } from '../support/navigation.ts';
import { openAgents, staged } from '../support/terminal-conformance.ts';
import { HerdrStage } from '../support/terminal-herdr.ts';
import { NO_BACKSTOP, test } from '../support/test.ts';
import { titledAgent } from '../support/titled-agent.ts';
import { sleep, until } from '../support/wait.ts';

async function running(world) {
  const stage = await staged(new HerdrStage(world));
  const [alpha, beta] = await openAgents(world, stage, 'alpha', 'beta');
  await world.startDaemon(NO_BACKSTOP);
  await untilFocused(world, beta);
  await until(() => stage.subscribers.size > 0);
  return { stage, alpha, beta };
}

test("X10: herdr's status is published and explained, but does not hide an open prompt", async ({ world }) => {
  const { stage, alpha } = await running(world);
  for (const [word, status] of Object.entries({
    working: 'working',
    blocked: 'permission',
    done: 'idle',
    unknown: 'unknown',
  })) {
    stage.report(alpha, word);
    const { herdr } = await world.row(alpha.pid, { status });
    expect(herdr).toEqual({ pane_id: 'w1:p1', socket: stage.socket, agent: 'claude', status: word });
  }
  stage.report(alpha, 'idle');
  expect((await world.row(alpha.pid, { status: 'idle' })).claude.status).toBe('idle');
  expect((await world.ctl('explain', '--pid', `${alpha.pid}`)).stdout).toMatch(
    /source=herdr.*reason=terminal_authority/,
  );

  alpha.record({ status: 'waiting' });
  await world.row(alpha.pid, { status: 'permission' });
  stage.report(alpha, 'working');
  await until(() => world.rowOf(alpha.pid).herdr.status === 'working');
  expect(world.rowOf(alpha.pid).status).toBe('permission');
});

test("X11: when the stream drops herdr's status stands for a while, then the agent's, until it is back", async ({
  world,
}) => {
  const { stage, alpha } = await running(world);
  alpha.record({ status: 'idle' });
  await world.row(alpha.pid, { status: 'idle' });
  stage.report(alpha, 'working');
  await world.row(alpha.pid, { status: 'working' });
  stage.refusesSubscribers = true;
  stage.dropSubscribers();
  await sleep(1000);
  expect(world.rowOf(alpha.pid).status).toBe('working');
  await world.row(alpha.pid, { status: 'idle' }, 15_000);
  stage.refusesSubscribers = false;
  await world.row(alpha.pid, { status: 'working' });
});

test('replayed events do not make it subscribe again', async ({ world }) => {
  const { stage } = await running(world);
  await sleep(500);
  expect(stage.api.requests.filter(({ method }) => method === 'events.subscribe')).toHaveLength(1);
});

test("a detached server's pane is selected, and the newest client's window is raised", async ({ world }) => {
  const { stage, alpha, beta } = await running(world);
  stage.outer.close(stage.client);
  stage.client.window.close();
  await until(async () => (await rowsNow(world)).every(({ navigable }) => !navigable));
  await jump(world, 'focus', `${alpha.pid}`);
  expect(stage.front.pid).toBe(alpha.pid);

  await stage.attachClient();
  await untilNavigable(world, alpha);
  await stage.attachClient();
  await stage.lookAway();
  await until(() => world.rowOf(beta.pid).hyprland?.address === stage.client.window.address);
  await jump(world, 'focus', `${beta.pid}`);
  expect(await stage.compositor.focusedAddress()).toBe(stage.client.window.address);
});

test('an agent that only herdr knows is a session, which attention reaches', async ({ world }) => {
  const stage = await staged(new HerdrStage(world));
  world.installStandIn('.local/bin/oddity');
  const { script, started } = titledAgent(world, 'odd', { program: 'oddity' });
  await stage.open(script, 'odd');
  const odd = await started();
  await stage.lookAway();
  const daemon = await world.startDaemon(NO_BACKSTOP);
  await until(() => stage.subscribers.size > 0);
  expect(world.pids()).toEqual([]);
  stage.report(odd, 'blocked', 'maki');
  expect(await world.row(odd.pid, { agent: 'maki', status: 'permission', cwd: odd.cwd })).not.toHaveProperty('maki');
  await jump(world, 'attention');
  expect(await stage.frontTitle()).toBe('odd');

  await daemon.stop();
  await world.startDaemon(NO_BACKSTOP);
  await world.row(odd.pid, { status: 'permission' });
  odd.kill();
  await world.gone(odd.pid);
});
