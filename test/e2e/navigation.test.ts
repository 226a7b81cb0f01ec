import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect } from 'vitest';
import { focusedNow, jump, rowsNow, untilFocused, untilNavigable } from '../support/navigation.ts';
import { EmulatedScreen } from '../support/screen.ts';
import { subprocessFootprint } from '../support/subprocesses.ts';
import { openAgents, staged, untilInFront } from '../support/terminal-conformance.ts';
import { NO_BACKSTOP, test } from '../support/test.ts';
import { titledAgent } from '../support/titled-agent.ts';
import { ROOT } from '../support/tools.ts';
import { sleep, until } from '../support/wait.ts';
import { FootServerStage, PlainStage, TmuxStage } from './support/terminal-stages.ts';

/** The manual's own snippet, so that it cannot rot. */
function snippet(start) {
  const manual = readFileSync(join(ROOT, 'docs/navigation.md'), 'utf8');
  return manual.split('\n').filter((line) => line.startsWith(start));
}

async function server(world, program, names, socket = 'tmux.sock') {
  const config = world.write('tmux.conf', `${snippet('bind-key').join('\n')}\nset -s escape-time 0\n`);
  const command = [program, '-f', config, '-S', world.path(socket)];
  const tmux = async (...args) => (await world.run(program, [...command.slice(1), ...args])).stdout.trim();
  const agents = [];
  for (const name of names) {
    const { script, started } = titledAgent(world, name);
    await tmux('new-session', '-d', '-s', name, script);
    agents.push(await started());
  }
  async function attach(session) {
    const terminal = world.terminal();
    const screen = new EmulatedScreen(terminal);
    terminal.type(`${command.join(' ')} attach -t ${session}\n`);
    const shows = ({ pid }) => screen.shows(new RegExp(`<pid ${pid}>`));
    await shows(agents[names.indexOf(session)]);
    return { terminal, screen, shows };
  }
  return { tmux, agents, attach };
}

