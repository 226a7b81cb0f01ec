import { existsSync, readFileSync } from 'node:fs';
import { expect } from 'vitest';
import { attempt } from '../../../src/seams/process/files.ts';
import { startHub } from '../../support/hub.ts';
import { mcpAsSession } from '../../support/mcp.ts';
import { SocketClient } from '../../support/socket-client.ts';
import { NO_BACKSTOP, live as test } from '../../support/test.ts';
import { until } from '../../support/wait.ts';
import { configureWorkers, onPrompt } from '../../support/workers.ts';
import { hubWith, nextPrompt, prompts, task } from './rig.ts';

const childrenOf = (row) => row.agent_graph.nodes.slice(1);

test("a worker is its asker's child, and its request is the asker's red until a person answers", async ({
  world,
  daemon,
}) => {
  const hub = await hubWith(world);
  const { call, claude } = await mcpAsSession(world);
  const steps = [{ until: 'go' }, { ask: 'rm -r secret-plans' }, { ask: 'second' }];
  const { worker, ticket } = await call('agent_ask_async', { ...task(world, ...steps), name: 'tidy' });
  const delegating = await world.row(claude.pid, { status: 'delegating' });
  expect(childrenOf(delegating)).toMatchObject([{ id: worker, nickname: 'tidy', role: 'stand-in', runtime: 'active' }]);

  // Its own word that nothing runs, and a new conversation, say nothing of the worker.
  claude.sessionId = 'cleared';
  claude.record({ status: 'idle' });
  await until(() => world.rowOf(claude.pid).claude.session_id === 'cleared');
  expect(world.rowOf(claude.pid).status).toBe('delegating');

  world.write('go', '');
  const red = await world.row(claude.pid, { status: 'permission' });
  expect(red.waiting_for).toEqual({ kind: 'approval', tool: 'execute', child_id: worker });
  expect(world.pids()).toEqual([claude.pid]);
  expect((await world.run('claude-tui', ['-once'])).stdout).toMatch(/└─ ● tidy +approval/);
  const [prompt, ...others] = await prompts(world);
  expect(others).toEqual([]);
  expect(prompt).toMatchObject({
    text: 'rm -r secret-plans',
    answers: ['allow', 'deny'],
    session: { pid: claude.pid },
  });
  expect(prompt.child).toEqual({ id: worker, name: 'tidy' });
  expect(readFileSync(world.statePath, 'utf8') + daemon.log() + hub.log()).not.toContain('secret-plans');

  expect(await world.ctl('answer', prompt.id, 'allow')).toMatchObject({ code: 0 });
  expect((await world.ctl('answer', prompt.id, 'allow')).code).toBe(1);
  await world.ctl('answer', (await nextPrompt(world)).id, 'deny');
  expect(await call('agent_tickets', { ticket, timeoutMs: 30_000 })).toMatchObject({ text: 'reject_once\n' });
  expect(childrenOf(await world.row(claude.pid, { status: 'idle' }))).toMatchObject([{ runtime: 'idle' }]);
  await call('agent_stop', { to: 'tidy' });
  await until(() => childrenOf(world.rowOf(claude.pid)).length === 0);
});

test("a person's worker has a headless row, and an abort withdraws its request", async ({ world }) => {
  const hub = await hubWith(world);
  const { worker } = await hub.call('agent_ask_async', { ...task(world, { ask: 'ls' }), name: 'mine' });
  const prompt = await nextPrompt(world);
  expect(prompt).toMatchObject({ text: 'ls', session: { agent: 'stand-in', name: 'mine' } });
  expect(prompt.child).toBeUndefined();
  const { pid, waiting_for } = await world.row(prompt.session.pid, { status: 'permission', headless: true, worker });
  expect(waiting_for).toEqual({ kind: 'approval', tool: 'execute' });
  expect((await world.ctl('send', `${pid}`, 'hi')).stderr).toContain('reach it with switchboard-hub');
  await hub.call('agent_abort', { to: worker });
  await world.row(pid, { status: 'idle' });
  expect(await prompts(world)).toEqual([]);
  await hub.call('agent_stop', { to: worker });
  await world.gone(pid);
});

