import fc from 'fast-check';
import { expect, test, vi } from 'vitest';
import { OpenCodeTracker } from '../../../../integrations/opencode/tracker.ts';
import { opencode } from '../../../../src/seams/agents/opencode/index.ts';
import { parseReport } from '../../../../src/seams/agents/plugin-report.ts';
import { pluginSession, replayPlugin } from '../../../support/plugin-replay.ts';

function start(args = []) {
  const session = pluginSession(opencode, args);
  const tracker = new OpenCodeTracker(session.send);
  const hooks = tracker.hooks();
  const emit = (type, sessionID, properties = {}) => {
    vi.advanceTimersByTime(1);
    void hooks.event({ event: { type, properties: { sessionID, ...properties } } });
  };
  const status = (id, type, more = {}) => emit('session.status', id, { status: { type, ...more } });
  const begin = (id, parentID) => {
    emit('session.created', id, { info: { id, parentID, title: id, agent: 'general' } });
    status(id, 'busy');
  };
  const ask = (id, request = 'p1') =>
    emit('permission.asked', id, { id: request, permission: 'bash', tool: { callID: `call-${request}` } });
  const retry = (id, message, ms = 2000) => status(id, 'retry', { attempt: 1, message, next: Date.now() + ms });
  return { ...session, tracker, hooks, emit, status, begin, ask, retry };
}

test.each([
  ['simple-turn', 'working idle'],
  ['permission-approved', 'working approval working idle'],
  ['permission-rejected', 'working approval working idle'],
  ['question', 'working user_input working idle'],
  ['child-agent', 'working idle'],
  ['message-and-interrupt', 'working idle working idle'],
  ['usage-limit', 'working limited idle'],
])('the recording %s matches its screen, and passes through nothing else', (name, statuses) => {
  const { hooks, shown, history } = start();
  const { screen, session } = replayPlugin(`opencode/${name}.jsonl`, (event) => hooks.event({ event }), shown);
  expect(screen.length).toBeGreaterThan(1);
  expect(session).toEqual(screen);
  expect(history.join(' ')).toBe(`idle ${statuses}`);
});

test('a recorded child keeps its place, and the row has the name, model and context', () => {
  const { hooks, shown, row } = start();
  void hooks['chat.params']({ model: { id: 'mock-model', limit: { context: 100_000 } } });
  replayPlugin('opencode/child-agent.jsonl', (event) => hooks.event({ event }), shown);
  expect(row()).toMatchObject({
    resolved_name: 'Mock title',
    model: 'mock-model',
    context: { used_tokens: 1050, window_tokens: 100_000 },
    agent_graph: { nodes: [{}, { role: 'general', description: 'child task', lifecycle: 'completed' }] },
  });
});

test('it stays red until the last of several requests is answered', () => {
  const { begin, ask, emit, row, shown } = start();
  begin('root');
  begin('child', 'root');
  begin('grandchild', 'child');
  ask('root', 'p1');
  ask('grandchild', 'p2');
  emit('permission.replied', 'root', { requestID: 'p1' });
  expect(row().waiting_for).toEqual({ kind: 'approval', tool: 'bash', child_id: 'grandchild' });
  expect(row().agent_graph.nodes.map(({ parent_id }) => parent_id)).toEqual([undefined, 'root', 'child']);
  emit('permission.replied', 'grandchild', { requestID: 'p2' });
  expect(shown()).toBe('working');
});

test('a request that is never replied to ends with its call, its turn or its project', () => {
  const { begin, ask, emit, status, hooks, history } = start();
  begin('root');
  ask('root');
  emit('message.part.updated', 'root', { part: { type: 'tool', callID: 'other', state: { status: 'error' } } });
  expect(history.at(-1)).toBe('approval');
  emit('message.part.updated', 'root', { part: { type: 'tool', callID: 'call-p1', state: { status: 'error' } } });
  ask('root', 'p2');
  status('root', 'idle');
  status('root', 'busy');
  ask('root', 'p3');
  void hooks.dispose();
  expect(history.join(' ')).toBe('idle working approval working approval idle working approval idle');
});

