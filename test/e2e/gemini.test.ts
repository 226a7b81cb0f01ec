import { existsSync } from 'node:fs';
import { expect } from 'vitest';
import { history, statusHistory } from '../support/test.ts';
import { sleep, until } from '../support/wait.ts';
import { gate } from './support/anthropic-mock.ts';
import { geminiShell, HELD_COMMAND, launch, onlySession, test } from './support/real-others.ts';

const SCREEN = { start: /Type your message/, working: /esc to cancel/, permission: /Allow once/ };
const QUESTION = {
  question: 'Which colour?',
  header: 'Colour',
  type: 'choice',
  options: ['Red', 'Blue'].map((label) => ({ label, description: label })),
};
/** It draws a prompt or a dialog a moment before it takes keys there. */
const SETTLE_MS = 700;
const shell = (command) => ['run_shell_command', { command }];

async function start(world, url, options = {}) {
  const pane = await geminiShell(world, url, options);
  await launch(pane, 'gemini', SCREEN.start);
  await sleep(SETTLE_MS);
  return pane;
}

async function answer(pane, key) {
  await sleep(SETTLE_MS);
  await pane.press(key);
}

test('with hooks, state.json follows the screen through a whole session', async ({ world, model, url }) => {
  await world.startDaemon();
  const rows = await history(world, (sessions) => sessions.map(({ pid }) => pid));
  const pane = await geminiShell(world, url, { trusted: false });
  await launch(pane, 'gemini', /Trust folder/);
  const { pid, follows } = await onlySession(world, pane);
  await follows(/Trust folder/, { agent: 'gemini', status: 'unknown' });
  // Trusting the folder makes it replace its second process.
  await answer(pane, 'Enter');
  const first = await world.row(pid, { status: 'idle' }, 90_000);
  await pane.shows(SCREEN.start);
  await sleep(SETTLE_MS);
  const statuses = await statusHistory(world, pid);

  await pane.say(model.on('a long command', { tools: [shell(HELD_COMMAND)] }));
  const asking = await follows(SCREEN.permission, { status: 'permission' });
  expect(asking.waiting_for).toEqual({ kind: 'approval', tool: 'run_shell_command' });
  await answer(pane, 'Enter');
  await follows(SCREEN.working, { status: 'working' });
  world.write('project/release', '');
  expect(await follows(/All done/, { status: 'idle' })).toMatchObject({
    model: 'gemini-2.5-flash',
    context: { used_tokens: 1000, window_tokens: 1_048_576 },
  });
  expect((await world.ctl('read', `${pid}`, '--last', '5')).stdout).toBe('All done.\n');

  await pane.say(model.on('a command to decline', { tools: [shell('touch declined')] }));
  await follows(SCREEN.permission, { status: 'permission' });
  await answer(pane, 'Escape');
  await follows(/Request cancelled/, { status: 'idle' });

  await pane.say(model.on('a question', { tools: [['ask_user', { questions: [QUESTION] }]] }));
  expect((await follows(/Which colour/, { status: 'permission' })).waiting_for.kind).toBe('user_input');
  await answer(pane, 'Enter');
  await world.row(pid, { status: 'idle' });

  const task = { agent_name: 'generalist', prompt: model.on('a child task', { tools: [shell('touch child')] }) };
  await pane.say(model.on('some delegation', { tools: [['invoke_agent', task]] }));
  const { waiting_for, agent_graph } = await follows(SCREEN.permission, { status: 'permission' });
  expect(agent_graph.nodes).toMatchObject([
    { attention: 'none' },
    { id: waiting_for.child_id, role: 'generalist', attention: 'approval' },
  ]);
  await answer(pane, 'Enter');
  expect((await world.row(pid, { status: 'idle' })).agent_graph.summary.live_children).toBe(0);

  await pane.say(model.on('a turn to escape', { after: gate()[0] }));
  await follows(SCREEN.working, { status: 'working' });
  await answer(pane, 'Escape');
  await world.row(pid, { status: 'idle' });
  await answer(pane, 'C-u');

  await pane.say(
    model.on('a bad key', { failure: { status: 401, error: { code: 401, message: 'API key not valid' } } }),
  );
  expect((await follows(/API key not valid/, { status: 'error' })).turn_failure.kind).toBe('auth');

  await pane.say('/clear');
  await until(() => world.rowOf(pid).gemini.session_id !== first.gemini.session_id);
  await world.row(pid, { status: 'idle' });

  const asked = ['working', 'permission', 'working', 'idle'];
  expect(await statuses()).toEqual([
    ...['idle', ...asked, 'working', 'permission', 'idle', ...asked, ...asked],
    ...['working', 'idle', 'working', 'error', 'idle'],
  ]);
  expect(await rows()).toEqual([[], [pid]]);
  expect(JSON.stringify(world.state())).not.toMatch(/touch|colour|API key/);
});