describe.for([
  ['tmux', 'tmux'],
  ['the newest tmux', process.env.TMUX_NEWEST ?? 'tmux'],
])('%s with no window manager', ([, program]) => {
  test('its key bindings move the client that pressed them, and focused follows its own keys', async ({ world }) => {
    const { agents, attach } = await server(world, program, ['alpha', 'beta', 'gamma']);
    const [alpha, beta, gamma] = agents;
    await world.startDaemon(NO_BACKSTOP);
    const other = await attach('gamma');
    const mine = await attach('alpha');
    await until(async () => {
      mine.terminal.type('\x15');
      return (await focusedNow(world)).join() === `${alpha.pid}`;
    });
    await world.row(alpha.pid, { focused: true });
    expect(world.state().capabilities).toEqual({ observe: true, navigate: true, wm: 'none', terminal: 'tmux' });
    gamma.record({ status: 'waiting' });
    await world.row(gamma.pid, { status: 'permission' });
    for (const [keys, agent] of [
      ['\x02a', gamma],
      ['\x02P', beta],
      ['\x02(', alpha],
    ]) {
      mine.terminal.type(keys);
      await mine.shows(agent);
      await untilFocused(world, agent);
    }
    await other.shows(gamma);
  });

  test('F14: fifty sessions start no subprocess, and the server is left as it was', async ({ world }) => {
    const names = Array.from({ length: 54 }, (_, index) => `s${index}`);
    const { tmux, agents, attach } = await server(world, program, names);
    const { terminal, shows } = await attach('s0');
    const fired = world.path('hook-fired');
    for (const hook of ['client-attached', 'client-detached', 'session-created']) {
      await tmux('set-hook', '-g', hook, `run-shell 'touch ${fired}'`);
    }
    const describeServer = () =>
      tmux(
        'list-windows',
        '-a',
        '-F',
        '#{session_attached} #{window_width}x#{window_height}',
        ';',
        'list-clients',
        ';',
        'show',
        '-g',
      );
    const before = await describeServer();
    const daemon = await world.startDaemon();
    await untilNavigable(world, ...agents);
    expect(await describeServer()).toBe(before);
    await jump(world, 'focus', `${agents[53].pid}`);
    await shows(agents[53]);
    expect(await focusedNow(world)).toEqual([agents[53].pid]);
    terminal.type('true\n');
    await sleep(1500);
    expect([subprocessFootprint(daemon.pid), existsSync(fired)]).toEqual([0, false]);
  });

  test('focused follows a script, while other ptys and other servers bring on no listing', async ({ world }) => {
    const { tmux, agents, attach } = await server(world, program, ['alpha', 'beta']);
    await attach('alpha');
    await world.startDaemon(NO_BACKSTOP);
    await untilFocused(world, agents[0]);
    const listings = async () => (await tmux('show-messages')).match(/list-panes/g).length;
    await until(async () => {
      const before = await listings();
      await world.run(program, ['-S', world.path('other.sock'), 'new-session', '-d', 'sleep 600']);
      for (let made = 0; made < 3; made++) await world.terminal().run('sleep 0.1');
      return (await listings()) === before;
    });
    await until(async () => {
      await tmux('switch-client', '-t', 'beta');
      return (await focusedNow(world))[0] === agents[1].pid;
    });
  });

  test('of two servers, only the one last typed in has the focus', async ({ world }) => {
    const places = [];
    for (const name of ['alpha', 'beta']) {
      const { agents, attach } = await server(world, program, [name], `${name}.sock`);
      places.push({ agent: agents[0], ...(await attach(name)) });
    }
    await world.startDaemon(NO_BACKSTOP);
    await untilNavigable(world, ...places.map(({ agent }) => agent));
    for (const { agent, terminal } of [...places, ...places]) {
      await until(async () => {
        terminal.type('\x15');
        return (await focusedNow(world)).join() === `${agent.pid}`;
      });
    }
    expect(await focusedNow(world)).toEqual([places[1].agent.pid]);
  });

  test('focused follows a pane that closes with no key pressed', async ({ world }) => {
    const { tmux, agents, attach } = await server(world, program, ['alpha']);
    await attach('alpha');
    const pid = await tmux('split-window', '-PF', '#{pane_pid}', 'exec sleep 600');
    await world.startDaemon(NO_BACKSTOP);
    await untilNavigable(world, ...agents);
    expect(await focusedNow(world)).toEqual([]);
    process.kill(Number(pid));
    await untilFocused(world, ...agents);
  });

  test('a suspended client shows nothing until it is resumed', async ({ world }) => {
    const { agents, attach } = await server(world, program, ['alpha']);
    const { terminal, screen } = await attach('alpha');
    await world.startDaemon(NO_BACKSTOP);
    await untilFocused(world, ...agents);
    terminal.type('\x02\x1a');
    await screen.shows(/Stopped/);
    await untilFocused(world);
    expect((await world.ctl('pick')).stdout).toBe('');
    terminal.type('fg\n');
    await untilFocused(world, ...agents);
  });

  test("a jump within a session leaves the session's environment alone", async ({ world }) => {
    const { tmux, agents, attach } = await server(world, program, ['alpha']);
    await attach('alpha');
    await tmux('new-window', ';', 'set-environment', '-t', 'alpha', 'SSH_AUTH_SOCK', '/mine');
    await world.startDaemon(NO_BACKSTOP);
    await untilNavigable(world, ...agents);
    await jump(world, 'focus', `${agents[0].pid}`);
    expect(await focusedNow(world)).toEqual([agents[0].pid]);
    expect(await tmux('show-environment', '-t', 'alpha', 'SSH_AUTH_SOCK')).toBe('SSH_AUTH_SOCK=/mine');
  });

  test('a jump passes through tmux inside tmux, and unzooms', async ({ world }) => {
    const { tmux, agents, attach } = await server(world, program, ['outer']);
    const { script, started } = titledAgent(world, 'inner');
    await tmux('split-window', `env -u TMUX ${program} -L inner new-session ${script} \\; new-window`);
    const inner = await started();
    await tmux('select-pane', '-t', '%0', ';', 'resize-pane', '-Z');
    const { shows } = await attach('outer');
    await world.startDaemon(NO_BACKSTOP);
    await untilFocused(world, agents[0]);
    await untilNavigable(world, inner);
    await jump(world, 'cycle');
    await shows(inner);
    expect(await focusedNow(world)).toEqual([inner.pid]);
  });
});

test('W7: a stopped tmux server fails its own jump with the cause, and no other', async ({ world }) => {
  const stage = await staged(new TmuxStage(world, 'sway'));
  const [alpha] = await openAgents(world, stage, 'alpha');
  const { script, started } = titledAgent(world, 'apart');
  stage.openPlain(script);
  const apart = await started();
  await world.startDaemon(NO_BACKSTOP);
  await untilNavigable(world, alpha, apart);
  await stage.lookAway();
  process.kill(Number(await stage.tmux('display', '-p', '#{pid}')), 'SIGSTOP');
  await jump(world, 'focus', `${apart.pid}`);
  const hung = world.ctl('focus', `${alpha.pid}`);
  expect(await Promise.race([hung, jump(world, 'focus', `${apart.pid}`)])).toBeUndefined();
  expect(await hung).toMatchObject({ code: 1, stderr: 'switchboard-ctl: tmux did not answer within 2 s\n' });
  expect(await stage.frontTitle()).toBe('apart');
  expect(world.rowOf(alpha.pid).hyprland).toBeDefined();
});