test('a conversation that was left running still turns the row red', () => {
  const { begin, ask, status, row, shown } = start();
  begin('first');
  begin('second');
  status('second', 'idle');
  expect([row().opencode.session_id, shown()]).toEqual(['second', 'delegating']);
  ask('first');
  expect(row().waiting_for.child_id).toBe('first');
  status('first', 'idle');
  expect(shown()).toBe('idle');
});

test('the row stays with the screen while others are prompted, and the start screen still shows their waits', () => {
  const { tracker, begin, ask, row, shown } = start();
  tracker.show({ info: { id: 'open', title: 'Open' } });
  begin('other');
  expect([row().opencode.session_id, row().resolved_name, shown()]).toEqual(['open', 'Open', 'delegating']);
  ask('open');
  tracker.show('none');
  expect(shown()).toBe('approval');
  expect(row().agent_graph.nodes.map(({ id }) => id)).toEqual(['open', 'open:left', 'other']);
});

test.for([
  [[], /screen plugin is not running/],
  [['--mini'], /--mini/],
  [['serve'], /a server is not told/],
])('with %j and no word from the screen, send and read refuse', async ([args, reason]) => {
  const { observer } = start(args);
  observer.hook({ event: 'report', payload: { children: [], takesCommands: true }, at: Date.now() });
  expect(await observer.send('hello')).toEqual({ outcome: 'unsupported', detail: expect.stringMatching(reason) });
  await expect(observer.replies(1)).rejects.toThrow(reason);
});

test('the first conversation is not its own child, though it works before the screen opens it', () => {
  const { tracker, begin, row } = start();
  tracker.show('none');
  begin('first');
  tracker.show({ info: { id: 'first' } });
  begin('child', 'first');
  expect(row().agent_graph.nodes.map(({ id }) => id)).toEqual(['first', 'child']);
});

test('deleting the newest conversation leaves no other one running for ever', () => {
  const { begin, emit, status, shown } = start();
  begin('first');
  begin('second');
  emit('session.deleted', 'second');
  expect(shown()).toBe('delegating');
  status('first', 'idle');
  expect(shown()).toBe('idle');
});

test('a limit lasts until the model answers, and never hides a red', () => {
  const { begin, ask, emit, status, retry, row, history } = start();
  begin('root');
  retry('root', 'Too Many Requests');
  retry('root', 'The usage limit has been reached');
  expect(row().usage_limit.resets_at).toBeUndefined();
  status('root', 'busy');
  retry('root', 'The usage limit has been reached', 3_600_000);
  expect(Date.parse(row().usage_limit.resets_at)).toBe(Date.now() - 1 + 3_600_000);
  begin('child', 'root');
  retry('child', 'The usage limit has been reached');
  ask('root');
  emit('permission.replied', 'root', { requestID: 'p1' });
  emit('message.part.updated', 'child', { part: { type: 'step-start' } });
  expect(history.join(' ')).toBe('idle working limited working limited approval limited working');
});

test.each([
  [{ name: 'ProviderAuthError' }, 'error'],
  [{ name: 'APIError', data: { message: 'Cannot connect to API' } }, 'error'],
  [{ name: 'APIError', data: { message: 'No', statusCode: 429, responseBody: 'insufficient_quota' } }, 'limited'],
  [{ name: 'ContextOverflowError', data: { message: 'prompt is too long' } }, 'idle'],
])('a turn that ends in %j is %s until the next', (error, expected) => {
  const { begin, emit, status, history } = start();
  begin('root');
  emit('session.error', 'root', { error });
  status('root', 'idle');
  status('root', 'busy');
  status('root', 'idle');
  expect(history).toEqual(['idle', 'working', expected, 'working', 'idle']);
});

