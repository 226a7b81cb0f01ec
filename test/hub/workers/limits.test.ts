import { existsSync } from 'node:fs';
import { expect } from 'vitest';
import { startHub } from '../../support/hub.ts';
import { mcpAsAgent, mcpAsSession, mcpByToken } from '../../support/mcp.ts';
import { live as test } from '../../support/test.ts';
import { until } from '../../support/wait.ts';
import { configureWorkers, heardByWorkers, onPrompt, scripted } from '../../support/workers.ts';
import { heard, hubWith, nextPrompt, task } from './rig.ts';

const STUBBORN = "trap '' TERM HUP; (setsid sleep 600 &); touch stubborn; sleep 600";

test('kill -9 of the hub leaves no process, loses no ticket and runs none again', async ({ world, daemon }) => {
  const hub = await hubWith(world);
  const done = await hub.call('agent_ask', task(world, { say: 'kept' }));
  const running = await hub.call('agent_ask_async', task(world, { detach: STUBBORN }, { deaf: true }));
  const queued = await hub.call('agent_ask_async', { to: running.worker, prompt: 'later' });
  await until(() => existsSync(world.path('project/stubborn')));
  await hub.stop('SIGKILL');
  await until(() => world.processes().every((pid) => pid === daemon.pid));

  const next = await startHub(world);
  expect((await next.call('agent_tickets')).tickets).toMatchObject([
    { ticket: queued.ticket, state: 'aborted' },
    { ticket: running.ticket, state: 'unknown' },
    { ticket: done.ticket, state: 'done' },
  ]);
  expect((await next.call('agent_tickets', { ticket: done.ticket })).text).toBe('kept');
  const { messages } = await next.call('agent_inbox');
  expect(messages.map(({ text }) => /: (\w+)/.exec(text)[1]).sort()).toEqual(['aborted', 'unknown']);
  expect(heardByWorkers(world)).toHaveLength(2);
});

test('a worker ends when it has been idle, and a task when it has run too long', async ({ world, daemon }) => {
  const hub = await hubWith(world, { idle: '1s', max_task: '100ms' });
  const result = await hub.call('agent_ask', task(world, { detach: 'sleep 600' }, { hang: true }));
  expect(result).toMatchObject({ state: 'aborted', error: 'it ran for longer than workers.max_task' });
  await until(() => world.processes().every((pid) => pid === daemon.pid || pid === hub.pid));
});

test('workers end with the session that asked, and theirs with them', async ({ world }) => {
  const hub = await hubWith(world, { onward: true });
  const { call, claude } = await mcpAsSession(world);
  onPrompt(world, 'inner', { ask: 'deep down' });
  const { worker } = await call('agent_ask', task(world, { sh: 'switchboard-hub ask stand-in inner --async' }));
  const { session, child } = await nextPrompt(world);
  const { nodes } = (await world.row(claude.pid, { status: 'permission' })).agent_graph;
  expect([session.pid, nodes.slice(1)]).toMatchObject([
    claude.pid,
    [{ id: worker }, { id: child.id, parent_id: worker }],
  ]);
  claude.kill();
  await until(async () => (await hub.call('agent_sessions')).sessions.length === 0);
  expect((await hub.call('agent_tickets')).tickets[0]).toMatchObject({ worker: child.id, state: 'aborted' });
  await until(() => world.pids().length === 0);
});

test('a worker may not delegate unless the user allows it', async ({ world }) => {
  const hub = await hubWith(world);
  const { text } = await hub.call('agent_ask', task(world, { sh: 'switchboard-hub ask stand-in more' }));
  expect(text).toContain('workers.onward is off');
});

test('A to B to A stops at the depth limit', async ({ world }) => {
  const hub = await hubWith(world, { onward: true });
  onPrompt(world, 'loop', { sh: 'switchboard-hub ask stand-in loop' });
  const { text } = await hub.call('agent_ask', { ...task(world), prompt: 'loop' });
  expect(text).toContain('workers.max_depth');
  expect(heardByWorkers(world)).toHaveLength(2);
});

