import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { history, statusHistory } from '../support/test.ts';
import { sleep, until } from '../support/wait.ts';
import { gate } from './support/anthropic-mock.ts';
import { PROGRAMS } from './support/pane.ts';
import { hookSettings, SCREEN, test } from './support/real-claude.ts';

const QUESTION = {
  question: 'Which colour?',
  header: 'Colour',
  multiSelect: false,
  options: ['Red', 'Blue'].map((label) => ({ label, description: label })),
};
/** Claude Code ignores keys for a moment after it draws a dialog. */
const DIALOG_SETTLE_MS = 800;

const bash = (command) => ({ tool: ['Bash', { command, description: 'Run it' }] });
const UNTIL_RELEASED = 'touch started; until [ -e release ]; do sleep 0.05; done';

/** The screen first, then state.json: it must already agree, or do so promptly. */
function follower(world, pane, pid) {
  return async (pattern, expected) => {
    await pane.shows(pattern);
    return world.row(pid, expected, 1500);
  };
}

async function answer(pane, key) {
  await sleep(DIALOG_SETTLE_MS);
  await pane.press(key);
}

test('with no hooks, state.json follows the screen through a whole session', async ({ world, claude }) => {
  const { model } = claude;
  const { pane, pid } = await claude.start();
  const follows = follower(world, pane, pid);
  const first = await follows(SCREEN.prompt, { status: 'idle' });
  expect(first).toMatchObject({ cwd: world.folder('project'), resolved_name: expect.stringMatching(/^project-/) });
  const statuses = await statusHistory(world, pid);

  const [replied, reply] = gate();
  await pane.say(model.on('a plain turn', { after: replied }));
  await follows(SCREEN.working, { status: 'working' });
  reply();
  await follows(/All done/, { status: 'idle' });
  await until(() => existsSync(first.claude.transcript));

  await pane.say(model.on('a long command', bash(UNTIL_RELEASED)));
  await follows(SCREEN.permission, { status: 'permission' });
  await answer(pane, 'Enter');
  await until(() => existsSync(world.path('project/started')));
  await follows(SCREEN.working, { status: 'working' });
  world.write('project/release', '');
  await follows(/All done[\s\S]*All done/, { status: 'idle' });

  await pane.say(model.on('a command to decline', bash('touch declined')));
  await follows(SCREEN.permission, { status: 'permission' });
  await answer(pane, /(\d)\. No/.exec(await pane.screen())[1]);
  await follows(/Interrupted/, { status: 'idle' });

  await pane.say(model.on('a turn to escape', { after: gate()[0] }));
  await follows(SCREEN.working, { status: 'working' });
  await pane.press('Escape');
  await world.row(pid, { status: 'idle' }, 3000);
  await pane.press('C-u');

  const [continued, carryOn] = gate();
  await pane.say(
    model.on('ask a question', { tool: ['AskUserQuestion', { questions: [QUESTION] }], after: continued }),
  );
  await follows(SCREEN.working, { status: 'working' });
  carryOn();
  await follows(SCREEN.question, { status: 'permission' });
  await answer(pane, 'Enter');
  await follows(/Red[\s\S]*All done/, { status: 'idle' });
  const turns = await statuses();
  expect(turns.join(' ')).toBe(
    'idle working idle working permission working idle working permission idle working idle working permission working idle',
  );

  await pane.say('/hooks');
  await follows(/Esc to/i, { status: 'idle' });
  await answer(pane, 'Escape');
  await pane.shows(/dismissed/);
  await pane.say('/rename my-task');
  await follows(/my-task/, { resolved_name: 'my-task' });
  await pane.say('/clear');
  await until(() => world.rowOf(pid).claude.session_id !== first.claude.session_id);
  await sleep(500);
  expect(world.rowOf(pid)).toMatchObject({ status: 'idle', resolved_name: 'my-task', started_at: first.started_at });

  await pane.press('C-z');
  await follows(/Stopped/, { suspended: true });
  await pane.say('clear; fg');
  await follows(SCREEN.prompt, { suspended: undefined });
  expect(await statuses()).toEqual(turns);

  process.kill(pid, 'SIGKILL');
  await world.gone(pid);
  expect(existsSync(world.path(`.claude/sessions/${pid}.json`))).toBe(true);
});

