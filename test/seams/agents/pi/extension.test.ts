import { expect, test, vi } from 'vitest';
import { PiTracker } from '../../../../integrations/pi/tracker.ts';
import { pi } from '../../../../src/seams/agents/pi/index.ts';
import { pluginSession, replayPlugin } from '../../../support/plugin-replay.ts';

/** Loads the extension for one session, as pi does. */
function load(tracker, id, overrides = {}) {
  const handlers = new Map();
  tracker.attach({ on: (type, handler) => handlers.set(type, handler), sendUserMessage: vi.fn() });
  const context = {
    mode: 'tui',
    model: { id: 'a-model' },
    sessionManager: { getSessionId: () => id, getSessionFile: () => `/s/${id}.jsonl`, getSessionName: () => undefined },
    getContextUsage: () => ({ tokens: 500, contextWindow: 1000 }),
    isIdle: () => false,
    ...overrides,
  };
  return (type, fields = {}) => handlers.get(type)({ type, ...fields }, context);
}

function start(overrides = {}) {
  const session = pluginSession(pi);
  const tracker = new PiTracker(session.send);
  const emit = load(tracker, 'first', overrides);
  emit('session_start');
  return { ...session, tracker, emit };
}

const failure = (errorMessage) => ({ message: { role: 'assistant', stopReason: 'error', errorMessage } });

test.each([
  ['simple-turn', 'working idle'],
  ['extension-confirm', 'working approval working idle'],
  ['message-and-interrupt', 'working idle'],
  ['usage-limit', 'working limited'],
])('the recording %s matches its screen, and passes through nothing else', (name, statuses) => {
  const { emit, shown, history } = start();
  const { screen, session } = replayPlugin(`pi/${name}.jsonl`, (event) => emit(event.type, event), shown);
  expect(screen.length).toBeGreaterThan(1);
  expect(session).toEqual(screen);
  expect(history.join(' ')).toBe(`idle ${statuses}`);
});

test('a recorded limit ends at its reset time, and its text is not sent', () => {
  const { emit, shown, row, sent } = start();
  replayPlugin('pi/usage-limit.jsonl', (event) => emit(event.type, event), shown);
  expect(row().usage_limit.resets_at).toBe('2027-01-02T16:13:40.000Z');
  expect(sent.join()).not.toContain('reached');
  vi.advanceTimersByTime(2 * 3_600_000);
  expect(shown()).toBe('idle');
});

test('a message fails when pi shows no sign of it, and is not sent during a compaction', async () => {
  const { tracker, emit } = start();
  const deadline = new AbortController();
  const command = { type: 'send', text: 'hello' };
  const swallowed = expect(tracker.obey(command, deadline.signal)).rejects.toThrow('aborted');
  emit('message_end', { message: { role: 'user', content: 'something else' } });
  deadline.abort();
  await vi.advanceTimersToNextTimerAsync();
  await swallowed;
  emit('session_before_compact');
  await expect(tracker.obey(command, deadline.signal)).rejects.toThrow('compacts');
});

test('a failure that a retry gets past is never shown', () => {
  const { emit, history } = start();
  emit('agent_start');
  emit('message_end', failure('Connection error.'));
  emit('agent_end');
  vi.advanceTimersByTime(2000);
  emit('agent_start');
  emit('message_end', { message: { role: 'assistant', stopReason: 'stop' } });
  emit('agent_settled');
  expect(history).toEqual(['idle', 'working', 'idle']);
});

test.each([
  ['confirm', undefined, 'approval'],
  ['select', 'bash', 'approval'],
  ['select', undefined, 'user_input'],
  ['custom', 'question', 'user_input'],
])('a %s dialog during the tool %s waits for %s', (kind, toolName, expected) => {
  const { emit, history } = start();
  emit('agent_start');
  if (toolName) emit('tool_execution_start', { toolCallId: 'c', toolName });
  emit('ui_prompt_start', { kind });
  emit('ui_prompt_end');
  expect(history).toEqual(['idle', 'working', expected, 'working']);
});

test('between runs, a menu is idle, a dialog is red and compaction is work', () => {
  const { emit, history } = start();
  for (const kind of ['custom', 'input']) {
    emit('ui_prompt_start', { kind });
    emit('ui_prompt_end');
  }
  emit('session_before_compact');
  emit('session_compact_failed');
  expect(history).toEqual(['idle', 'user_input', 'idle', 'working', 'idle']);
});

test('a session that an extension runs in the same process is a child', () => {
  const { tracker, row, shown } = start();
  const child = load(tracker, 'child', { mode: 'print' });
  child('agent_start');
  expect(row()).toMatchObject({ status: 'delegating', headless: undefined, pi: { session_id: 'first' } });
  child('ui_prompt_start', { kind: 'confirm' });
  expect(row().waiting_for.child_id).toBe('child');
  child('session_shutdown');
  expect(shown()).toBe('idle');
});

test('the next session takes over with no gap, and an unloaded extension leaves no status behind', () => {
  const { tracker, emit, row, history } = start();
  emit('session_shutdown');
  emit('ui_prompt_end');
  load(tracker, 'child', { mode: 'print' })('agent_settled');
  const next = load(tracker, 'second');
  next('session_start');
  vi.advanceTimersByTime(60_000);
  expect(row().pi).toMatchObject({ session_id: 'second', transcript: '/s/second.jsonl' });
  next('session_shutdown');
  vi.advanceTimersByTime(60_000);
  expect(history).toEqual(['idle', 'unknown']);
});

test('a version without agent_settled still comes to rest', () => {
  const { emit, history } = start({ mode: undefined, isIdle: () => true });
  emit('agent_start');
  emit('agent_end');
  vi.advanceTimersByTime(1000);
  expect(history).toEqual(['idle', 'working', 'idle']);
});

test('a context that throws costs the details, not the status or the turn', () => {
  const { emit, shown } = start({ getContextUsage: undefined });
  expect(emit('message_end', { message: null })).toBeUndefined();
  emit('agent_start');
  expect(shown()).toBe('working');
});

test.each([
  ['--model x hello', 'interactive'],
  ['-- --help', 'interactive'],
  ['-p hello', 'headless'],
  ['--mode json hello', 'headless'],
  ['--mode rpc', 'standby'],
  ['install npm:x', 'helper'],
  ['1000', 'helper'],
])('pi %s is %s', (line, role) => {
  expect(pi.roleOf(line.split(' '), {})).toBe(role);
});

test('the extension goes where pi looks for it', () => {
  const pathWith = (PI_CODING_AGENT_DIR) => pi.integration.path({ HOME: '/h', PI_CODING_AGENT_DIR });
  expect([undefined, '~/work', '/w'].map(pathWith)).toEqual(
    ['/h/.pi/agent', '/h/work', '/w'].map((folder) => `${folder}/extensions/switchboard.js`),
  );
});
