import { rmSync } from 'node:fs';
import { describe, expect } from 'vitest';
import { readStat } from '../../src/seams/process/proc.ts';
import { StandInClaude } from '../support/stand-in-claude.ts';
import { history, live, NO_BACKSTOP, test } from '../support/test.ts';
import { PTY, STAND_IN } from '../support/tools.ts';
import { sleep, until } from '../support/wait.ts';

const QUICK_BACKSTOP = ['-scan-interval', '30ms', '-reconcile-interval', '30ms'];
const PAST_LAUNCHER_GRACE_MS = 600;

describe('a session is found', () => {
  live('from the event of its launch, with its folder, terminal and real start', async ({ world }) => {
    const before = Date.now();
    const { pid, cwd } = await StandInClaude.launch(world);
    const row = await world.row(pid);
    expect(row).toMatchObject({ cwd, agent: 'claude', status: 'unknown', focused: false, tty: readStat(pid).tty });
    expect(row.tty).toMatch(/^\/dev\/pts\/\d+$/);
    expect(row).not.toHaveProperty('headless');
    expect(Date.parse(row.started_at)).toBeGreaterThanOrEqual(before - 20);
    expect(Date.parse(row.started_at)).toBeLessThanOrEqual(Date.now());
  });

  test('when it was running before the daemon, in the first state written', async ({ world }) => {
    const claude = await StandInClaude.launch(world);
    claude.prompted();
    const launched = Date.now();
    await world.startDaemon();
    expect(world.rowOf(claude.pid).status).toBe('working');
    expect(Date.parse(world.rowOf(claude.pid).started_at)).toBeLessThanOrEqual(launched);
  });

  test('when an old shell replaces itself with it', async ({ world }) => {
    const terminal = world.terminal();
    await terminal.run('true');
    await world.startDaemon(NO_BACKSTOP);
    expect(await world.row(await terminal.launch('exec claude'))).toMatchObject({ agent: 'claude' });
  });

  test('when an old shell replaces itself with an executable never seen before', async ({ world }) => {
    const terminal = world.terminal();
    await terminal.run('true');
    await world.startDaemon(QUICK_BACKSTOP);
    const pid = await terminal.launch(`exec ${world.installStandIn('elsewhere/claude')}`);
    expect(await world.row(pid)).toMatchObject({ agent: 'claude' });
  });

  test.for([
    ['npm', 'lib/node_modules/@anthropic-ai/claude-code/bin/claude.exe', 'prefix/bin/claude'],
    ['Nix (F1)', 'nix/store/abc-claude-code/bin/.claude-unwrapped', 'etc/profiles/per-user/user/bin/claude'],
    ['a link with another name', 'opt/claude/versions/2.1.9', 'tools/cc'],
  ])('off the PATH, installed by %s', async ([, executable, link], { world }) => {
    await world.startDaemon(QUICK_BACKSTOP);
    const { pid } = await StandInClaude.launch(world, { command: world.link(link, world.installStandIn(executable)) });
    await world.row(pid);
    expect(world.pids()).toEqual([pid]);
  });

  live('when a version is run directly', async ({ world }) => {
    const { pid } = await StandInClaude.launch(world, { command: '~/.local/share/claude/versions/2.1.0' });
    expect(await world.row(pid)).toMatchObject({ agent: 'claude' });
  });

  test('by event from an unusual place, once one has run from there', async ({ world }) => {
    const command = world.installStandIn('elsewhere/claude');
    const first = await StandInClaude.launch(world, { command });
    await world.startDaemon(NO_BACKSTOP);
    const second = await StandInClaude.launch(world, { command });
    await world.row(second.pid);
    expect(world.pids()).toEqual([first.pid, second.pid]);
  });

  live('under any name, if it writes a session file', async ({ world }) => {
    const claude = await StandInClaude.launch(world, { command: world.installStandIn('my-build') });
    claude.record({ status: 'idle' });
    expect(await world.row(claude.pid, { status: 'idle' })).toMatchObject({ agent: 'claude' });
  });

  test('as a Node script, like older npm releases', async ({ world }) => {
    const script = "process.title = 'claude'; console.error('<pid ' + process.pid + '>'); process.stdin.resume();";
    const cli = world.write('lib/@anthropic-ai/claude-code/cli.js', script);
    await world.startDaemon(QUICK_BACKSTOP);
    const { pid } = await StandInClaude.launch(world, { command: `node ${cli}` });
    expect(await world.row(pid)).not.toHaveProperty('headless');
  });

  test('before and after an upgrade that removes the running binary', async ({ world }) => {
    const old = await StandInClaude.launch(world);
    rmSync(world.path('.local/share/claude/versions/2.1.0'));
    await world.startDaemon(NO_BACKSTOP);
    world.link('.local/bin/claude', world.installStandIn('.local/share/claude/versions/2.2.0'));
    const upgraded = await StandInClaude.launch(world);
    await world.row(upgraded.pid);
    expect(world.pids()).toEqual([old.pid, upgraded.pid]);
  });

  live('F2: in the config folder that its own environment names', async ({ world }) => {
    const usual = await StandInClaude.launch(world);
    const pro = await StandInClaude.launch(world, {
      command: 'CLAUDE_CONFIG_DIR=~/.claude-pro claude',
      config: '.claude-pro',
    });
    await world.row(pro.pid);
    usual.record({ status: 'idle', name: 'usual' });
    pro.record({ status: 'waiting', waitingFor: 'permission prompt', name: 'pro' });
    expect(await world.row(usual.pid, { status: 'idle' })).toMatchObject({ resolved_name: 'usual' });
    expect(await world.row(pro.pid, { status: 'permission' })).toMatchObject({ resolved_name: 'pro' });
  });
});

