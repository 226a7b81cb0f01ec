import { expect } from 'vitest';
import { lines } from '../../../support/codex-lines.ts';
import { test } from '../../../support/codex-stage.ts';

const MINUTE = 60_000;
const REQUEST = { tool_name: 'Bash', tool_input: { command: 'make', description: 'Build it' } };
const CALL = { tool_name: 'Bash', tool_input: { command: 'make' }, tool_use_id: 'c1' };
const QUESTION = { tool_name: 'request_user_input', tool_input: { questions: [1] }, tool_use_id: 'q1' };

async function prompted(stage, tui, source = 'startup') {
  const id = stage.load(tui);
  await stage.hook(id, 'SessionStart', { source });
  await stage.hook(id, 'UserPromptSubmit');
  return id;
}

async function working(stage) {
  stage.configure(false);
  const tui = await stage.openTui();
  return { tui, id: await prompted(stage, tui) };
}

test('X1, F10: a hook goes by its folder only if one TUI is there, and a bound thread stays bound', async ({
  stage,
}) => {
  const { tui, id } = await working(stage);
  const elsewhere = await stage.openTui({ args: ['-C', stage.world.folder('other')] });
  const neighbour = await stage.openTui();
  await stage.hook(id, 'PreToolUse', QUESTION);
  await stage.pass(500);
  const theirs = await prompted(stage, neighbour);
  expect([tui.status(), neighbour.status()]).toEqual(['permission', 'unknown']);
  stage.closeTui(neighbour);
  await stage.hook(theirs, 'Stop');
  expect(tui.row()).toMatchObject({ status: 'permission', codex: { session_id: id } });
  await stage.hook(stage.load(elsewhere), 'UserPromptSubmit', { cwd: stage.world.folder('other') });
  expect(elsewhere.status()).toBe('working');
});

test('X1: an idle TUI turns grey when a thread starts that may be its own', async ({ stage }) => {
  const { tui, id } = await working(stage);
  await stage.hook(id, 'Stop');
  await stage.openTui();
  await prompted(stage, tui, 'clear');
  expect(tui.status()).toBe('unknown');
});

test('X2: a late hook for the thread before /clear is ignored', async ({ stage }) => {
  const { tui, id } = await working(stage);
  await stage.hook(id, 'SubagentStart', { agent_id: 'child' });
  await stage.hook(id, 'PreToolUse', QUESTION);
  const next = await prompted(stage, tui, 'clear');
  for (const event of ['SessionStart', 'PermissionRequest', 'Stop', 'SessionEnd']) await stage.hook(id, event, REQUEST);
  await stage.pass(MINUTE);
  expect(tui.row()).toMatchObject({ status: 'working', codex: { session_id: next } });
  expect(tui.row().agent_graph.nodes).toHaveLength(1);
});

test('X3, F6: a request that review settles in 30 s is never red, and one that it does not is', async ({ stage }) => {
  const { tui, id } = await working(stage);
  await stage.log(id, lines.context('auto_review'));
  for (const isSettled of [true, false]) {
    await stage.hook(id, 'PreToolUse', CALL);
    await stage.hook(id, 'PermissionRequest', REQUEST);
    await stage.pass(29_000);
    expect(tui.history).not.toContain('permission');
    if (isSettled) await stage.hook(id, 'PostToolUse', CALL);
    await stage.pass(2000);
  }
  expect(tui.history.slice(-2)).toEqual(['working', 'permission']);
});

test('X4: a question is red until its own call ends, whatever else finishes', async ({ stage }) => {
  const { tui, id } = await working(stage);
  await stage.hook(id, 'PreToolUse', QUESTION);
  await stage.pass(500);
  await stage.hook(id, 'PostToolUse', CALL);
  await stage.hook(id, 'PostToolUse', { ...QUESTION, tool_use_id: 'q0' });
  expect(tui.row().waiting_for).toMatchObject({ kind: 'user_input' });
  await stage.hook(id, 'PostToolUse', QUESTION);
  expect(tui.status()).toBe('working');
});

