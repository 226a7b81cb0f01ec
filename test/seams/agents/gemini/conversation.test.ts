import fc from 'fast-check';
import { expect, onTestFinished, test, vi } from 'vitest';
import { roleOf } from '../../../../src/seams/agents/gemini/command-line.ts';
import { Conversation } from '../../../../src/seams/agents/gemini/conversation.ts';
import { parsePayload } from '../../../../src/seams/agents/gemini/hooks.ts';
import { SilenceWatch } from '../../../../src/seams/agents/gemini/silence.ts';
import { parseEntry } from '../../../../src/seams/agents/gemini/transcript.ts';
import { replaySession } from '../../../support/replay.ts';

const shell = (id, command) => ({ id, name: 'run_shell_command', args: { command } });
const agent = (id, prompt) => ({ id, name: 'invoke_agent', args: { agent_name: `role-${id}`, prompt } });

function start({ hooks = true } = {}) {
  let now = Date.now() - 600_000;
  const tick = () => (now += 100);
  const session = replaySession('gemini', { pid: 7, startedAt: now, cwd: '/p' });
  const conversation = new Conversation(session.current());
  const hook = (event, payload = {}, at = tick()) =>
    session.tell(...conversation.hook(event, parsePayload(payload), at));
  const log = (line, child) => {
    const entry = parseEntry(JSON.stringify({ timestamp: new Date(tick()).toISOString(), ...line }));
    if (entry) session.tell(...(child ? conversation.childEntry(child, entry) : conversation.mainEntry(entry)));
  };
  const calls = (status, list, child) => {
    const toolCalls = list.map((call) => ({ ...call, status, timestamp: new Date(tick()).toISOString() }));
    log({ type: 'gemini', model: 'gemini-x', toolCalls }, child);
  };
  if (hooks) hook('BeforeAgent');
  return {
    ...session,
    hook,
    log,
    calls,
    tick,
    conversation,
    status: () => session.row().status,
    prompt: (text, child) => log({ type: 'user', content: [{ text }] }, child),
    dialog: (type, command) =>
      hook('Notification', { notification_type: 'ToolPermission', details: { type, command } }),
    ended: ({ name, args }) => hook('AfterTool', { tool_name: name, tool_input: args }),
    runs: (commandLine) =>
      session.tell(...conversation.ledger.processesSeen([{ commandLine, startedAt: tick() }], tick())),
  };
}

test('only the process of the command that asked ends its red', () => {
  const { calls, dialog, runs, status } = start();
  calls('scheduled', [shell('a', 'ls')]);
  dialog('exec', 'ls');
  runs('bash -c notify-send tools');
  expect(status()).toBe('permission');
  runs('bash -c (\nls\n)');
  expect(status()).toBe('working');
});

test('the end of a cancelled command, which comes late, does not start the turn again', () => {
  const { calls, log, ended, status } = start();
  calls('scheduled', [shell('a', 'ls')]);
  log({ type: 'info', content: 'Request cancelled.' });
  ended(shell('a', 'ls'));
  calls('cancelled', [shell('a', 'ls')]);
  expect(status()).toBe('idle');
});

test('a late hook of an earlier call does not end a later red', () => {
  const { calls, dialog, hook, tick, status } = start();
  calls('scheduled', [shell('a', 'one'), shell('b', 'two')]);
  const before = tick();
  dialog('exec', 'two');
  hook('AfterTool', { tool_name: 'run_shell_command', tool_input: { command: 'one' } }, before);
  expect(status()).toBe('permission');
});

function withChildren(first, second) {
  const session = start();
  session.calls('scheduled', [agent('x', 'task x'), agent('y', 'task y')]);
  session.prompt('task y', 'kid-y');
  session.prompt('task x', 'kid-x');
  session.calls('scheduled', [first], 'kid-x');
  session.calls('scheduled', [second], 'kid-y');
  return session;
}

test("one child's work does not end another's wait", () => {
  const { dialog, ended, runs, row, status, calls } = withChildren(shell('a', 'one'), shell('b', 'two'));
  dialog('exec', 'two');
  runs('(\none\n)');
  ended(shell('a', 'one'));
  calls('scheduled', [{ id: 'c', name: 'complete_task' }], 'kid-x');
  expect(row().waiting_for).toEqual({ kind: 'approval', tool: 'run_shell_command', child_id: 'kid-y' });
  expect(row().agent_graph.nodes.slice(1)).toMatchObject([
    { id: 'kid-x', role: 'role-x', lifecycle: 'completed' },
    { id: 'kid-y', role: 'role-y', lifecycle: 'running' },
  ]);
  ended(shell('b', 'two'));
  expect(status()).toBe('working');
});