describe('one launch is one session', () => {
  live.for([
    ['a shell script of the same name', '#!/bin/sh\n~/.local/bin/claude "$@"\nexit\n'],
    ['a script that waits, then execs', '#!/bin/sh\nsleep 0.2\nexec ~/.local/bin/claude\n'],
    ['a pty wrapper', `#!/bin/sh\n${PTY} 80 24 claude\n`],
    [
      'a Node launcher of the same name',
      `#!/usr/bin/env node\nrequire('child_process').spawnSync(process.env.HOME + '/.local/bin/claude', { stdio: 'inherit' });`,
    ],
  ])('through %s', async ([, script], { world }) => {
    const seen = await history(world, (sessions) => sessions.map(({ pid }) => pid));
    const { pid } = await StandInClaude.launch(world, { command: world.write('wrapper/claude', script, 0o755) });
    await world.row(pid);
    await sleep(PAST_LAUNCHER_GRACE_MS);
    expect(await seen()).toEqual([[], [pid]]);
  });

  live('F2: through a shim of the same name that execs it with another config folder', async ({ world }) => {
    const shim = await StandInClaude.launch(world, {
      command: `${world.link('shims/claude', '/bin/sh')} -c 'sleep 0.1; CLAUDE_CONFIG_DIR=~/.pro exec claude'`,
      config: '.pro',
    });
    await world.row(shim.pid);
    shim.record({ status: 'waiting' });
    await world.row(shim.pid, { status: 'permission' });
    expect(world.pids()).toEqual([shim.pid]);
  });

  live('when a sandbox takes away the controlling terminal', async ({ world }) => {
    const { pid } = await StandInClaude.launch(world, { command: 'setsid -w claude' });
    expect(readStat(pid).tty).toBe('');
    const row = await world.row(pid);
    expect(row.tty).toMatch(/^\/dev\/pts\//);
    expect(row).not.toHaveProperty('headless');
  });

  test('however much the agent forks', async ({ world }) => {
    await world.startDaemon(['-scan-interval', '1ms']);
    const claude = await StandInClaude.launch(world);
    await world.row(claude.pid);
    const seen = await history(world, (sessions) => sessions.length);
    claude.terminal.type(':\n'.repeat(300));
    await claude.terminal.run('true');
    expect(await seen()).toEqual([1]);
  });
});

describe('no session is made for', () => {
  test('L9, F1: helpers, mentions of the name, other scopes, or a process with no terminal', async ({ world }) => {
    await world.startDaemon(QUICK_BACKSTOP);
    const seen = await history(world, (sessions) => sessions.map(({ pid }) => pid));
    world.installStandIn('.local/bin/vim');
    world.installStandIn('.local/bin/claude-monitor');
    const commands = [
      'claude daemon run',
      'claude --verbose mcp serve',
      'claude agents',
      'claude --version',
      'CLAUDE_CODE_SESSION_KIND=bg claude --session-id 1',
      'vim claude',
      'claude-monitor',
      'SWITCHBOARD_SCOPE=another claude',
    ];
    await Promise.all(commands.map((command) => StandInClaude.launch(world, { command })));
    world.spawn('claude');
    world.spawn('claude', ['--files'], { argv0: 'rg' });
    world.spawn(STAND_IN, [], { argv0: 'claude bg-pty-host' });
    const { pid } = await StandInClaude.launch(world);
    await sleep(PAST_LAUNCHER_GRACE_MS);
    expect(await seen()).toEqual([[], [pid]]);
  });

  live('a process that a stale session file happens to name', async ({ world }) => {
    const bystander = await StandInClaude.launch(world, { command: world.installStandIn('bystander') });
    bystander.record({ status: 'busy', procStart: '1' });
    const { pid } = await StandInClaude.launch(world);
    await world.row(pid);
    expect(world.pids()).toEqual([pid]);
  });
});

describe('L9: a headless run has a headless row', () => {
  live.for(['claude -p hello', 'claude --model opus --print', 'claude hello | cat'])(
    '%s',
    async (command, { world }) => {
      const { pid } = await StandInClaude.launch(world, { command });
      expect(await world.row(pid)).toMatchObject({ headless: true, focused: false });
    },
  );

  live('with no terminal at all', async ({ world }) => {
    expect(await world.row(world.spawn('claude', ['-p']).pid)).toMatchObject({ headless: true, tty: '' });
  });
});

describe('Ctrl-Z', () => {
  live('suspends the session and keeps its status, and fg resumes it', async ({ world }) => {
    const claude = await StandInClaude.launch(world);
    claude.prompted();
    await world.row(claude.pid, { status: 'working' });
    claude.terminal.type('\x1a');
    expect(await world.row(claude.pid, { suspended: true })).toMatchObject({ status: 'working' });
    await until(() => claude.terminal.output.includes('Stopped'));
    await sleep(450);
    claude.terminal.type('fg\n');
    expect(await world.row(claude.pid, { suspended: undefined })).toMatchObject({ status: 'working' });
  });

  test('a stop that no terminal reports is found by the backstop', async ({ world }) => {
    await world.startDaemon(QUICK_BACKSTOP);
    const child = world.spawn('claude', ['-p']);
    await world.row(child.pid);
    child.kill('SIGSTOP');
    await world.row(child.pid, { suspended: true });
    child.kill('SIGCONT');
    expect(await world.row(child.pid, { suspended: undefined })).toMatchObject({ headless: true });
  });
});
