import { readFileSync } from 'node:fs';
import { describe, expect } from 'vitest';
import { entries, StandInClaude } from '../support/stand-in-claude.ts';
import { live, NO_BACKSTOP, rowNow, test } from '../support/test.ts';

const SILENT_SUCCESS = { code: 0, stdout: '', stderr: '' };
const make = { tool_name: 'Bash', tool_input: { command: 'make SECRET-INPUT' } };

describe('where the session file has no status', () => {
  live('hooks drive the status, and none of their content is kept', async ({ world, daemon }) => {
    const claude = await StandInClaude.launch(world);
    claude.record({ name: 'old-version' });
    const steps = [
      ['SessionStart', { source: 'startup' }, 'idle'],
      ['UserPromptSubmit', { prompt: 'SECRET-PROMPT' }, 'working'],
      ['SessionStart', { source: 'compact' }, 'working'],
      ['PermissionRequest', make, 'permission'],
      ['PostToolUse', { tool_name: 'Bash', tool_input: { command: 'ls' }, tool_use_id: 'other' }, 'permission'],
      ['PostToolUse', { ...make, tool_use_id: 'call' }, 'working'],
      ['SomethingNew', {}, 'working'],
      ['Stop', { last_assistant_message: 'SECRET-REPLY' }, 'idle'],
    ];
    for (const [event, fields, status] of steps) {
      await claude.hook(event, fields);
      expect([event, (await rowNow(world, claude.pid)).status]).toEqual([event, status]);
      expect(readFileSync(world.statePath, 'utf8') + daemon.log()).not.toContain('SECRET');
    }
  });

  live('F3: Esc, which fires no hook, ends the turn through the transcript', async ({ world }) => {
    const claude = await StandInClaude.launch(world);
    await claude.hook('UserPromptSubmit');
    await world.row(claude.pid, { status: 'working' });
    claude.log(entries.interrupt());
    expect(await world.row(claude.pid, { status: 'idle' })).toMatchObject({ claude: { status: 'idle' } });
  });

  live('an earlier call that looks the same does not answer a prompt', async ({ world }) => {
    const claude = await StandInClaude.launch(world);
    claude.log(entries.toolUse('earlier', 'Bash', make.tool_input));
    claude.log(entries.toolResult('earlier'));
    claude.log(entries.toolUse('asked', 'Bash', make.tool_input));
    await claude.hook('PermissionRequest', make);
    expect((await rowNow(world, claude.pid)).claude.pending_prompts).toMatchObject([{ call_id: 'asked' }]);
    claude.log(entries.toolResult('asked'));
    await world.row(claude.pid, { status: 'working' });
  });

  live.for([
    ['empty', 'true'],
    ['broken', `echo '{"session_id":'`],
    ['not an object', 'echo 7'],
    ['not UTF-8', "printf '\\377\\376\\000'"],
    ['past the limit', 'head -c 9000000 /dev/zero'],
  ])('the bare event counts when the payload is %s', async ([, producer], { world }) => {
    const claude = await StandInClaude.launch(world);
    const pid = claude.pid;
    await claude.terminal.run(`${producer} >payload; switchboard-ctl hook UserPromptSubmit <payload`);
    expect(await world.row(pid, { status: 'working' })).toMatchObject({ claude: { status: 'working' } });
  });

  live('a payload of several megabytes is read whole', async ({ world }) => {
    const claude = await StandInClaude.launch(world);
    await claude.hook('PostToolUse', { tool_name: 'Read', tool_response: 'é"\n'.repeat(400_000) });
    expect((await world.row(claude.pid, { status: 'working' })).claude.session_id).toBe(claude.sessionId);
  });
});

live("billing-statusline publishes the quota in a status line's input", async ({ world }) => {
  const claude = await StandInClaude.launch(world);
  const input = world.write('input.json', JSON.stringify({ rate_limits: { five_hour: { used_percentage: 42 } } }));
  await claude.terminal.run(`switchboard-ctl billing-statusline <${input}`);
  expect((await rowNow(world, claude.pid)).quota).toEqual([{ window: 'five_hour', used_percent: 42 }]);
});

