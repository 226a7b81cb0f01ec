import { expect } from 'vitest';
import { lines, newThreadId } from '../../../support/codex-lines.ts';
import { test } from '../../../support/codex-stage.ts';
import { until } from '../../../support/wait.ts';

const WAITING = { type: 'active', activeFlags: ['waitingOnApproval'] };
const BASH = { tool_name: 'Bash', tool_input: { command: 'make' } };

async function working(stage) {
  const tui = await stage.openTui();
  const id = await stage.start(tui);
  await stage.status(id, 'active');
  await stage.log(id, lines.started(), lines.context());
  return { tui, id };
}

async function spawnChild(stage, tui, parentThreadId, agentNickname = 'Ada') {
  const id = await stage.start(tui, { parentThreadId, agentNickname });
  await stage.status(id, 'active');
  return id;
}

test('it connects only once the server has a thread and a TUI, whoever else is there', async ({ stage }) => {
  const tui = await stage.openTui({ connects: false });
  await stage.server.admit();
  await stage.start(tui);
  await stage.pass(1000);
  expect(stage.server.connections).toBe(0);
  expect(stage.adapter.health()).toMatchObject({ mode: 'auto', connection: 'waiting', unbound: 1 });
  await stage.openTui();
  await stage.pass(2000);
  expect(tui.status()).toBe('idle');
  expect(stage.adapter.health()).toMatchObject({ connection: 'connected', joined: 1, unbound: 1 });
});

test('with the observer off it never connects', async ({ stage }) => {
  stage.configure(false);
  const { tui } = await working(stage);
  expect([stage.server.connections, tui.status(), stage.adapter.health().mode]).toEqual([0, 'unknown', 'off']);
});

test('while nothing waits, it answers no request and asks nothing that changes a thread', async ({ stage }) => {
  const { tui, id } = await working(stage);
  const threadId = await spawnChild(stage, tui, id);
  for (const request of [1, 2, 99])
    stage.server.send({ id: request, method: 'item/commandExecution/requestApproval', params: { threadId } });
  await stage.pass(60_000);
  expect([...new Set(stage.server.received.map(({ method }) => method))].join(' ')).toBe(
    'initialize initialized thread/loaded/list thread/read mcpServerStatus/list thread/unsubscribe',
  );
});

test('X1, F10: two TUIs in one folder each keep their own thread, whatever the hooks descend from', async ({
  stage,
}) => {
  const [first, second] = [await working(stage), await working(stage)];
  await stage.hook(second.id, 'PermissionRequest', BASH);
  await stage.status(second.id, 'active', 'waitingOnApproval');
  await stage.hook(first.id, 'SessionStart', { source: 'startup' });
  await stage.hook(first.id, 'PostToolUse', BASH);
  expect(first.tui.row()).toMatchObject({ status: 'working', codex: { session_id: first.id } });
  expect(second.tui.row()).toMatchObject({ status: 'permission', waiting_for: { tool: 'Bash' } });
});

test("another client's thread in the same folder is no TUI's", async ({ stage }) => {
  const { tui, id } = await working(stage);
  const foreign = await stage.start(tui, { port: 1 });
  await stage.hook(foreign, 'SessionStart', { source: 'startup' });
  await stage.status(foreign, 'active', 'waitingOnApproval');
  expect(tui.row()).toMatchObject({ status: 'working', codex: { session_id: id } });
});

test('X2: after /clear the old name and children are gone, and a resume brings the name back', async ({ stage }) => {
  const { tui, id } = await working(stage);
  await spawnChild(stage, tui, id);
  stage.server.send({ method: 'thread/name/updated', params: { threadId: id, threadName: 'Old' } });
  await stage.status(id, 'idle');
  expect(tui.row()).toMatchObject({ status: 'delegating', resolved_name: 'Old' });
  const next = await stage.start(tui);
  await stage.hook(id, 'PermissionRequest', BASH);
  await stage.pass(31_000);
  expect(tui.row()).toMatchObject({ status: 'idle', resolved_name: undefined, codex: { session_id: next } });
  expect(tui.row().agent_graph.nodes).toHaveLength(1);
  stage.server.send({ method: 'thread/goal/cleared', params: { threadId: id } });
  await stage.pass(1);
  expect(tui.row()).toMatchObject({ resolved_name: 'Old', codex: { session_id: id } });
});

test('a wait in a thread that the TUI has left still shows', async ({ stage }) => {
  const { tui, id } = await working(stage);
  await stage.status(await stage.start(tui), 'active');
  await stage.status(id, 'active', 'waitingOnUserInput');
  expect(tui.row()).toMatchObject({ status: 'permission', codex: { session_id: id } });
});

test("`codex resume ID` takes a thread that still has a dead TUI's port", async ({ stage }) => {
  const id = newThreadId();
  const tui = await stage.openTui({ args: ['resume', id] });
  stage.load(tui, { id, port: 1, status: WAITING });
  await stage.pass(400);
  expect(tui.status()).toBe('permission');
});

test('X3, F6: a request that the server does not put to the user is never red, however slow its review', async ({
  stage,
}) => {
  const { tui, id } = await working(stage);
  await stage.log(id, lines.context('auto_review'), lines.escalated('c1'));
  await stage.hook(id, 'PermissionRequest', BASH);
  await stage.pass(120_000);
  expect(tui.history).not.toContain('permission');
  await stage.status(id, 'active', 'waitingOnApproval');
  expect(tui.status()).toBe('permission');
});

