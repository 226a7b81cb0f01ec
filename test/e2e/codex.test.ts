import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { sharedServerPid } from '../../src/seams/agents/codex/host.ts';
import { statusHistory } from '../support/test.ts';
import { until } from '../support/wait.ts';
import { gate } from './support/anthropic-mock.ts';
import { answer, SCREEN, test } from './support/real-codex.ts';

const HELD = 'until [ -e release ]; do sleep 0.05; done; rm release';
const ESCALATED = {
  tool: ['exec_command', { cmd: HELD, sandbox_permissions: 'require_escalated', justification: 'Run?' }],
};
const OPTIONS = ['Red', 'Blue'].map((label) => ({ label, description: label }));
const QUESTION = {
  tool: [
    'request_user_input',
    { questions: [{ id: 'c', header: 'Colour', question: 'Which colour?', options: OPTIONS }] },
  ],
};
const LIMIT = { failure: { status: 429, usedPercent: 100, error: { type: 'usage_limit_reached' } } };

const MODES = [
  { mode: 'the shared server', command: 'codex', flags: [], hooks: false },
  { mode: 'embedded mode', command: 'codex --no-daemon', flags: [], hooks: false },
  { mode: 'hooks with the observer off', command: 'codex', flags: ['-codex-observer', 'off'], hooks: true },
];

/** The command cannot end before it is released, so the green is the keypress's own. */
async function approve(world, { pane, pid }, running = 'working') {
  await answer(pane, 'y');
  await world.row(pid, { status: running });
  world.write('project/release', '');
  return world.row(pid, { status: 'idle' });
}

async function becomes(world, pid, test) {
  await until(
    () => test(world.rowOf(pid)),
    () => JSON.stringify(world.rowOf(pid)),
  );
  return world.rowOf(pid);
}

test.for(MODES)('$mode: the row follows the screen', async ({ command, flags, hooks }, { world, codex }) => {
  const { model } = codex;
  const daemon = await world.startDaemon(flags);
  if (hooks) codex.installHooks();
  const tui = await codex.start(command);
  const { pane, pid } = tui;
  if (!hooks) await world.row(pid, { status: 'idle' });
  const statuses = await statusHistory(world, pid);
  const expected = [hooks ? 'unknown' : 'idle'];

  await pane.say(model.on('a private request', ESCALATED));
  await pane.shows(SCREEN.approval);
  const asking = await world.row(pid, { status: 'permission' });
  expect(asking.waiting_for).toMatchObject({ kind: 'approval' });
  await approve(world, tui);
  expected.push('working', 'permission', 'working', 'idle');
  expect(await world.row(pid, { resolved_name: 'Native title' })).toMatchObject({
    model: 'mock-model',
    context: { used_tokens: 25_840, used_percent: 10 },
    quota: [{ window: 'five_hour', used_percent: 12 }],
  });

  await pane.say(model.on('a declined command', ESCALATED));
  await world.row(pid, { status: 'permission' });
  await answer(pane, 'Escape');
  await world.row(pid, { status: 'idle' });
  const afterDecline = await statuses();
  expect(afterDecline.slice(0, 7)).toEqual([...expected, 'working', 'permission']);
  expect(world.pids()).toEqual([pid]);

  const later = await statusHistory(world, pid);
  model.on('the task of the child', ESCALATED);
  await pane.say(model.on('delegate', { tool: ['spawn_agent', { message: 'the task of the child' }] }));
  await pane.shows(SCREEN.approval);
  const { agent_graph, waiting_for } = await becomes(
    world,
    pid,
    (row) => row.status === 'permission' && row.agent_graph.nodes[0].runtime !== 'unknown',
  );
  expect(agent_graph.nodes[1]).toMatchObject({ id: waiting_for.child_id, attention: 'approval' });
  await approve(world, tui, 'delegating');
  expect((await later()).filter((status) => status === 'idle' || status === 'unknown')).toEqual(['idle', 'idle']);

  const last = await statusHistory(world, pid);
  await pane.say(model.on('too much', LIMIT));
  const { usage_limit } = await world.row(pid, { status: 'limited' });
  expect(Date.parse(usage_limit.resets_at)).toBe(model.resetsAt * 1000);
  await pane.say(model.on('a bad key', { failure: { status: 401 } }));
  expect((await world.row(pid, { status: 'error' })).turn_failure.kind).toBe('auth');
  await pane.press('BTab');
  await pane.say(model.on('ask me', QUESTION));
  await pane.shows(/Which colour/);
  expect((await world.row(pid, { status: 'permission' })).waiting_for.kind).toBe('user_input');
  await answer(pane, 'Enter');
  await world.row(pid, { status: 'idle' });
  expect((await last()).join(' ')).toBe('idle working limited working error working permission working idle');

  await pane.say('/rename chosen');
  await world.row(pid, { resolved_name: 'chosen' });
  await pane.say('/clear');
  if (hooks) await pane.say('after the clear');
  const cleared = await becomes(world, pid, (row) => row.codex.session_id !== asking.codex.session_id);
  expect(cleared.agent_graph.nodes).toHaveLength(1);
  expect(cleared.resolved_name).not.toBe('chosen');
  await world.row(pid, { status: 'idle' });
  await pane.say(`/resume ${asking.codex.session_id}`);
  if (hooks) await pane.shows(/a bad key/).then(() => pane.say('after the resume'));
  await world.row(pid, { resolved_name: 'chosen', status: 'idle' });

  expect(readFileSync(world.statePath, 'utf8') + daemon.log()).not.toMatch(/private|release|internal error/);
});