test("a worker's request is a notification, whoever started it", async ({ world, daemon }) => {
  await daemon.stop();
  const command = `echo $SWITCHBOARD_AGENT >>${world.path('told')}`;
  configureWorkers(world, {}, { notifications: { delay: '0s', desktop: false, command } });
  await world.startDaemon(NO_BACKSTOP);
  const hub = await startHub(world);
  const session = await mcpAsSession(world);
  for (const [index, { call }] of [session, hub].entries()) {
    await call('agent_ask_async', task(world, { ask: 'ls' }));
    await until(() => attempt(() => readFileSync(world.path('told'), 'utf8').split('\n').length > index + 1));
  }
  expect(readFileSync(world.path('told'), 'utf8')).toBe('claude\nstand-in\n');
});

test('requests come back after a daemon restart, and go when the hub dies', async ({ world, daemon }) => {
  const hub = await hubWith(world);
  const { call, claude } = await mcpAsSession(world);
  await call('agent_ask_async', task(world, { ask: 'first' }, { ask: 'second' }));
  await world.row(claude.pid, { status: 'permission' });
  await daemon.stop('SIGKILL');
  const second = await world.startDaemon(NO_BACKSTOP);
  const prompt = await nextPrompt(world);
  expect(prompt).toMatchObject({ text: 'first', session: { pid: claude.pid } });
  await world.ctl('answer', prompt.id, 'allow');
  expect((await nextPrompt(world)).text).toBe('second');
  await hub.call('agent_ask_async', task(world, { ask: 'third' }));
  await until(() => world.pids().length === 2);

  await hub.stop('SIGKILL');
  await until(() => world.pids().length === 1);
  expect(childrenOf(await world.row(claude.pid, { status: 'idle' }))).toEqual([]);
  expect(await prompts(world)).toEqual([]);
  expect(second.log()).not.toContain('internal error');
});

test('a new daemon keeps nothing of workers that ended while none ran', async ({ world, daemon }) => {
  const hub = await hubWith(world);
  const { call, claude } = await mcpAsSession(world);
  await call('agent_ask_async', task(world, { ask: 'ls' }));
  await world.row(claude.pid, { status: 'permission' });
  await daemon.stop('SIGKILL');
  await hub.stop();
  await world.startDaemon(NO_BACKSTOP);
  expect(childrenOf(await world.row(claude.pid, { status: 'idle' }))).toEqual([]);
});

test('nothing that a worker starts can answer a prompt, pass for a person or get a row', async ({ world }) => {
  const hub = await hubWith(world);
  await hub.call('agent_ask_async', task(world, { ask: 'ls' }));
  const { id } = await nextPrompt(world);
  const attempts = `switchboard-ctl answer ${id} allow; switchboard-hub token list; claude -p & switchboard-ctl list; touch over`;
  await hub.call('agent_ask', task(world, { detach: `(sh -c '${attempts}' >said 2>&1 &)` }));
  await until(() => existsSync(world.path('project/over')));
  const said = readFileSync(world.path('project/said'), 'utf8');
  expect(said).toContain('only a person may answer a prompt');
  expect(said).toContain('only a person may run token_list');
  expect((await prompts(world)).map((prompt) => prompt.id)).toEqual([id]);
  expect(world.state().sessions.map(({ agent }) => agent)).toEqual(['stand-in', 'stand-in']);
});

test('a request that is too long to show can only be denied', async ({ world }) => {
  const hub = await hubWith(world);
  onPrompt(world, 'big one', { ask: 'x'.repeat(1_100_000) });
  await hub.call('agent_ask_async', { ...task(world), prompt: 'big one' });
  expect(await nextPrompt(world)).toMatchObject({ answers: ['deny'], text: expect.stringContaining('too long') });
});

test('the daemon takes a report only from the parent of the process that it names', async ({ world }) => {
  const client = await SocketClient.connect(world.socketPath);
  const report = {
    pid: process.ppid,
    provider: 'x',
    name: 'x',
    cwd: '/',
    startedAt: 0,
    isBusy: true,
    usage: {},
    requests: [],
  };
  await client.ask({ cmd: 'worker', address: 'worker:1', report });
  expect((await client.ask({ cmd: 'list' })).snapshot.sessions).toEqual([]);
  expect((await client.ask({ cmd: 'worker', address: 'worker:1', report: {} })).error).toContain('bad worker request');
});