test('X5: a question that does not block is red until the next prompt', async ({ stage }) => {
  const { tui, id } = await working(stage);
  await stage.log(id, lines.question('q1'), lines.response(), lines.completed());
  await stage.status(id, 'idle');
  expect(tui.row()).toMatchObject({ status: 'permission', waiting_for: { kind: 'user_input' } });
  await stage.status(id, 'active');
  await stage.log(id, lines.started(), lines.prompt('Red'));
  expect(tui.status()).toBe('working');
});

test('X6: green comes at the approval, and the next wait is not described by the last', async ({ stage }) => {
  const { tui, id } = await working(stage);
  await stage.hook(id, 'PermissionRequest', BASH);
  await stage.status(id, 'active', 'waitingOnApproval');
  await stage.status(id, 'active');
  expect(tui.status()).toBe('working');
  await stage.status(id, 'active', 'waitingOnUserInput');
  expect(tui.row().waiting_for).toEqual({ kind: 'user_input' });
});

test("X7: a child's usage limit covers a leftover flag and pauses the children, until it resets", async ({ stage }) => {
  const { tui, id } = await working(stage);
  const [child] = [await spawnChild(stage, tui, id), await spawnChild(stage, tui, id, 'Bo')];
  await stage.status(id, 'active', 'waitingOnApproval');
  const resetsAt = Math.ceil(Date.now() / 1000) + 600;
  await stage.log(child, lines.quota(100, resetsAt), lines.failed('usage_limit_exceeded'));
  expect(tui.row()).toMatchObject({ status: 'limited', agent_graph: { summary: { paused_children: 1 } } });
  expect(Date.parse(tui.row().usage_limit.resets_at)).toBe(resetsAt * 1000);
  await stage.status(id, 'idle');
  await stage.pass(602_000);
  expect(tui.status()).toBe('delegating');
});

test('X7: a leftover flag that is found later does not lift the limit', async ({ stage }) => {
  const tui = await stage.openTui();
  const id = stage.load(tui, { status: WAITING });
  stage.append(id, lines.started(), lines.failed('usage_limit_exceeded'));
  await stage.pass(400);
  expect(tui.history).toEqual(['unknown', 'limited']);
});

test.for([
  [{ response_stream_disconnected: { http_status_code: null } }, 'error', 'unreachable'],
  [{ http_connection_failed: { http_status_code: 401 } }, 'error', 'auth'],
  ['context_window_exceeded', 'idle', undefined],
])('X7: a turn that fails with %j is %s, with nothing between', async ([info, status, kind], { stage }) => {
  const { tui, id } = await working(stage);
  await stage.status(id, 'systemError');
  await stage.log(id, lines.failed(info));
  expect(tui.history.slice(-3)).toEqual(['idle', 'working', status]);
  expect(tui.row().turn_failure?.kind).toBe(kind);
});

test('X9: readings that mean the same leave the row as it is', async ({ stage }) => {
  const { tui, id } = await working(stage);
  const before = JSON.stringify(tui.row());
  for (const tool_use_id of ['a', 'b', 'c']) {
    await stage.pass(7000);
    await stage.hook(id, 'PreToolUse', { ...BASH, tool_use_id });
    await stage.status(id, 'active');
    await stage.log(id, lines.response());
    await stage.hook(id, 'PostToolUse', { ...BASH, tool_use_id });
    expect(JSON.stringify(tui.row())).toBe(before);
  }
});

test('F7: children and grandchildren are live after their parent stops, and the one that asks is named', async ({
  stage,
}) => {
  const { tui, id } = await working(stage);
  const child = await spawnChild(stage, tui, id);
  const grandchild = await spawnChild(stage, tui, child, 'Bo');
  await stage.status(id, 'idle');
  expect(tui.row()).toMatchObject({ status: 'delegating', codex: { in_flight_subagents: 2 } });
  await stage.status(grandchild, 'active', 'waitingOnApproval');
  await stage.log(grandchild, lines.response());
  expect(tui.row().waiting_for.child_id).toBe(grandchild);
  expect(tui.row().agent_graph.nodes[2]).toMatchObject({ nickname: 'Bo', parent_id: child });
  await stage.status(grandchild, 'notLoaded');
  await stage.status(child, 'idle');
  expect(tui.history.slice(-4)).toEqual(['delegating', 'permission', 'delegating', 'idle']);
});

test('a lost link keeps its last word briefly, is retried ever less often, and then reads afresh', async ({
  stage,
}) => {
  const { tui, id } = await working(stage);
  await stage.status(id, 'active', 'waitingOnApproval');
  stage.server.refuses = true;
  stage.server.dropClients();
  await until(() => stage.adapter.health().connection === 'retrying');
  for (let second = 0; second < 9; second++) await stage.pass(1000);
  expect(tui.status()).toBe('permission');
  for (let second = 0; second < 40; second++) await stage.pass(1000);
  expect(tui.status()).toBe('unknown');
  expect(stage.server.connections).toBeGreaterThan(4);
  expect(stage.server.connections).toBeLessThan(10);
  stage.server.refuses = false;
  await stage.status(id, 'active');
  await stage.pass(30_000);
  expect(tui.status()).toBe('working');
});

test('a status of a new shape is unknown, and a new kind of wait is red', async ({ stage }) => {
  const { tui, id } = await working(stage);
  await stage.status(id, 'active', 'waitingOnSomethingNew');
  expect(tui.status()).toBe('permission');
  await stage.status(id, 'somethingNew');
  await stage.pass(12_000);
  expect(tui.status()).toBe('unknown');
});