test('X1, F10, L6: of two TUIs in one folder only the one that asks is red, across restarts', async ({
  world,
  codex,
}) => {
  const daemon = await world.startDaemon();
  codex.installHooks();
  const first = await codex.start();
  const second = await codex.start();
  await world.row(first.pid, { status: 'idle' });
  await world.row(second.pid, { status: 'idle' });
  const firstStatuses = await statusHistory(world, first.pid);

  await second.pane.say(codex.model.on('ask', ESCALATED));
  await second.pane.shows(SCREEN.approval);
  const asking = await world.row(second.pid, { status: 'permission' });
  expect(asking.waiting_for).toEqual({ kind: 'approval', tool: 'Bash' });
  expect(await firstStatuses()).toEqual(['idle']);

  await daemon.stop();
  await world.startDaemon();
  expect(world.rowOf(second.pid)).toMatchObject({ status: 'permission' });
  const rejoined = await becomes(world, second.pid, (row) => row.agent_graph.source === 'codex_app_server');
  expect(rejoined).toMatchObject({ status: 'permission', status_since: asking.status_since });
  const [replied, reply] = gate();
  await first.pane.say(codex.model.on('work', { after: replied }));
  await world.row(first.pid, { status: 'working' });
  expect(world.rowOf(second.pid).status).toBe('permission');
  await approve(world, second);
  expect(world.rowOf(first.pid).status).toBe('working');
  reply();
  await world.row(first.pid, { status: 'idle' });

  const home = join(world.home, '.codex');
  const server = sharedServerPid(home);
  expect((await world.run('codex', ['app-server', 'daemon', 'restart'])).code).toBe(0);
  expect(sharedServerPid(home)).not.toBe(server);
  const isJoined = (pid) => world.rowOf(pid).agent_graph.fresh_until.startsWith('9');
  await until(
    () => isJoined(first.pid) && isJoined(second.pid),
    () => JSON.stringify(world.state()),
    60_000,
  );
  await first.pane.say(codex.model.on('ask again', ESCALATED));
  await world.row(first.pid, { status: 'permission' });
  expect(world.rowOf(second.pid).status).toBe('idle');

  // The turn outlives its TUI, and keeps that TUI's port.
  const thread = world.rowOf(first.pid).codex.session_id;
  process.kill(first.pid, 'SIGKILL');
  await world.gone(first.pid);
  const resumed = await codex.start(`codex resume ${thread}`, SCREEN.approval);
  await world.row(resumed.pid, { status: 'permission' });
  await approve(world, resumed);
  expect(world.pids().sort()).toEqual([second.pid, resumed.pid].sort());

  await second.pane.say('/clear');
  await becomes(world, second.pid, (row) => row.codex.session_id !== asking.codex.session_id);
  await second.pane.say('a thread made after all that');
  const { transcript } = (await world.row(second.pid, { resolved_name: 'Native title' })).codex;
  expect(JSON.parse(readFileSync(transcript, 'utf8').split('\n')[0]).payload.originator).toBe('codex-tui');
});

test('a side chat that asks makes its TUI red, and leaves the conversation as it is', async ({ world, codex }) => {
  await world.startDaemon();
  for (const command of ['codex', 'codex --no-daemon']) {
    const { pane, pid } = await codex.start(command);
    await pane.say('hello');
    await pane.shows(SCREEN.done);
    const before = await world.row(pid, { status: 'idle' });
    await pane.say(`/side ${codex.model.on('on the side', ESCALATED)}`);
    const asking = await world.row(pid, { status: 'permission' });
    expect(asking.codex.session_id).toBe(before.codex.session_id);
    expect(asking.waiting_for.child_id).toBe(asking.agent_graph.nodes[1].id);
  }
});

test('a conversation that Codex does not name is named by a turn that leaves no trace', async ({ world, codex }) => {
  const { model } = codex;
  model.structured.title = undefined;
  model.name = 'fix-the-parser';
  await world.startDaemon(['-codex-autoname-model', 'naming-model']);
  codex.installHooks();
  const { pane, pid } = await codex.start();
  await world.row(pid, { status: 'idle' });
  const statuses = await statusHistory(world, pid);
  await pane.say('the parser is broken');
  const named = await world.row(pid, { resolved_name: 'fix-the-parser' }, 60_000);
  expect(named.display_name).toMatchObject({ origin: 'generated', conversation_id: named.codex.session_id });
  const requests = model.requests.filter((request) => request.model === 'naming-model');
  expect(requests).toHaveLength(1);
  expect(JSON.stringify(requests[0].tools)).not.toMatch(/exec_command|spawn_agent/);
  expect(await statuses()).toEqual(['idle', 'working', 'idle']);
  expect(world.pids()).toEqual([pid]);
  const rollouts = readdirSync(join(world.home, '.codex/sessions'), { recursive: true });
  expect(rollouts.filter((name) => name.endsWith('.jsonl'))).toHaveLength(1);

  await pane.say('/rename mine');
  expect((await world.row(pid, { resolved_name: 'mine' })).display_name).toBeUndefined();
});
