import { appendFileSync } from 'node:fs';
import { hostname } from 'node:os';
import { describe, expect } from 'vitest';
import { focusedNow, jump, rowsNow, untilFocused, untilNavigable } from '../support/navigation.ts';
import { PtyHost } from '../support/pty-host.ts';
import { SocketClient } from '../support/socket-client.ts';
import { StandInClaude } from '../support/stand-in-claude.ts';
import { openAgents, staged } from '../support/terminal-conformance.ts';
import { NewZellijStage, SharedProcessStage, WeztermStage } from '../support/terminal-stand-ins.ts';
import { live, NO_BACKSTOP, test } from '../support/test.ts';
import { titledAgent } from '../support/titled-agent.ts';
import { until } from '../support/wait.ts';

const failure = (text) => ({ code: 1, stdout: '', stderr: expect.stringContaining(text) });

async function running(world, stage, ...names) {
  const agents = await openAgents(world, await staged(stage), ...names);
  const daemon = await world.startDaemon(NO_BACKSTOP);
  await untilFocused(world, agents.at(-1));
  await untilNavigable(world, ...agents);
  return { stage, daemon, agents };
}

/** An agent in a terminal process of its own. */
async function openApart(world, stage, name) {
  const { script, started } = titledAgent(world, name);
  const { window } = await stage.openWindow(new PtyHost(world, 'term'), script);
  return Object.assign(await started(), { window });
}

describe('with no desktop', () => {
  live('focus says why, and the other commands have nothing to do', async ({ world }) => {
    expect(await world.ctl('focus')).toEqual(failure('switchboard-ctl: no sessions'));
    const { pid } = await StandInClaude.launch(world);
    const headless = await StandInClaude.launch(world, { command: 'claude -p' });
    await world.row(headless.pid);
    expect(await world.ctl('focus', `${pid}`)).toEqual(failure('navigate unsupported on this stack (Observe-only)'));
    expect(await world.ctl('focus', 'idx:1')).toEqual(failure('headless session (claude -p) has no window to focus'));
    expect(await world.ctl('cycle', 'sideways')).toEqual(failure('unknown direction "sideways"'));
    for (const command of ['cycle', 'attention', 'pick']) await jump(world, command);
    expect(world.state().capabilities).toEqual({ observe: true, navigate: false, wm: 'none', terminal: 'none' });
  });

  test.for(['-wm', '-terminal'])('%s none rules out a desktop that is there', async (flag, { world }) => {
    const [alpha] = await openAgents(world, await staged(new SharedProcessStage(world)), 'alpha');
    await world.startDaemon([flag, 'none']);
    expect((await world.ctl('focus', `${alpha.pid}`)).code).toBe(1);
    expect(world.state().capabilities).toMatchObject({ navigate: false, terminal: 'none' });
  });
});

test('W5, W6: the desktop is found with no variables, through a change of dialect and a restart', async ({ world }) => {
  const { stage, agents } = await running(world, new SharedProcessStage(world), 'alpha', 'beta');
  const { compositor } = stage;
  for (const [index, config] of ['hyprlang', 'lua'].entries()) {
    compositor.config = config;
    await jump(world, 'focus', `idx:${index}`);
    expect(compositor.focused.title).toBe(agents[index].name);
    expect(world.rowOf(agents[index].pid).hyprland.address).toBe(await compositor.focusedAddress());
  }
  await compositor.crash();
  await until(() => world.state().capabilities.wm === 'none');
  expect(world.state().capabilities.navigate).toBe(false);
  await compositor.start();
  await untilFocused(world, await openApart(world, stage, 'gamma'));
  expect(world.state().capabilities).toEqual({ observe: true, navigate: true, wm: 'hyprland', terminal: 'term' });
});