test('a dialog that fits two children names neither, and lasts until both have moved on', () => {
  const { dialog, calls, runs, row, status } = withChildren(shell('a', 'same'), shell('b', 'same'));
  dialog('exec', 'same');
  expect(row().waiting_for.child_id).toBeUndefined();
  runs('(\nsame\n)');
  calls('success', [shell('a', 'same')], 'kid-x');
  expect(status()).toBe('permission');
  calls('cancelled', [shell('b', 'same')], 'kid-y');
  expect(status()).toBe('working');
});

test("Esc ends a child's wait and the child", () => {
  const { dialog, log, row } = withChildren(shell('a', 'one'), shell('b', 'two'));
  dialog('exec', 'one');
  log({ type: 'info', content: 'Request cancelled.' });
  expect(row()).toMatchObject({ status: 'idle', agent_graph: { summary: { live_children: 0 } } });
});

test('a turn whose screen stands still is unknown until it moves, unless it is red', () => {
  vi.useFakeTimers();
  onTestFinished(() => void vi.useRealTimers());
  const session = start();
  const silence = new SilenceWatch(session);
  const after = (ms) => {
    silence.stirred();
    vi.advanceTimersByTime(ms);
    return session.status();
  };
  expect([after(1000), after(60_000), after(1000)]).toEqual(['working', 'unknown', 'working']);
  session.dialog('exec', 'ls');
  expect(after(60_000)).toBe('permission');
  session.ended(shell('a', 'ls'));
  expect(session.status()).toBe('working');
});

test('hooks alone, even with no payload, give red and take it back', () => {
  const { hook, status } = start();
  const after = (event) => {
    hook(event);
    return status();
  };
  expect(['Notification', 'AfterTool', 'AfterAgent'].map(after)).toEqual(['permission', 'working', 'idle']);
});

test('a used-up quota is a limit with its reset time, until the next prompt', () => {
  const { log, hook, row, status } = start();
  log({
    type: 'error',
    content: '[API Error: You have exhausted your capacity on this model. Your quota will reset after 2h.]',
  });
  hook('AfterAgent');
  const { observed_at, resets_at } = row().usage_limit;
  expect(Date.parse(resets_at) - Date.parse(observed_at)).toBe(7_200_000);
  hook('BeforeAgent');
  expect(status()).toBe('working');
});

test('with no hooks, an open call is unknown, and red only if nothing else can hold it up', () => {
  const { prompt, calls, conversation, tell, tick, status } = start({ hooks: false });
  prompt('<session_context>');
  expect(status()).toBe('unknown');
  prompt('hello');
  expect(status()).toBe('working');
  const fetch = { id: 'a', name: 'web_fetch' };
  calls('scheduled', [fetch]);
  tell(...conversation.ledger.stalled(tick()));
  expect(status()).toBe('unknown');
  calls('success', [fetch]);
  calls('scheduled', [{ id: 'b', name: 'write_file' }]);
  tell(...conversation.ledger.stalled(tick()));
  expect(status()).toBe('permission');
});

test("a resumed conversation's past gives its context, but no status", () => {
  const { log, row } = start({ hooks: false });
  const timestamp = '2020-01-01T00:00:00Z';
  const toolCalls = [{ ...shell('a', 'ls'), status: 'scheduled', timestamp }];
  log({ type: 'gemini', timestamp, model: 'gemini-x', tokens: { input: 9 }, toolCalls });
  log({ $set: { summary: 'Fix the build' } });
  expect(row()).toMatchObject({ status: 'unknown', context: { used_tokens: 9 }, resolved_name: 'Fix the build' });
});

test('a line or payload of any shape is read without a throw, and its times are numbers', () => {
  const value = fc.jsonValue({ maxDepth: 2 });
  const or = (...known) => fc.oneof(fc.constantFrom(...known), value);
  const timestamp = or('2027-01-02T00:00:00Z');
  const call = fc.record({ id: or('a'), name: or('b'), status: or('success', 'constructor'), timestamp, args: value });
  const line = fc.record({
    type: or('user', 'gemini', 'info', 'error'),
    timestamp,
    content: value,
    toolCalls: fc.array(call),
  });
  const property = fc.property(fc.oneof(value, line), (input) => {
    const { at = 0, calls = [] } = parseEntry(JSON.stringify(input)) ?? {};
    return [at, parsePayload(input).timestamp ?? 0, ...calls.map((call) => call.at)].every(Number.isFinite);
  });
  fc.assert(property);
});

test.each([
  ['-m mcp -i hooks', {}, 'interactive'],
  ['--resume latest', { GEMINI_CLI_NO_RELAUNCH: 'true' }, 'interactive'],
  ['--resume latest', { GEMINI_CLI_NO_RELAUNCH: 'true', NODE_CHANNEL_FD: '3' }, 'helper'],
  ['--prompt=hello', {}, 'headless'],
  ['--acp', {}, 'helper'],
  ['extensions list', {}, 'helper'],
])('gemini %s with %j is %s', (line, environment, role) => {
  expect(roleOf(line.split(' '), environment)).toBe(role);
});
