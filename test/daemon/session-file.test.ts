import { rmSync, statSync } from 'node:fs';
import { dirname } from 'node:path';
import { describe, expect } from 'vitest';
import { StandInClaude } from '../support/stand-in-claude.ts';
import { history, live, rowNow, statusHistory } from '../support/test.ts';
import { sleep } from '../support/wait.ts';

async function idleClaude(world, options = {}) {
  const claude = await StandInClaude.launch(world, options);
  claude.record({ status: 'idle', name: 'project-5d' });
  await world.row(claude.pid, { status: 'idle' });
  return claude;
}

live.for([
  ['busy', undefined, 'working'],
  ['idle', undefined, 'idle'],
  ['shell', undefined, 'idle'],
  ['waiting', 'permission prompt', 'permission'],
  ['waiting', 'input needed', 'permission'],
  ['waiting', 'something new', 'permission'],
  ['waiting', 'dialog open', 'idle'],
])('%s (%s) shows as %s', async ([status, waitingFor, shown], { world }) => {
  const claude = await StandInClaude.launch(world);
  claude.record({ status, waitingFor, name: 'fix-login' });
  expect(await world.row(claude.pid, { status: shown })).toMatchObject({
    resolved_name: 'fix-login',
    claude: { status: shown, session_id: claude.sessionId, transcript: claude.transcript },
  });
});

live('a status that this version does not know is unknown, not the last colour', async ({ world }) => {
  const claude = await idleClaude(world);
  claude.record({ status: 'pondering' });
  expect((await world.row(claude.pid, { status: 'unknown' })).claude.status).toBe('');
});

live('a torn or empty read keeps the last good status', async ({ world }) => {
  const claude = await idleClaude(world);
  const statuses = await statusHistory(world, claude.pid);
  for (const content of ['{"pid":1,"status":"busy"}atedAt":17}', '', '{"status":"bu']) {
    claude.writeRaw(content);
    await sleep(50);
  }
  claude.prompted();
  await world.row(claude.pid, { status: 'working' });
  expect(await statuses()).toEqual(['idle', 'working']);
});

live('the file of a dead process with the same pid is ignored', async ({ world }) => {
  const claude = await StandInClaude.launch(world);
  await world.row(claude.pid);
  claude.record({ status: 'waiting', name: 'stale', procStart: '12345' });
  await sleep(100);
  claude.record({ status: 'busy', procStart: undefined, startedAt: Date.now() - 3_600_000 });
  await sleep(100);
  const row = await rowNow(world, claude.pid);
  expect(row.status).toBe('unknown');
  expect(row).not.toHaveProperty('resolved_name');
});

live('/clear changes the conversation and nothing else', async ({ world }) => {
  const claude = await idleClaude(world);
  const before = world.rowOf(claude.pid);
  const statuses = await statusHistory(world, claude.pid);
  claude.record({ status: 'busy' });
  await sleep(10);
  claude.sessionId = 'after-clear';
  claude.record({ status: 'idle' });
  await sleep(300);
  expect(await statuses()).toEqual(['idle']);
  expect(world.rowOf(claude.pid)).toEqual({
    ...before,
    agent_graph: expect.objectContaining({ root_id: 'after-clear' }),
    claude: { ...before.claude, session_id: 'after-clear', transcript: claude.transcript },
  });
});

live('state.json is not written for a change that it does not show', async ({ world }) => {
  const claude = await idleClaude(world);
  const before = statSync(world.statePath, { bigint: true });
  claude.record({ status: 'waiting', waitingFor: 'dialog open' });
  await claude.hook('Stop');
  claude.record({ status: 'idle' });
  await sleep(200);
  expect(statSync(world.statePath, { bigint: true }).ctimeNs).toBe(before.ctimeNs);
});

live('a removed sessions folder gives unknown, and is followed again when it returns', async ({ world }) => {
  const claude = await idleClaude(world);
  rmSync(dirname(dirname(claude.recordPath)), { recursive: true });
  await world.row(claude.pid, { status: 'unknown' });
  claude.prompted();
  expect(await world.row(claude.pid, { status: 'working' })).toMatchObject({ resolved_name: 'project-5d' });
});

live('a clean exit does not pass through unknown', async ({ world }) => {
  const claude = await idleClaude(world);
  const statuses = await statusHistory(world, claude.pid);
  rmSync(claude.recordPath);
  await sleep(50);
  claude.kill();
  await world.gone(claude.pid);
  await expect.poll(statuses).toEqual(['idle', undefined]);
});

live('F3, F4: the file outranks hooks, which say nothing at an approval or Esc', async ({ world }) => {
  const claude = await idleClaude(world);
  await claude.hook('UserPromptSubmit');
  await claude.hook('PermissionRequest', { tool_name: 'Bash', tool_input: { command: 'make build' } });
  claude.record({ status: 'waiting', waitingFor: 'permission prompt' });
  expect((await world.row(claude.pid, { status: 'permission' })).claude.pending_prompts).toMatchObject([
    { tool: 'Bash' },
  ]);
  claude.record({ status: 'busy' });
  expect((await world.row(claude.pid, { status: 'working' })).claude).not.toHaveProperty('pending_prompts');
  claude.record({ status: 'idle' });
  await world.row(claude.pid, { status: 'idle' });
});

describe('a conversation in a background process', () => {
  async function job(world, fields) {
    const claude = await StandInClaude.launch(world, { command: 'claude bg-spare' });
    claude.record({ kind: 'bg', jobId: 'job1', name: 'parked', ...fields });
    return claude;
  }

  live('shows in the row of the terminal that parked it, and nowhere else', async ({ world }) => {
    const terminal = await idleClaude(world);
    const rows = await history(world, (sessions) => sessions.map(({ pid }) => pid));
    terminal.record({ parkedJobId: 'job1' });
    const background = await job(world, { status: 'waiting', waitingFor: 'permission prompt' });
    await job(world, { jobId: 'job2', spare: true, status: 'idle' });
    expect(await world.row(terminal.pid, { status: 'permission' })).toMatchObject({
      resolved_name: 'parked',
      claude: { session_id: background.sessionId },
    });

    await background.hook('PermissionRequest', { tool_name: 'Edit' });
    expect((await rowNow(world, terminal.pid)).claude.pending_prompts).toMatchObject([{ tool: 'Edit' }]);

    background.kill();
    expect(await world.row(terminal.pid, { status: 'idle' })).toMatchObject({
      resolved_name: 'project-5d',
      claude: { session_id: terminal.sessionId },
    });
    expect(await rows()).toEqual([[terminal.pid]]);
  });

  live('has a headless row while it works or waits and no terminal shows it', async ({ world }) => {
    const background = await job(world, { status: 'waiting' });
    expect(await world.row(background.pid, { status: 'permission' })).toMatchObject({ headless: true });

    const attached = await StandInClaude.launch(world, { command: 'claude attach job1' });
    await world.row(attached.pid, { status: 'permission' });
    expect(world.pids()).toEqual([attached.pid]);

    attached.kill();
    await world.row(background.pid, { status: 'permission' });
    background.record({ status: 'idle' });
    await world.gone(background.pid);
  });
});