test("at the limit on their number, only the asker's own idle and unnamed worker gives way", async ({ world }) => {
  const hub = await hubWith(world, { max: 2 });
  const asks = [1, 2, 3].map((number) =>
    hub.call('agent_ask_async', { ...task(world, { until: 'go' }), name: `w${number}` }),
  );
  const outcomes = await Promise.allSettled(asks);
  expect(outcomes.map(({ reason }) => reason?.code).sort()).toEqual(['LIMIT_REACHED', undefined, undefined]);
  world.write('go', '');
  const [named, stopped] = outcomes.flatMap(({ value }) => value ?? []);
  await hub.call('agent_tickets', { ticket: named.ticket, timeoutMs: 30_000 });
  await hub.call('agent_stop', { to: stopped.worker });
  await hub.call('agent_ask', task(world));

  const other = await mcpAsAgent(world);
  await expect(other.call('agent_ask', task(world))).rejects.toMatchObject({ code: 'LIMIT_REACHED' });
  const { worker } = await hub.call('agent_ask', task(world));
  const { sessions } = await hub.call('agent_sessions');
  expect(sessions.map(({ address }) => address).sort()).toEqual([named.worker, worker].sort());
});

test("a token starts only the providers in its grant, and their requests are the person's", async ({ world }) => {
  const hub = await hubWith(world, {}, ['--port', '0']);
  const [granted, refused] = [await mcpByToken(hub, ['stand-in']), await mcpByToken(hub, ['codex'])];
  await expect(refused.call('agent_ask', task(world))).rejects.toMatchObject({ code: 'FORBIDDEN' });
  await expect(granted.call('agent_ask', { to: 'stand-in', prompt: 'hi' })).rejects.toThrow(
    'cwd: give the absolute path',
  );
  const result = granted.call('agent_ask', task(world, { ask: 'ls' }));
  await world.ctl('answer', (await nextPrompt(world)).id, 'allow');
  const { text, worker } = await result;
  expect(text).toBe('allow_once\n');
  await expect(refused.call('agent_ask', { to: worker, prompt: 'hi' })).rejects.toMatchObject({ code: 'NOT_FOUND' });
});

test('an agent starts workers only under its own folder and those in the settings', async ({ world }) => {
  await hubWith(world, { folders: ['~/shared'] });
  const { call } = await mcpAsSession(world);
  const inside = async (cwd?: string) => (await call('agent_ask', { ...task(world, { sh: 'pwd' }), cwd })).text.trim();
  const allowed = [world.folder('project'), world.folder('project/part'), world.folder('shared/x')];
  expect([await inside(), await inside('part'), await inside('~/shared/x')]).toEqual(allowed);
  world.link('project/link', world.home);
  for (const cwd of ['..', 'link', world.folder('project-two')])
    await expect(inside(cwd)).rejects.toMatchObject({ code: 'FORBIDDEN' });
  await expect(inside('nowhere')).rejects.toThrow('there is no folder nowhere');
});

test("a worker has its asker's environment without the markers, never one that an agent made up", async ({ world }) => {
  configureWorkers(world, { env: { SET: 'setting' } });
  await startHub(world, [], { WHOSE: 'hub', HUB_ONLY: 'hub', CLAUDECODE: '1' });
  const prompt = scripted({ sh: 'echo $WHOSE,$HUB_ONLY,$SET,$CLAUDECODE,$TMUX_PANE' });
  const session = await mcpAsSession(world, { command: 'env WHOSE=session TMUX_PANE=%1 claude' });
  const agent = await mcpAsAgent(world, { env: { WHOSE: 'made-up' } });
  const person = await world.run('switchboard-hub', ['ask', 'stand-in', prompt], { env: { WHOSE: 'person' } });
  const seenBy = async ({ call }) => (await call('agent_ask', { to: 'stand-in', prompt })).text;
  expect([await seenBy(session), await seenBy(agent), person.stdout]).toEqual([
    'session,,setting,,\n',
    'hub,hub,setting,,\n',
    'person,,setting,,\n',
  ]);
});

test('a message reaches a worker, and gets no ticket', async ({ world }) => {
  const hub = await hubWith(world);
  const { worker: to } = await hub.call('agent_ask', task(world));
  await hub.call('agent_send', { to, text: 'by the way' });
  await heard(world, 2);
  expect(heardByWorkers(world)[1].text).toBe('by the way');
  expect((await hub.call('agent_tickets')).tickets).toHaveLength(1);
});

test('no worker starts while the settings cannot be read', async ({ world }) => {
  const hub = await hubWith(world, { max: 'lots' });
  expect(hub.log()).toContain('workers.max must be a whole number');
  await expect(hub.call('agent_ask', { ...task(world), to: 'codex' })).rejects.toThrow('config.json has a fault');
});

test('a limit of no workers says that they are turned off', async ({ world }) => {
  const hub = await hubWith(world, { max: 0 });
  await expect(hub.call('agent_ask', task(world))).rejects.toThrow('workers are turned off');
});
