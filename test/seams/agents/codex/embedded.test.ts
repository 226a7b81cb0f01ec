import { appendFileSync, truncateSync } from 'node:fs';
import { expect } from 'vitest';
import { lines, rolloutText } from '../../../support/codex-lines.ts';
import { test } from '../../../support/codex-stage.ts';

async function working(stage, context = lines.context()) {
  const tui = await stage.openTui({ isEmbedded: true });
  const id = await stage.start(tui);
  await stage.log(id, lines.meta(id), lines.started(), context);
  await stage.pass(400);
  return { tui, id };
}

test('of two commands, the one with no process keeps the row red, for as long as it takes', async ({ stage }) => {
  const { tui, id } = await working(stage);
  await stage.log(id, lines.call('plain', 'exec_command', { cmd: 'ls' }), lines.escalated('held'));
  await stage.run(id, 'plain');
  await stage.pass(2000);
  await stage.log(id, lines.output('plain'));
  await stage.pass(48 * 3_600_000);
  expect(tui.row().codex.pending_prompts).toMatchObject([{ call_id: 'held', tool: 'Bash' }]);
  await stage.run(id, 'held');
  await stage.pass(250);
  expect(tui.history).toEqual(['unknown', 'idle', 'working', 'permission', 'working']);
  expect(stage.server.connections).toBe(0);
});

test('an approved command that starts after the last redraw turns the row green', async ({ stage }) => {
  const { tui, id } = await working(stage);
  await stage.log(id, lines.escalated('held'));
  await stage.pass(2000);
  stage.world.write('screen', 'the dialog closes');
  await stage.pass(1000);
  expect(tui.status()).toBe('permission');
  await stage.run(id, 'held', { redraws: false });
  await stage.pass(1000);
  expect(tui.status()).toBe('working');
});

test.for([
  ['a patch', lines.call('c', 'apply_patch'), lines.context(), 'permission'],
  ['a command that a rule holds up', lines.call('c', 'exec_command'), lines.context(), 'permission'],
  ['an MCP call', lines.call('c', 'deploy', {}, 'mcp__ops'), lines.context(), 'unknown'],
  ['a tool that is new', lines.call('c', 'teleport'), lines.context(), 'unknown'],
  ['a wait for a child', lines.call('c', 'wait_agent'), lines.context(), 'working'],
  ['a call that nobody is asked about', lines.call('c', 'deploy'), lines.context('user', 'never'), 'working'],
  ['a command under review', lines.escalated('c'), lines.context('auto_review'), 'working'],
])('%s that has no result after a while', async ([, call, context, status], { stage }) => {
  const { tui, id } = await working(stage, context);
  await stage.log(id, call);
  expect(tui.status()).toBe('working');
  await stage.pass(5000);
  expect(tui.status()).toBe(status);
  await stage.log(id, lines.output('c'));
  expect(tui.status()).toBe('working');
});

test('hooks tell a slow MCP call from one that asks', async ({ stage }) => {
  const { tui, id } = await working(stage);
  const call = { tool_name: 'mcp__ops__deploy', tool_input: { to: 'prod' } };
  await stage.log(id, lines.call('c', 'deploy', call.tool_input, 'mcp__ops'));
  await stage.hook(id, 'PreToolUse', { ...call, tool_use_id: 'c' });
  await stage.pass(5000);
  await stage.hook(id, 'PermissionRequest', call);
  await stage.pass(250);
  await stage.log(id, lines.output('c'));
  expect(tui.history.slice(2)).toEqual(['working', 'permission', 'working']);
});

test("a child's call that may be a wait is not shown as work", async ({ stage }) => {
  const { tui, id } = await working(stage);
  const child = stage.load(tui);
  await stage.pass(400);
  expect(tui.row().codex.session_id).toBe(id);
  await stage.log(child, lines.meta(child, { parent_thread_id: id }), lines.started(), lines.call('c', 'teleport'));
  await stage.log(id, lines.completed());
  await stage.pass(2000);
  await stage.log(child, lines.output('c'));
  expect(tui.history.slice(-3)).toEqual(['delegating', 'unknown', 'delegating']);
});

test('a call whose result was too long to read ends when the model has answered it', async ({ stage }) => {
  const { tui, id } = await working(stage);
  await stage.log(id, lines.call('c', 'screenshot'), lines.response());
  await stage.pass(2000);
  await stage.log(id, lines.response());
  expect(tui.history.slice(-2)).toEqual(['unknown', 'working']);
});

test('X5: a resumed thread is idle, whatever was left open in its rollout', async ({ stage }) => {
  const { tui: earlier, id } = await working(stage);
  await stage.log(id, lines.question('q'), lines.escalated('c'));
  stage.closeTui(earlier);
  const tui = await stage.openTui({ isEmbedded: true });
  await stage.start(tui, { id });
  await stage.pass(5000);
  expect(tui.history).toEqual(['unknown', 'idle']);
  expect(tui.row().model).toBe('mock-model');
});

test('only the end of a huge rollout is read', async ({ stage }) => {
  const { tui, id } = await working(stage);
  const { transcript } = tui.row().codex;
  appendFileSync(transcript, rolloutText(lines.question('skipped')));
  truncateSync(transcript, 8 * 1024 ** 3);
  appendFileSync(transcript, '\n');
  await stage.log(id, lines.completed());
  expect(tui.status()).toBe('idle');
});