test('a conversation parked with the left arrow keeps its one row and its true status', async ({ world, claude }) => {
  const { pane, pid } = await claude.start();
  const follows = follower(world, pane, pid);
  const rows = await history(world, (sessions) => sessions.map((session) => session.pid));
  await pane.say('hello');
  const before = await follows(/All done/, { status: 'idle' });
  await until(async () => {
    await answer(pane, 'Left');
    return world.rowOf(pid).claude.session_id !== before.claude.session_id;
  });
  await pane.shows(/enter to return/);
  await answer(pane, 'Enter');
  await pane.shows(/for agents/);
  await pane.say(claude.model.on('a command', bash('touch made')));
  await follows(SCREEN.permission, { status: 'permission' });
  await answer(pane, 'Escape');
  await follows(/Interrupted/, { status: 'idle' });
  expect(await rows()).toEqual([[pid]]);
});

test('L8, L9: a nested claude -p has its own headless row, and claude mcp has none', async ({ world, claude }) => {
  const { pane, pid } = await claude.start({ settings: hookSettings() });
  const { claude: block } = await world.row(pid, { status: 'idle' });
  await (await claude.shell({ settings: hookSettings() })).say('claude mcp serve');
  const ids = await history(world, (sessions) => sessions.find((session) => session.pid === pid).claude.session_id);

  const [replied, reply] = gate();
  claude.model.on('inner-task', { after: replied });
  await pane.say(claude.model.on('start another', bash('claude -p inner-task')));
  await pane.shows(SCREEN.permission);
  await answer(pane, 'Enter');
  const nested = await until(() => world.pids().find((other) => other !== pid));
  expect(await world.row(nested, { status: 'working' })).toMatchObject({ headless: true });
  expect(world.pids()).toEqual([pid, nested]);
  reply();
  await world.gone(nested);
  await world.row(pid, { status: 'idle' });
  expect(await ids()).toEqual([block.session_id]);
});

test('in a sandbox with its own pids and its own config folder', async ({ world, claude }) => {
  const sandbox = `bwrap --dev-bind / / --unshare-pid --proc /proc --tmpfs ~/.claude --ro-bind ~/.claude/settings.json ~/.claude/settings.json`;
  const { pane, pid } = await claude.start({ command: `${sandbox} claude` });
  await pane.say(claude.model.on('a command', bash('touch made')));
  await follower(world, pane, pid)(SCREEN.permission, { status: 'permission' });
  expect(world.pids()).toEqual([pid]);
  expect(existsSync(world.path('.claude/sessions'))).toBe(false);
});

test('two sandboxes that mix their statuses in one file are unknown, not wrong', async ({ world, claude }) => {
  const command = 'bwrap --dev-bind / / --unshare-pid --proc /proc claude';
  const first = await claude.start({ command });
  await world.row(first.pid, { status: 'idle' });
  const second = await claude.start({ command });
  const statuses = await statusHistory(world, second.pid);
  await first.pane.say(claude.model.on('a command', bash('touch made')));
  await first.pane.shows(SCREEN.permission);
  await world.row(first.pid, { status: 'unknown' });
  expect(await statuses()).toEqual(['unknown']);
});

test('a release with no status in its file is followed by hooks and its transcript', async ({ world, claude }) => {
  const command = `node ${join(PROGRAMS, 'claude-code-without-status/cli.js')}`;
  const { pane, pid } = await claude.start({ command, settings: hookSettings() });
  const follows = follower(world, pane, pid);
  await world.row(pid, { status: 'idle' });
  await pane.say(claude.model.on('a command to decline', bash('touch declined')));
  await follows(SCREEN.permission, { status: 'permission' });
  await answer(pane, 'Escape');
  await follows(/Interrupted/, { status: 'idle' });
  await pane.say(claude.model.on('a command to approve', bash('touch approved')));
  await follows(SCREEN.permission, { status: 'permission' });
  await answer(pane, 'Enter');
  expect(await follows(/All done/, { status: 'idle' })).not.toHaveProperty('headless');
});

test('L4: a new session on a dead one’s pid ignores the file that it left', async ({ world, claude }) => {
  const { pane, pid } = await claude.start();
  await pane.say(claude.model.on('a command', bash('touch made')));
  const old = await world.row(pid, { status: 'permission' });
  process.kill(pid, 'SIGKILL');
  await until(() => !existsSync(`/proc/${pid}`));

  const standIn = world.installStandIn('other/claude');
  const reborn = await until(() => {
    writeFileSync('/proc/sys/kernel/ns_last_pid', `${pid - 1}`);
    const child = world.spawn(standIn, ['-p']);
    return child.pid === pid ? child : void child.kill();
  });
  reborn.stdin.write('switchboard-ctl hook Notification </dev/null\n');
  const row = await world.row(pid, { headless: true });
  expect(row.status).toBe('unknown');
  expect(row.started_at).not.toBe(old.started_at);
});