test('W8: pick follows the workspaces, and its selector outlasts a reordering but not the session', async ({
  world,
}) => {
  const { stage, agents } = await running(world, new SharedProcessStage(world), 'alpha', 'beta');
  const [alpha, beta] = agents;
  alpha.record({ status: 'idle', name: 'tab\there\n$(x)' });
  const { started_at } = await world.row(alpha.pid, { status: 'idle' });
  const [fields, other] = (await world.ctl('pick')).stdout.split('\n').map((line) => line.split('\t'));
  const token = `host:${hostname().toLowerCase()}:pid:${alpha.pid}:started:${started_at}`;
  expect(fields).toEqual([token, '  alpha-tab\ufffdhere\ufffd$(x)', 'ws 1', alpha.cwd]);
  expect(other[1]).toBe('* beta');

  await stage.compositor.moveToWorkspace(stage.ptyOf(alpha).window.address, 7);
  await until(() => world.pids()[0] === beta.pid);
  expect((await world.ctl('list')).stdout).toMatch(/pid=\d+ cwd=\S+alpha\n {7}hypr: {4}addr=0x\w+ workspace=7\n$/);
  await jump(world, 'focus', token);
  expect(stage.compositor.focused.title).toBe('alpha');

  const client = await SocketClient.connect(world.socketPath);
  const reused = { cmd: 'focus-session', pid: beta.pid, started_at: '2020-01-01T00:00:00Z' };
  expect(await client.ask(reused)).toEqual({ error: `local session ${beta.pid} is no longer live` });
  expect(await client.ask({ cmd: 'focus', selector: 'idx:0' })).toEqual({ ok: true });
  alpha.kill();
  await world.gone(alpha.pid);
  expect(await world.ctl('focus', token)).toEqual(failure('no session matches'));
  expect(stage.compositor.focused.title).toBe('beta');
});

test("L5: a session whose window closed stays, and is not given its neighbour's", async ({ world }) => {
  const { stage, agents } = await running(world, new SharedProcessStage(world), 'alpha', 'beta');
  const [alpha] = agents;
  await stage.lookAway();
  stage.ptyOf(alpha).window.close();
  await world.row(alpha.pid, { hyprland: undefined });
  expect(await world.ctl('focus', `${alpha.pid}`)).toEqual(
    failure(`session ${alpha.pid} has no window or pane to focus yet`),
  );
  expect(stage.compositor.focused.title).toBe('elsewhere');
});

test('a restart keeps the order and what is unseen', async ({ world }) => {
  const { stage, daemon, agents } = await running(world, new SharedProcessStage(world), 'alpha', 'beta');
  const [alpha, beta] = agents;
  await stage.compositor.moveToWorkspace(stage.ptyOf(alpha).window.address, 7);
  await until(() => world.rowOf(alpha.pid).hyprland?.workspace_id === 7);
  alpha.prompted();
  await world.row(alpha.pid, { status: 'working' });
  alpha.record({ status: 'idle' });
  await world.row(alpha.pid, { unseen: true });
  await daemon.stop();
  await world.startDaemon(NO_BACKSTOP);
  expect(world.pids()).toEqual([beta.pid, alpha.pid]);
  expect(world.rowOf(alpha.pid).unseen).toBe(true);
  await jump(world, 'attention');
  await expect.poll(() => stage.compositor.focused.title, { timeout: 10_000 }).toBe('alpha');
});

