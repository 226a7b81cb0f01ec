import { existsSync } from 'node:fs';
import { expect } from 'vitest';
import { statusHistory } from '../support/test.ts';
import { sleep, until } from '../support/wait.ts';
import { gate } from './support/anthropic-mock.ts';
import { HELD_COMMAND, launch, onlySession, openCodeShell, test, USAGE_LIMIT } from './support/real-others.ts';

const SCREEN = { start: /Ask anything/, working: /esc (again to )?interrupt/, permission: /Allow once/ };
const QUESTION = {
  question: 'Which colour?',
  header: 'Colour',
  options: ['Red', 'Blue'].map((label) => ({ label, description: label })),
};
const bash = (command) => ({ tools: [['bash', { command, description: 'Run it' }]] });

async function interrupt(pane) {
  await pane.press('Escape');
  await pane.shows(/again to interrupt/);
  await pane.press('Escape');
}

test('state.json follows the screen through a whole session', async ({ world, model, url }) => {
  await world.startDaemon();
  const pane = await openCodeShell(world, url);
  expect((await world.ctl('setup', '--yes')).code).toBe(0);
  await launch(pane, 'opencode', SCREEN.start);
  const { pid, follows } = await onlySession(world, pane);
  await follows(SCREEN.start, { agent: 'opencode', status: 'idle', headless: undefined });
  const statuses = await statusHistory(world, pid);

  await pane.say(model.on('a long command', bash(HELD_COMMAND)));
  const asking = await follows(SCREEN.permission, { status: 'permission' });
  expect(asking.waiting_for).toEqual({ kind: 'approval', tool: 'bash' });
  await pane.press('Enter');
  await until(() => existsSync(world.path('project/started')));
  await follows(SCREEN.working, { status: 'working' });
  world.write('project/release', '');
  expect(await follows(/All done/, { status: 'idle', resolved_name: 'All done.' })).toMatchObject({
    model: 'mock-model',
    context: { used_tokens: 1050, window_tokens: 100_000 },
  });

  await pane.say(model.on('a command to decline', bash('touch declined')));
  await follows(SCREEN.permission, { status: 'permission' });
  await pane.press('Escape');
  await world.row(pid, { status: 'idle' });

  await pane.say(model.on('a question', { tools: [['question', { questions: [QUESTION] }]] }));
  expect((await follows(/Which colour/, { status: 'permission' })).waiting_for.kind).toBe('user_input');
  await pane.press('Enter');
  await world.row(pid, { status: 'idle' });

  const task = {
    description: 'Look around',
    prompt: model.on('a child task', bash('touch child')),
    subagent_type: 'general',
  };
  await pane.say(model.on('some delegation', { tools: [['task', task]] }));
  const { waiting_for, agent_graph } = await follows(SCREEN.permission, { status: 'permission' });
  expect(agent_graph.nodes).toMatchObject([
    { attention: 'none' },
    { id: waiting_for.child_id, role: 'general', description: 'Look around', attention: 'approval' },
  ]);
  await pane.press('Enter');
  expect((await world.row(pid, { status: 'idle' })).agent_graph.nodes[1].lifecycle).toBe('completed');

  await pane.say(model.on('a turn to escape', { after: gate()[0] }));
  await follows(SCREEN.working, { status: 'working' });
  await interrupt(pane);
  await follows(/interrupted/, { status: 'idle' });

  await pane.say(model.on('a bad key', { failure: { status: 401, error: { message: 'Incorrect API key' } } }));
  expect((await follows(/Incorrect API key/, { status: 'error' })).turn_failure.kind).toBe('auth');

  await pane.say(model.on('one too many', { failure: { ...USAGE_LIMIT, headers: { 'retry-after': '3600' } } }));
  const { usage_limit: limit } = await follows(/usage limit/, { status: 'limited' });
  expect(Math.round((Date.parse(limit.resets_at) - Date.parse(limit.observed_at)) / 60_000)).toBe(60);

  const asked = ['working', 'permission', 'working', 'idle'];
  expect(await statuses()).toEqual([
    ...['idle', ...asked, ...asked, ...asked, ...asked],
    ...['working', 'idle', 'working', 'error', 'working', 'limited'],
  ]);
  expect(world.pids()).toEqual([pid]);
  expect(JSON.stringify(world.state())).not.toMatch(/touch|colour|API key/);
});

test('it works on while the daemon is down or frozen, and its status comes back', async ({ world, model, url }) => {
  const pane = await openCodeShell(world, url);
  expect((await world.ctl('setup', '--yes')).code).toBe(0);
  await launch(pane, 'opencode', SCREEN.start);
  await pane.say(model.on('a first command', bash('touch first')));
  await pane.shows(SCREEN.permission);

  const late = await world.startDaemon();
  const { pid, follows } = await onlySession(world, pane);
  await follows(SCREEN.permission, { status: 'permission' });
  await late.stop('SIGKILL');
  await pane.press('Enter');
  await pane.shows(/All done/);

  const restarted = await world.startDaemon();
  await world.row(pid, { status: 'idle' });
  process.kill(restarted.pid, 'SIGSTOP');
  await pane.say(model.on('a second command', bash('touch second')));
  await pane.shows(SCREEN.permission);
  process.kill(restarted.pid, 'SIGCONT');
  await world.row(pid, { status: 'permission' });
  await pane.press('Escape');
  await world.row(pid, { status: 'idle' });
  await pane.say('/exit');
  await world.gone(pid);
});

test('a run is headless, and what it approves by itself is never red', async ({ world, model, url }) => {
  await world.startDaemon();
  const pane = await openCodeShell(world, url);
  expect((await world.ctl('setup', '--yes')).code).toBe(0);
  await pane.say(`opencode run --auto '${model.on('a long command', bash(HELD_COMMAND))}'`);
  const { pid } = await onlySession(world, pane);
  const statuses = await statusHistory(world, pid);
  await until(() => existsSync(world.path('project/started')), undefined, 90_000);
  await world.row(pid, { status: 'working', headless: true });
  world.write('project/release', '');
  await world.gone(pid);
  expect(await statuses()).not.toContain('permission');
});

test('a server has a row only while it works or waits', async ({ world, model, url }) => {
  await world.startDaemon();
  await launch(await openCodeShell(world, url), 'opencode serve --port 4567', /listening/);
  await sleep(500);
  expect(world.pids()).toEqual([]);

  const pane = await openCodeShell(world, url);
  expect((await world.ctl('setup', '--yes')).code).toBe(0);
  await launch(pane, 'opencode attach http://127.0.0.1:4567', SCREEN.start);
  const { pid } = await onlySession(world, pane);
  await pane.say(model.on('a command', bash('touch it')));
  await pane.shows(SCREEN.permission);
  const server = await until(() => world.pids().find((other) => other !== pid));
  await world.row(server, { status: 'permission', headless: true });
  await pane.press('Enter');
  await world.gone(server);
  await world.row(pid, { status: 'unknown' });
});