test('two dialogs from one reply keep it red until both are answered', async ({ world, model, url }) => {
  await world.startDaemon();
  const pane = await start(world, url);
  const { pid, follows } = await onlySession(world, pane);
  await pane.say(model.on('two commands', { tools: [shell('touch first'), shell(HELD_COMMAND)] }));
  await follows(/1 of 2/, { status: 'permission' });
  await answer(pane, 'Enter');
  await follows(/2 of 2/, { status: 'permission' });
  await sleep(SETTLE_MS);
  expect(world.rowOf(pid).status).toBe('permission');
  await pane.press('Enter');
  await until(() => existsSync(world.path('project/started')));
  await world.row(pid, { status: 'working' });
});

test('the dialog for a used-up quota does not stay green, and stopping there is a limit', async ({
  world,
  model,
  url,
}) => {
  await world.startDaemon();
  const pane = await start(world, url);
  const { pid, follows } = await onlySession(world, pane);
  const details = [
    { '@type': 'type.googleapis.com/google.rpc.QuotaFailure', violations: [{ quotaId: 'RequestsPerDay' }] },
  ];
  await pane.say(
    model.on('one too many', { failure: { status: 429, error: { code: 429, message: 'No more', details } } }),
  );
  await follows(/Keep trying/, { status: 'working' });
  await world.row(pid, { status: 'unknown' }, 30_000);
  await pane.press('Down');
  await answer(pane, 'Enter');
  await follows(/exhausted your daily quota/, { status: 'limited' });
});

test('it works on while the daemon is down or frozen, and its status comes back', async ({ world, model, url }) => {
  const pane = await start(world, url);
  await pane.say(model.on('a first command', { tools: [shell('touch first')] }));
  await pane.shows(SCREEN.permission);

  const late = await world.startDaemon();
  const { pid, follows } = await onlySession(world, pane);
  await follows(SCREEN.permission, { status: 'permission' });
  await late.stop('SIGKILL');
  await answer(pane, 'Enter');
  await pane.shows(/All done/);

  const restarted = await world.startDaemon();
  await world.row(pid, { status: 'idle' });
  process.kill(restarted.pid, 'SIGSTOP');
  await pane.say(model.on('a second command', { tools: [shell(HELD_COMMAND)] }));
  await pane.shows(SCREEN.permission);
  process.kill(restarted.pid, 'SIGCONT');
  await world.row(pid, { status: 'permission' });

  await restarted.stop();
  await world.startDaemon();
  expect(world.rowOf(pid).status).toBe('permission');
  await answer(pane, 'Enter');
  await world.row(pid, { status: 'working' });
});

test('with no hooks, the only one in its folder has a status, and a second has none', async ({ world, model, url }) => {
  await world.startDaemon();
  const pane = await start(world, url, { withHooks: false });
  const { pid, follows } = await onlySession(world, pane);
  await pane.say(model.on('a long command', { tools: [shell(HELD_COMMAND)] }));
  await follows(SCREEN.permission, { status: 'permission' });
  await answer(pane, 'Enter');
  await follows(SCREEN.working, { status: 'working' });

  const second = await start(world, url, { withHooks: false });
  await second.say('a plain turn');
  await second.shows(/All done/);
  expect(world.state().sessions.map(({ status }) => status)).toEqual(['working', 'unknown']);
  world.write('project/release', '');
  await world.row(pid, { status: 'idle' });
});

test('a one-shot run is one headless row', async ({ world, model, url }) => {
  await world.startDaemon();
  const rows = await history(world, (sessions) => sessions.map(({ headless }) => headless));
  const [replied, reply] = gate();
  const pane = await geminiShell(world, url);
  await pane.say(`gemini -p '${model.on('a plain turn', { after: replied })}'`);
  const { pid } = await onlySession(world, pane);
  await world.row(pid, { status: 'working' }, 90_000);
  reply();
  await world.gone(pid);
  expect(await rows()).toEqual([[], [true], []]);
});