describe('windows that share a process', () => {
  test('W1: are told apart with one title, which they keep, while the agent prints', async ({ world }) => {
    const stage = await staged(new SharedProcessStage(world));
    const agents = [];
    for (const name of ['alpha', 'beta']) {
      const { script, started } = titledAgent(world, name, { title: 'same' });
      await stage.launch(script);
      agents.push(await started());
    }
    const pty = stage.ptyOf(agents[0]);
    // Each frame comes in two writes, split inside an escape sequence.
    const frames = setInterval(() => {
      for (const half of ['\r\x1b[3', '2mframe\x1b[0m']) appendFileSync(pty.tty, half);
    }, 80);
    await world.startDaemon(NO_BACKSTOP);
    try {
      for (const agent of agents) {
        await jump(world, 'focus', `${agent.pid}`);
        expect(await stage.compositor.focusedAddress()).toBe(stage.ptyOf(agent).window.address);
      }
      await until(
        () => pty.output.includes('switchboard-') && stage.compositor.windows.every(({ title }) => title === 'same'),
      );
    } finally {
      clearInterval(frames);
    }
    await until(() => pty.cursorLine() === 'frame');
    expect(
      pty.output
        .split('\r\x1b[3')
        .slice(1)
        .filter((rest) => !rest.startsWith('2mframe')),
    ).toEqual([]);
  });

  test('W1: raise nothing if titles are fixed, and cycle moves on', async ({ world }) => {
    const stage = await staged(new SharedProcessStage(world));
    const [alpha, beta] = await openAgents(world, stage, 'alpha', 'beta');
    stage.host.onTitle = () => {};
    const gamma = await openApart(world, stage, 'gamma');
    await stage.lookAway();
    await world.startDaemon(NO_BACKSTOP);
    await untilNavigable(world, alpha, beta, gamma);
    for (const agent of [beta, alpha]) {
      const cause = `term has 2 windows, and none shows the title of ${stage.ptyOf(agent).tty}`;
      expect(await world.ctl('cycle', 'prev')).toEqual(failure(cause));
    }
    expect(stage.compositor.focused.title).toBe('elsewhere');
    await jump(world, 'cycle', 'prev');
    expect(stage.compositor.focused.title).toBe('gamma');
  });
});

test('W2: of tabs that cannot be listed, only the one typed in is focused', async ({ world }) => {
  const stage = await staged(new SharedProcessStage(world));
  const [alpha] = await openAgents(world, stage, 'alpha');
  const { script, started } = titledAgent(world, 'beta');
  await stage.host.run(script);
  const beta = await started();
  await world.startDaemon(NO_BACKSTOP);
  await untilNavigable(world, alpha, beta);
  expect(await focusedNow(world)).toEqual([]);
  for (const agent of [beta, alpha]) {
    stage.host.pressEnter(stage.ptyOf(agent));
    await untilFocused(world, agent);
  }
});