test.for(['sway', 'i3', 'openbox'])(
  'a jump on %s crosses workspaces, which order the list',
  async (kind, { world }) => {
    const stage = await staged(new PlainStage(world, kind));
    const [alpha, beta] = await openAgents(world, stage, 'alpha', 'beta');
    await world.startDaemon(NO_BACKSTOP);
    await stage.desktop.moveToWorkspace((await stage.desktop.window('alpha')).id, 3);
    await until(async () => (await rowsNow(world)).at(-1).hyprland?.workspace_id === 3);
    expect(world.pids()).toEqual([beta.pid, alpha.pid]);
    await jump(world, 'cycle');
    expect(await stage.frontTitle()).toBe('alpha');
  },
);

test('a terminal started from another one is not taken for a wrapper', async ({ world }) => {
  const stage = await staged(new PlainStage(world, 'sway'));
  const { script, started } = titledAgent(world, 'inner');
  stage.openPlain('sh', '-c', `foot ${script}; true`);
  const inner = await started();
  await world.startDaemon(NO_BACKSTOP);
  await stage.lookAway();
  await untilNavigable(world, inner);
  await jump(world, 'focus', `${inner.pid}`);
  expect(await stage.frontTitle()).toBe('inner');
});

test('W1: windows of one foot server with the same title are told apart, and keep it', async ({ world }) => {
  const stage = await staged(new FootServerStage(world, 'sway'));
  const windowOf = new Map();
  for (const name of ['alpha', 'beta', 'gamma']) {
    const { script, started } = titledAgent(world, name, { title: 'same' });
    await stage.open(script, 'same');
    await until(async () => (await stage.desktop.windows()).length > windowOf.size);
    windowOf.set(await started(), (await stage.desktop.focused()).id);
  }
  await world.startDaemon(NO_BACKSTOP);
  for (const [{ pid }, id] of windowOf) {
    await jump(world, 'focus', `${pid}`);
    expect((await stage.desktop.focused()).id).toBe(id);
  }
  await until(async () => (await stage.desktop.windows()).every(({ title }) => title === 'same'));
});

test("the manual's fzf picker jumps to what is chosen", async ({ world }) => {
  const stage = await staged(new PlainStage(world, 'sway'));
  const [alpha, beta] = await openAgents(world, stage, 'alpha', 'beta');
  await world.startDaemon(NO_BACKSTOP);
  await untilNavigable(world, alpha, beta);
  const terminal = world.terminal();
  const screen = new EmulatedScreen(terminal);
  terminal.type(`${snippet('switchboard-ctl pick | fzf')[0]}\n`);
  await screen.shows(/2\/2/);
  terminal.type("'alpha");
  await screen.shows(/1\/2/);
  terminal.type('\r');
  await untilInFront(stage, alpha);
  expect(await focusedNow(world)).toEqual([alpha.pid]);
});

test("wezterm's module marks titles, and reports only windows that have shown a remote session", async ({ world }) => {
  const script = `
    local handlers = {}
    package.loaded.wezterm = {
      procinfo = { pid = function() return 77 end },
      on = function(event, handler) handlers[event] = handler end,
      background_child_process = function(args) print(table.concat(args, '|')) end,
    }
    local variables = {}
    local window = { window_id = function() return 2 end, is_focused = function() return true end }
    local pane = { pane_id = function() return 5 end, get_user_vars = function() return variables end }
    dofile(arg[1]).setup { ctl_path = 'ctl', window_title = true }
    print(handlers['format-window-title']({ window_id = 2, tab_index = 1, active_pane = { pane_id = 5, title = '50%s' } }, nil, { 1, 2 }))
    handlers['update-status'](window, pane)
    variables.SWITCHBOARD_SESSION = '{"v":1}'
    for _, payload in ipairs { '', '--socket=x', '{"v":1}' } do
      handlers['user-var-changed'](window, pane, 'SWITCHBOARD_SESSION', payload)
    end
    handlers['update-status'](window, pane)
    handlers['update-status'](window, pane)
    variables = {}
    handlers['update-status'](window, pane)`;
  const { stdout, stderr } = await world.run('lua5.4', [
    world.write('test.lua', script),
    join(ROOT, 'integrations/wezterm/switchboard.lua'),
  ]);
  expect((stdout + stderr).trimEnd().split('\n')).toEqual([
    '[2/2] 50%s [sbp:5] [sbw:77:2]',
    'ctl|pane-bind|{"v":1}|77|2|5',
    'ctl|pane-state|77|2|5|true',
    'ctl|pane-state|77|2|5|false',
  ]);
});