describe('a hook reaches', () => {
  live('L7: a session that discovery has not found yet', async ({ world }) => {
    const claude = await StandInClaude.launch(world, { command: world.installStandIn('unwatched/claude') });
    expect(await rowNow(world, claude.pid)).toBeUndefined();
    await claude.hook('SessionStart', { source: 'startup' });
    expect(await rowNow(world, claude.pid)).toMatchObject({ status: 'idle', claude: { session_id: claude.sessionId } });
  });

  live.for([
    ['a headless run', 'unwatched/claude -p', true],
    ['a helper', 'unwatched/claude mcp serve', false],
  ])('L8: never the session above %s', async ([, command, hasRow], { world }) => {
    world.installStandIn('unwatched/claude');
    const parent = await StandInClaude.launch(world);
    await parent.hook('Stop');
    const before = await rowNow(world, parent.pid);
    const nested = await StandInClaude.launch(world, { terminal: parent.terminal, command: `~/${command}` });
    await nested.hook('UserPromptSubmit');
    expect(await rowNow(world, parent.pid)).toEqual(before);
    expect((await rowNow(world, nested.pid))?.status).toBe(hasRow ? 'working' : undefined);
  });

  live('nothing, when no agent sent it', async ({ world }) => {
    const claude = await StandInClaude.launch(world);
    await claude.hook('Stop');
    expect(await world.terminal().run(claude.hookLine('UserPromptSubmit'))).toBe(0);
    expect((await rowNow(world, claude.pid)).status).toBe('idle');
    expect(world.pids()).toEqual([claude.pid]);
  });

  test('its session late, after the daemon was frozen and the sender has gone', async ({ world }) => {
    const daemon = await world.startDaemon(NO_BACKSTOP);
    const claude = await StandInClaude.launch(world);
    await claude.hook('Stop');
    process.kill(daemon.pid, 'SIGSTOP');
    expect(await claude.hook('UserPromptSubmit')).toBe(0);
    process.kill(daemon.pid, 'SIGCONT');
    await world.row(claude.pid, { status: 'working' });
  });
});

test('a prompt that was declined while its hook waited on a frozen daemon is not red', async ({ world, daemon }) => {
  const claude = await StandInClaude.launch(world);
  await claude.hook('UserPromptSubmit');
  process.kill(daemon.pid, 'SIGSTOP');
  await claude.hook('PermissionRequest', make);
  claude.log(entries.interrupt());
  process.kill(daemon.pid, 'SIGCONT');
  await world.row(claude.pid, { status: 'idle' });
  expect((await rowNow(world, claude.pid)).status).toBe('idle');
});

describe('a hook exits 0 in silence', () => {
  const hook = (world, input = '{}') => world.run('switchboard-ctl', ['hook', 'Stop'], { input });

  test('with no daemon, and with the socket of a killed one', async ({ world }) => {
    expect(await hook(world)).toEqual(SILENT_SUCCESS);
    await (await world.startDaemon()).stop('SIGKILL');
    expect(await hook(world)).toEqual(SILENT_SUCCESS);
  });

  test('with a frozen daemon, even when the payload fills the socket', async ({ world, daemon }) => {
    process.kill(daemon.pid, 'SIGSTOP');
    expect(await hook(world)).toEqual(SILENT_SUCCESS);
    expect(await hook(world, 'x'.repeat(2_000_000))).toEqual(SILENT_SUCCESS);
  });

  live('and counts, when its input is never closed', async ({ world }) => {
    const claude = await StandInClaude.launch(world);
    expect(await claude.terminal.run('switchboard-ctl hook UserPromptSubmit')).toBe(0);
    await world.row(claude.pid, { status: 'working' });
  });

  live('when it is misused, or Node is not on its PATH', async ({ world }) => {
    expect(await world.ctl('hook')).toEqual(SILENT_SUCCESS);
    expect(await world.ctl('hook', 'Stop', '--bogus')).toEqual(SILENT_SUCCESS);
    expect(await world.run('switchboard-ctl', ['hook', 'Stop'], { env: { PATH: world.bin } })).toEqual(SILENT_SUCCESS);
  });
});