test('X5: a question that does not block outlasts its call and its turn', async ({ stage }) => {
  const { tui, id } = await working(stage);
  for (const event of ['PreToolUse', 'PostToolUse', 'Stop'])
    await stage.hook(id, event, { ...QUESTION, tool_name: 'request_user_input_async' });
  expect(tui.status()).toBe('permission');
  await stage.hook(id, 'UserPromptSubmit');
  expect(tui.status()).toBe('working');
});

test('X6: an approved command is green once its process runs, with no hook to say so', async ({ stage }) => {
  const { tui, id } = await working(stage);
  await stage.log(id, lines.context());
  await stage.hook(id, 'PreToolUse', CALL);
  await stage.hook(id, 'PermissionRequest', REQUEST);
  await stage.run(id, 'another-call');
  await stage.pass(500);
  expect(tui.status()).toBe('permission');
  await stage.run(id, 'c1');
  await stage.pass(250);
  expect(tui.status()).toBe('working');
});

test("X8, F7: children outlive their parent's Stop, and leave its transcript alone", async ({ stage }) => {
  const { tui, id } = await working(stage);
  const { transcript } = tui.row().codex;
  const child = (agent_id) => ({ agent_id, transcript_path: `${stage.world.home}/rollout-${agent_id}.jsonl` });
  for (const name of ['one', 'two']) await stage.hook(id, 'SubagentStart', child(name));
  await stage.hook(id, 'Stop');
  await stage.hook(id, 'UserPromptSubmit', child('one'));
  expect(tui.row()).toMatchObject({ status: 'delegating', codex: { transcript, in_flight_subagents: 2 } });
  for (const name of ['one', 'two']) await stage.hook(id, 'SubagentStop', child(name));
  expect(tui.history.slice(-3)).toEqual(['working', 'delegating', 'idle']);
});

test('X9: hooks and rollout lines that agree leave the row as it is', async ({ stage }) => {
  const { tui, id } = await working(stage);
  const before = JSON.stringify(tui.row());
  for (let step = 0; step < 5; step++) {
    await stage.pass(6000);
    await stage.log(id, lines.response());
    await stage.hook(id, 'PostToolUse', CALL);
    expect(JSON.stringify(tui.row())).toBe(before);
  }
});

test.for([
  ['exec', '--ephemeral'],
  ['app-server', '--stdio'],
])('F9: the hooks of `codex %s` in the same folder reach no row', async (args, { stage }) => {
  const { tui, id } = await working(stage);
  const other = stage.load(tui);
  for (const event of ['SessionStart', 'Stop']) await stage.hook(other, event, { source: 'startup' }, args);
  expect(tui.row()).toMatchObject({ status: 'working', codex: { session_id: id } });
});

test('SessionStart settles idle only if nothing follows, and never after compaction', async ({ stage }) => {
  const { tui, id } = await working(stage);
  await stage.hook(id, 'SessionStart', { source: 'compact' });
  await stage.pass(1000);
  expect(tui.history).toEqual(['unknown', 'working']);
  await stage.hook(stage.load(tui), 'SessionStart', { source: 'clear' });
  await stage.pass(250);
  expect(tui.status()).toBe('idle');
});

test.for([
  ['UserPromptSubmit', 'working', 10 * MINUTE],
  ['PermissionRequest', 'permission', 24 * 60 * MINUTE],
  ['Stop', 'idle', 7 * 24 * 60 * MINUTE],
])('after %s, %s stands for %i ms', async ([event, status, lifetime], { stage }) => {
  const { tui, id } = await working(stage);
  await stage.hook(id, event, REQUEST);
  await stage.pass(lifetime - MINUTE);
  expect(tui.status()).toBe(status);
  await stage.pass(2 * MINUTE);
  expect(tui.status()).toBe('unknown');
});
