import { existsSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { dirname } from 'node:path';
import { describe, expect } from 'vitest';
import { entries, StandInClaude } from '../support/stand-in-claude.ts';
import { count, live, NO_BACKSTOP, test } from '../support/test.ts';
import { sleep, until } from '../support/wait.ts';

describe('a restart', () => {
  test.for(['SIGTERM', 'SIGKILL'])('by %s keeps every row as it was', async (signal, { world, daemon }) => {
    const [native, hooked, asking, silent] = await Promise.all([1, 2, 3, 4].map(() => StandInClaude.launch(world)));
    native.record({ status: 'waiting', waitingFor: 'input needed', name: 'native' });
    await hooked.hook('UserPromptSubmit');
    await asking.hook('PermissionRequest', { tool_name: 'Bash', tool_input: { command: 'make' } });
    for (const [{ pid }, status] of [
      [native, 'permission'],
      [hooked, 'working'],
      [asking, 'permission'],
      [silent, 'unknown'],
    ]) {
      await world.row(pid, { status });
    }
    const rows = () =>
      world.state().sessions.map((row) => ({ ...row, agent_graph: { ...row.agent_graph, source: '' } }));
    const before = rows();
    await daemon.stop(signal);
    await world.startDaemon();
    expect(rows()).toEqual(before);
  });

  test('takes up what changed while the daemon was down', async ({ world, daemon }) => {
    const [native, hooked] = await Promise.all([1, 2].map(() => StandInClaude.launch(world)));
    native.prompted();
    await hooked.hook('UserPromptSubmit');
    await world.row(native.pid, { status: 'working' });
    await daemon.stop();
    native.record({ status: 'idle' });
    hooked.log(entries.answer());
    await world.startDaemon();
    expect(world.state().sessions.map(({ status }) => status)).toEqual(['idle', 'idle']);
  });

  test('L1, L2: ends each session once, whether it died while the daemon was down or later', async ({
    world,
    daemon,
  }) => {
    const [early, late] = await Promise.all([1, 2].map(() => StandInClaude.launch(world)));
    await world.row(early.pid);
    const { started_at } = await world.row(late.pid);
    await daemon.stop('SIGKILL');
    early.kill();
    await until(() => !existsSync(`/proc/${early.pid}`));

    const next = await world.startDaemon(NO_BACKSTOP);
    expect(world.state().sessions).toMatchObject([{ pid: late.pid, started_at }]);
    late.kill();
    await world.gone(late.pid);
    await next.stop();
    for (const { pid } of [early, late]) expect(count(next.log(), `session_end pid=${pid} `)).toBe(1);
  });

  test('L4: gives nothing to another process with the same pid', async ({ world, daemon }) => {
    const claude = await StandInClaude.launch(world);
    await claude.hook('PermissionRequest', { tool_name: 'Bash' });
    await world.row(claude.pid, { status: 'permission' });
    await daemon.stop();
    const state = world.state();
    state.sessions[0].birth += '0';
    writeFileSync(world.statePath, JSON.stringify(state));
    await world.startDaemon();
    expect(world.rowOf(claude.pid).status).toBe('unknown');
  });

  test('L6: drops the prompt that was answered meanwhile and keeps the rest, with their kinds', async ({
    world,
    daemon,
  }) => {
    const [claude, running] = await Promise.all([1, 2].map(() => StandInClaude.launch(world)));
    const input = { command: 'make' };
    await claude.hook('PreToolUse', { tool_name: 'AskUserQuestion', tool_use_id: 'q', tool_input: { questions: [1] } });
    for (const agent_id of ['a', 'b'])
      await claude.hook('PermissionRequest', { agent_id, tool_name: 'Bash', tool_input: input });
    await running.hook('UserPromptSubmit');
    await world.row(running.pid, { status: 'working' });
    await daemon.stop('SIGKILL');

    for (const child of ['a', 'b']) claude.log(entries.toolUse(`call-${child}`, 'Bash', input), child);
    claude.log(entries.toolResult('call-a'), 'a');
    running.log(entries.toolUse('unanswered', 'Bash', input));
    await world.startDaemon();

    expect(world.rowOf(claude.pid).claude).toMatchObject({
      status: 'permission',
      pending_writers: ['b', 'main'],
      pending_prompts: [
        { writer: 'b', attention: 'approval' },
        { writer: 'main', attention: 'user_input' },
      ],
    });
    expect(world.rowOf(running.pid).status).toBe('working');
  });

  test.for([
    '',
    '{"schema_version":3,"sessions":[',
    '{"schema_version":2}',
    '{"schema_version":3,"updated_at":"2027-01-01T00:00:00Z","sessions":[null,{"pid":"x"}]}',
  ])('starts afresh from the state file %j', async (content, { world }) => {
    world.write('.cache/switchboard/state.json', content);
    await world.startDaemon();
    expect(world.state()).toMatchObject({ schema_version: 3, sessions: [] });
  });
});

describe('a second daemon', () => {
  test.for([
    ['the same paths', []],
    ['another socket', ['-socket', 'other.sock']],
    ['another state file', ['--state=other.json']],
  ])('with %s exits 1 and disturbs nothing', async ([, args], { world, daemon }) => {
    const second = await world.run('switchboard', args);
    expect(second.code).toBe(1);
    expect(second.stderr).toContain(`another daemon is already running (pid ${daemon.pid})`);
    expect((await world.ctl('status')).stdout).toBe('0 session(s)\n');
  });

  test('loses a race of four', async ({ world }) => {
    const daemons = [1, 2, 3, 4].map(() => world.spawn('switchboard'));
    await until(() => daemons.filter(({ exitCode }) => exitCode === 1).length >= 3);
    await until(async () => (await world.ctl('status')).code === 0);
    expect(daemons.filter(({ exitCode }) => exitCode === null)).toHaveLength(1);
  });

  test('leaves the socket of another implementation alone', async ({ world }) => {
    const other = createServer((socket) => socket.end()).listen(world.socketPath);
    expect((await world.run('switchboard')).stderr).toContain('another daemon is already running');
    expect(existsSync(world.socketPath)).toBe(true);
    other.close();
  });
});

describe("the daemon's files", () => {
  live('are private, and state.json is indented JSON with no nulls', async ({ world }) => {
    const claude = await StandInClaude.launch(world);
    await claude.hook('PermissionRequest');
    await world.row(claude.pid, { status: 'permission' });
    const modes = [world.statePath, dirname(world.statePath), world.socketPath].map(
      (path) => statSync(path).mode & 0o777,
    );
    expect(modes).toEqual([0o600, 0o700, 0o600]);
    const text = readFileSync(world.statePath, 'utf8');
    expect(text).toBe(`${JSON.stringify(JSON.parse(text), null, 2)}\n`);
    expect(text).not.toMatch(/null|hostname/);
    await expect.poll(() => readdirSync(dirname(world.statePath)).sort()).toEqual(['.state.json.lock', 'state.json']);
  });

  live('are never seen half written', async ({ world }) => {
    const claude = await StandInClaude.launch(world);
    await world.row(claude.pid);
    const lines = ['UserPromptSubmit', 'Stop'].map((event) => claude.hookLine(event)).join('; ');
    const finished = claude.terminal.run(`for i in $(seq 150); do ${lines}; done`);
    const seen = new Set();
    while ((await Promise.race([finished, sleep(0)])) === undefined) {
      for (let read = 0; read < 50; read++) seen.add(world.state().sessions[0].status);
    }
    expect([...seen]).toEqual(expect.arrayContaining(['working', 'idle']));
  });

  live.for(['.cache/switchboard/state.json', '.cache'])('come back when %s is deleted', async (relative, { world }) => {
    const { pid } = await StandInClaude.launch(world);
    const before = await world.row(pid);
    rmSync(world.path(relative), { recursive: true });
    expect(await world.row(pid)).toEqual(before);
    expect((await world.run('switchboard', ['-socket', 'other.sock'])).code).toBe(1);
  });

  live('include a socket that comes back when its folder is deleted', async ({ world }) => {
    rmSync(dirname(world.socketPath), { recursive: true });
    await expect.poll(async () => (await world.ctl('status')).stdout, { timeout: 5000 }).toBe('0 session(s)\n');
  });

  test("never replace someone's own file or folder", async ({ world }) => {
    const notes = world.write('notes', 'keep me');
    expect(await world.run('switchboard', ['-socket', notes])).toMatchObject({
      code: 1,
      stderr: expect.stringContaining(`${notes} exists and is not a socket`),
    });
    const kept = world.write('folder/kept', 'keep me');
    const daemon = await world.startDaemon(['-state', dirname(kept)]);
    expect(daemon.log()).toContain('cannot be written');
    expect([readFileSync(notes, 'utf8'), readFileSync(kept, 'utf8')]).toEqual(['keep me', 'keep me']);
  });
});

describe('the daemon carries on', () => {
  test('when the terminal that it logs to is stopped with Ctrl-S', async ({ world }) => {
    const terminal = world.terminal();
    await terminal.enter('switchboard', / started: /);
    terminal.type('\x13');
    await sleep(50);
    const { pid } = await StandInClaude.launch(world);
    expect(await world.row(pid)).toMatchObject({ agent: 'claude' });
  });

  test('through a hang-up when it has no terminal, and opens no debugger on SIGUSR1', async ({ world, daemon }) => {
    for (const signal of ['SIGHUP', 'SIGUSR1']) process.kill(daemon.pid, signal);
    await sleep(200);
    expect((await world.ctl('status')).code).toBe(0);
    expect(daemon.log()).not.toMatch(/debugger|inspector/i);
  });
});

test('a state path that cannot exist is refused by name', async ({ world }) => {
  expect(await world.run('switchboard', ['-state', '/proc/none/state.json'])).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('/proc/none'),
  });
});