describe('wezterm', () => {
  const listings = (stage) => stage.api.requests.filter(({ args }) => args.includes('list')).length;

  test('F14: one listing serves all its sessions, and list asks it nothing', async ({ world }) => {
    const names = Array.from({ length: 12 }, (_, index) => `agent-${index}x`);
    const { stage, agents } = await running(world, new WeztermStage(world, true), ...names);
    expect(listings(stage)).toBeLessThanOrEqual(4);
    stage.api.isFrozen = true;
    expect((await rowsNow(world))[1].wezterm).toEqual({
      mux_pid: stage.host.pid,
      mux_socket: stage.socket,
      pane_id: 1,
      tab_id: 1,
      window_id: 0,
      window_title: agents[1].name,
    });
  });

  test('several GUIs with the same pane ids stay apart', async ({ world }) => {
    const { stage, agents } = await running(world, new WeztermStage(world, true), 'alpha');
    const other = Object.assign(new WeztermStage(world, true), { compositor: stage.compositor });
    await other.startGui(2);
    const [beta] = await openAgents(world, other, 'beta');
    for (const agent of [agents[0], beta]) {
      await jump(world, 'focus', `${agent.pid}`);
      expect(await stage.frontTitle()).toContain(agent.name);
    }
    other.api.stop();
  });

  test('W1: with no markers, windows of one title keep what was known, and a new one is not guessed', async ({
    world,
  }) => {
    const stage = Object.assign(new WeztermStage(world, false), { windowOfPane: (index) => index });
    const { agents } = await running(world, stage, 'alpha', 'beta');
    for (const { pid } of agents) appendFileSync(stage.ptyOf({ pid }).tty, '\x1b]2;⠋ same\x07');
    const { script, started } = titledAgent(world, 'gamma', { title: '⠙ same' });
    await stage.open(script, 'same');
    const gamma = await started();
    await untilNavigable(world, gamma);
    await jump(world, 'focus', `${agents[0].pid}`);
    expect(await world.ctl('focus', `${gamma.pid}`)).toEqual(failure('install its switchboard.lua module'));
    expect(await stage.compositor.focusedAddress()).toBe(stage.windows[0].address);
  });

  test('with no markers, a window is known by its front tab, though a hidden one set a title last', async ({
    world,
  }) => {
    const stage = await staged(new WeztermStage(world, false));
    const agents = await openAgents(world, stage, 'alpha', 'beta', 'gamma');
    await stage.bringToFront(agents[0]);
    await world.startDaemon(NO_BACKSTOP);
    await untilFocused(world, agents[0]);
  });

  test.for([true, false])('a hidden workspace has no window (markers: %s)', async (hasMarkers, { world }) => {
    const stage = await staged(new WeztermStage(world, hasMarkers));
    Object.assign(stage, { windowOfPane: (index) => index, workspaceOf: String });
    const [alpha] = await openAgents(world, stage, 'alpha');
    const { script, started } = titledAgent(world, 'beta');
    const pty = await stage.host.run(script);
    const beta = await started();
    await until(() => pty.title.includes('beta'));
    await world.startDaemon(NO_BACKSTOP);
    await untilFocused(world, alpha);
    stage.switchWorkspace(beta);
    await untilFocused(world, beta);
    expect(await world.ctl('focus', `${alpha.pid}`)).toEqual(failure('its wezterm workspace is not shown'));
  });

  test('W7: a listing that fails once is retried, and known windows are kept', async ({ world }) => {
    const { stage, daemon, agents } = await running(world, new WeztermStage(world, true), 'alpha', 'beta');
    stage.failures = 1;
    const [gamma] = await openAgents(world, stage, 'gamma');
    await until(() => daemon.log().includes('wezterm: failed to connect'));
    expect(world.rowOf(agents[0].pid).hyprland.address).toBe(stage.windows[0].address);
    await untilFocused(world, gamma);
  });

  test('W7: while it hangs, hooks and other jumps go through, and its own jump names the cause', async ({ world }) => {
    const { stage, agents } = await running(world, new WeztermStage(world, true), 'alpha');
    const other = await openApart(world, stage, 'other');
    const hooked = await StandInClaude.launch(world);
    await stage.lookAway();
    stage.api.isFrozen = true;
    const hung = world.ctl('focus', `${agents[0].pid}`);
    await until(() => stage.api.requests.some(({ args }) => args.includes('activate-pane')));
    const meanwhile = Promise.all([jump(world, 'focus', `${other.pid}`), hooked.hook('UserPromptSubmit')]);
    expect(
      await Promise.race([hung, meanwhile.then(() => world.row(hooked.pid, { status: 'working' }))]),
    ).toHaveProperty('pid');
    expect(await hung).toEqual(failure('wezterm did not answer within 2 s'));
    expect(await stage.frontTitle()).toBe('other');
  });
});

test('W7: a hung compositor fails the jump with the cause, and holds up no hook', async ({ world }) => {
  const { stage, agents } = await running(world, new SharedProcessStage(world), 'alpha', 'beta');
  const hooked = await StandInClaude.launch(world);
  stage.compositor.freeze();
  const hung = world.ctl('focus', `${agents[0].pid}`);
  const working = hooked.hook('UserPromptSubmit').then(() => world.row(hooked.pid, { status: 'working' }));
  expect(await Promise.race([hung, working])).toHaveProperty('pid');
  expect(await hung).toEqual(failure('hyprland did not answer'));
  expect(await focusedNow(world)).toEqual([agents[1].pid]);
});

test('a renamed zellij session is still reached', async ({ world }) => {
  const { stage, agents } = await running(world, new NewZellijStage(world), 'alpha', 'beta');
  stage.rename('-new name');
  await jump(world, 'focus', `${agents[0].pid}`);
  expect(await stage.frontTitle()).toBe('alpha');
});