test('with --auto, only an approval that stays open is red', () => {
  const { begin, ask, emit, history, shown } = start(['--auto']);
  begin('root');
  ask('root');
  emit('permission.replied', 'root', { requestID: 'p1' });
  vi.advanceTimersByTime(1000);
  ask('root', 'p2');
  expect(history).toEqual(['idle', 'working']);
  vi.advanceTimersByTime(1000);
  expect(shown()).toBe('approval');
});

test('a request is offered whole: its command, its diff, or the input of its tool', () => {
  const { begin, emit, observer } = start();
  const ask = (id, permission, more) =>
    emit('permission.asked', 'root', { id, permission, tool: { callID: id }, ...more });
  const run = (callID, input) =>
    emit('message.part.updated', 'root', { part: { callID, state: { status: 'running', input } } });
  begin('root');
  run('a', { command: 'cd x && make', workdir: '/srv' });
  ask('a', 'bash', { patterns: ['make'], always: ['make *'], metadata: { command: 'cd x && make' } });
  run('b', { content: 'new' });
  ask('b', 'edit', { patterns: ['f'], metadata: { filepath: '/p/f', diff: '-old\n+new' } });
  ask('c', 'db_query', { patterns: ['*'], metadata: {} });
  run('c', { sql: 'drop table users' });
  expect(observer.offers()).toMatchObject([
    { text: 'cd x && make\nworkdir: /srv\npatterns: make', sessionGrant: expect.stringContaining('bash(make *)') },
    { text: '/p/f\ndiff: -old\n  +new\npatterns: f', answers: ['allow', 'deny'] },
    { text: 'sql: drop table users' },
  ]);
});

test('no prompt or error text is sent, and a request only while it is open', () => {
  const { begin, emit, retry, status, sent, shown } = start();
  begin('root');
  emit('message.part.updated', 'root', { part: { type: 'text', text: 'SECRET' } });
  emit('permission.asked', 'root', {
    id: 'p',
    permission: 'bash',
    patterns: ['SECRET'],
    metadata: { command: 'SECRET' },
  });
  emit('question.asked', 'root', { id: 'q', questions: [{ question: 'SECRET' }] });
  retry('root', 'usage limit SECRET');
  emit('session.error', 'root', { error: { name: 'APIError', data: { message: 'SECRET', statusCode: 500 } } });
  status('root', 'idle');
  expect(shown()).toBe('error');
  const withoutWaits = sent.map((line) =>
    JSON.stringify(JSON.parse(line), (key, value) => (key === 'waits' ? [] : value)),
  );
  expect(withoutWaits.join() + sent.at(-1)).not.toContain('SECRET');
});

test('events of any shape never reject, and the next good one is reported', async () => {
  const types = ['session.created', 'session.status', 'session.error', 'message.updated', 'message.part.updated'];
  const value = fc.jsonValue({ maxDepth: 2 });
  const properties = fc.record({
    sessionID: fc.constant('odd'),
    info: value,
    status: value,
    error: value,
    part: value,
  });
  const event = fc.oneof(value, fc.record({ type: fc.constantFrom(...types), properties }));
  const property = fc.asyncProperty(fc.array(event), async (events) => {
    let report: unknown;
    const hooks = new OpenCodeTracker((newest) => {
      report = newest;
    }).hooks();
    for (const event of events) await hooks.event({ event });
    await hooks.event({ event: { type: 'question.asked', properties: { sessionID: 'good', id: 'q' } } });
    expect(parseReport(report).root.waits).toHaveLength(1);
  });
  await fc.assert(property);
});

test.each([
  ['', 'interactive'],
  ['~/src/app -m run --prompt serve', 'interactive'],
  ['attach http://localhost:4096', 'interactive'],
  ['--log-level DEBUG run hello', 'headless'],
  ['serve --port 1', 'standby'],
  ['acp', 'standby'],
  ['mcp list', 'helper'],
  ['--version', 'helper'],
])('opencode %s is %s', (line, role) => {
  expect(opencode.roleOf(line.split(' ').filter(Boolean), {})).toBe(role);
});
