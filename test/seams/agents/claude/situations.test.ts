import { describe, expect, test, vi } from 'vitest';
import { ClaudeRig } from '../../../support/claude-rig.ts';
import { entries } from '../../../support/stand-in-claude.ts';

vi.mock('../../../../src/seams/process/inotify.ts', { spy: true });

const MINUTE = 60_000;
const HOUR = 60 * MINUTE;
const make = { tool_name: 'Bash', tool_input: { command: 'make' } };
const useMake = (id) => entries.toolUse(id, 'Bash', make.tool_input);
const turnEnd = { type: 'system', subtype: 'turn_duration' };
const notice = (id, status) => `<task-notification>\n<task-id>${id}</task-id>\n<status>${status}</status>`;
const nodeOf = (rig, id) => rig.row.agent_graph.nodes.find((node) => node.id === id);

/** A turn in progress, known from hooks alone. */
function working() {
  const rig = new ClaudeRig();
  rig.wait(10_000);
  rig.hook('UserPromptSubmit');
  rig.log(entries.user('go'));
  rig.wait(5000);
  return rig;
}

function delegating(...children) {
  const rig = working();
  for (const agent_id of children) {
    rig.hook('SubagentStart', { agent_id, agent_type: 'Explore' });
    rig.meta(agent_id);
  }
  rig.hook('Stop');
  return rig;
}

/** A turn in progress, known from the session file alone. */
function busy() {
  const rig = new ClaudeRig();
  rig.record('busy');
  rig.log(entries.user('go'));
  return rig;
}

describe('turns, from hooks and the transcript', () => {
  test.for(['hook first', 'lines first'])(
    'C1: an interrupt dated before the hook arrived ends the turn (%s)',
    (order) => {
      const rig = working();
      rig.hook('Stop');
      rig.wait(10_000);
      if (order === 'hook first') rig.hook('UserPromptSubmit');
      rig.log(entries.user('go'), { agoMs: 1200 });
      rig.log(entries.interrupt(), { agoMs: 200 });
      if (order === 'lines first') rig.hook('UserPromptSubmit');
      expect(rig.status).toBe('idle');
      rig.hook('UserPromptSubmit');
      expect(rig.status).toBe('working');
    },
  );

  test('C2: Esc before the first token leaves no marker, and the session file says idle', () => {
    const rig = busy();
    rig.hook('UserPromptSubmit');
    rig.record('idle');
    expect(rig.status).toBe('idle');
  });

  test('C3: silence keeps a turn green', () => {
    const rig = working();
    rig.wait(3 * HOUR);
    expect(rig.status).toBe('working');
  });

  test("C4, C5: a turn's earlier lines undo neither its Stop nor its prompt", () => {
    const rig = working();
    rig.hook('PermissionRequest', make);
    rig.log(useMake('call'), { agoMs: 100 });
    expect(rig.status).toBe('permission');
    rig.hook('Stop');
    rig.log(useMake('other'), { agoMs: 100 });
    expect(rig.status).toBe('idle');
  });

  test('C6: local commands and notes leave it idle', () => {
    const rig = delegating();
    for (const text of ['<bash-input>ls</bash-input>', '<local-command-stdout>x']) rig.log(entries.user(text));
    rig.log({ ...entries.user('note'), isMeta: true });
    rig.log({ ...entries.user(notice('shell', 'completed')), queueTranscriptOnly: true });
    expect([rig.status, rig.row.agent_graph.nodes.length]).toEqual(['idle', 1]);
  });

  test('C18: a final answer ends a turn whose Stop was lost, unless work follows', () => {
    const rig = working();
    rig.log(entries.answer());
    expect(rig.status).toBe('idle');
    rig.log(useMake('call'));
    expect(rig.status).toBe('working');
  });

  test('with neither hooks nor a status in the file, an open call is unknown rather than green', () => {
    const rig = new ClaudeRig();
    rig.record(undefined);
    const steps = [entries.user('go'), useMake('call'), entries.toolResult('call'), entries.answer()];
    expect(steps.map((entry) => rig.log(entry) ?? rig.status)).toEqual(['working', 'unknown', 'working', 'idle']);
  });

  test('L10, F8: the row follows /clear though the file lags, and late hooks for the old conversation are ignored', () => {
    const rig = delegating('a');
    rig.record(undefined);
    rig.hook('SessionStart', { session_id: 'c2', source: 'clear' });
    rig.record(undefined, { name: 'still-the-old-id' });
    rig.hook('PermissionRequest', { session_id: 'c1' });
    expect(rig.row).toMatchObject({
      status: 'idle',
      claude: { session_id: 'c2' },
      agent_graph: { nodes: [{ id: 'c2' }] },
    });
    rig.hook('SessionStart', { session_id: 'c1', source: 'resume' });
    expect(rig.row.claude.session_id).toBe('c1');
  });
});

describe('prompts', () => {
  test.for([
    [[], 'idle'],
    [['a'], 'delegating'],
  ])('C7: a decline with children %j is %s', ([children, status]) => {
    const rig = delegating(...children);
    rig.hook('PermissionRequest', make);
    rig.log(entries.interrupt());
    expect(rig.status).toBe(status);
  });

  test('C8: an approved call goes straight to green', () => {
    const rig = working();
    rig.hook('PermissionRequest', make);
    rig.hook('PostToolUse', { ...make, tool_use_id: 'call' });
    expect(rig.status).toBe('working');
  });

  test('C9, F5: a question is red from PreToolUse, once, and its rewritten answer clears it', () => {
    const rig = working();
    const ask = { tool_name: 'AskUserQuestion', tool_input: { questions: [1] } };
    rig.hook('PreToolUse', { ...ask, tool_use_id: 'q' });
    expect(rig.row.waiting_for).toEqual({ kind: 'user_input', tool: 'AskUserQuestion' });
    rig.hook('PermissionRequest', ask);
    expect(rig.row.claude.pending_prompts).toHaveLength(1);
    rig.hook('PostToolUse', { ...ask, tool_use_id: 'q', tool_input: { questions: [1], answers: [2] } });
    expect(rig.status).toBe('working');
  });

  test("C9: with no PreToolUse, the call's result in the transcript clears it", () => {
    const rig = working();
    rig.hook('PermissionRequest', { tool_name: 'ExitPlanMode', tool_input: { plan: 'p' } });
    rig.log(entries.toolUse('plan', 'ExitPlanMode', { plan: 'p' }), { agoMs: 50 });
    expect(rig.status).toBe('permission');
    rig.log(entries.toolResult('plan'));
    expect(rig.status).toBe('working');
  });

  test("C10, C11, C13: a child's prompt stands through others' work and a silent night", () => {
    const rig = delegating('a', 'b');
    rig.hook('PermissionRequest', { ...make, agent_id: 'a' });
    const { status_since } = rig.row;
    rig.log(useMake('call-a'), { child: 'a', agoMs: 50 });
    rig.hook('PostToolUse', { ...make, agent_id: 'b', tool_use_id: 'call-b' });
    rig.hook('UserPromptSubmit');
    rig.log(entries.answer());
    rig.hook('Stop');
    rig.wait(9 * HOUR);
    expect(rig.row).toMatchObject({ status: 'permission', status_since, claude: { pending_writers: ['a'] } });
    expect(['a', 'b', 'c1'].map((id) => nodeOf(rig, id).attention)).toEqual(['approval', 'none', 'none']);
  });

  test('C12: it is red until the last of several is answered', () => {
    const rig = delegating('a');
    const calls = [make, { ...make, tool_input: { command: 'test' } }, { ...make, agent_id: 'a' }];
    for (const call of calls) rig.hook('PermissionRequest', call);
    expect(calls.map((call) => rig.hook('PostToolUse', call) ?? rig.status)).toEqual([
      'permission',
      'permission',
      'working',
    ]);
  });

  test('C14: a waiting child that is killed takes its prompt with it', () => {
    const rig = delegating('a');
    rig.hook('PermissionRequest', { ...make, agent_id: 'a' });
    rig.meta('a', { stoppedByUser: true });
    expect([rig.status, nodeOf(rig, 'a').lifecycle]).toEqual(['idle', 'interrupted']);
  });

  test('C14: a prompt is dropped once the main transcript has been unreadable for 30 s, and not while it can be read', () => {
    const rig = working();
    rig.hook('PermissionRequest', make);
    rig.wait(HOUR);
    expect(rig.status).toBe('permission');
    rig.change(rig.projectPath('c1.jsonl'));
    rig.wait(30_000);
    expect(rig.status).toBe('unknown');
  });
});

describe('with no hooks, the wait is pinned on', () => {
  function twoChildren() {
    const rig = busy();
    for (const child of ['a', 'b']) rig.meta(child);
    rig.log(entries.toolUse('spawn', 'Agent', {}));
    rig.log(useMake('call-a'), { child: 'a' });
    return rig;
  }

  test('the child whose call came with it, not one whose command has long been running', () => {
    const rig = twoChildren();
    rig.wait(MINUTE);
    rig.record('waiting');
    expect(rig.row.waiting_for).toEqual({ kind: 'approval' });
    rig.log(useMake('call-b'), { child: 'b', agoMs: 180 });
    rig.wait(MINUTE);
    expect(rig.row.claude.pending_writers).toEqual(['b']);
  });

  test('the child whose dialog was queued behind an approved one', () => {
    const rig = twoChildren();
    rig.record('waiting');
    rig.wait(10_000);
    rig.log(useMake('call-b'), { child: 'b' });
    rig.wait(10_000);
    rig.record('busy');
    rig.record('waiting');
    rig.wait(1000);
    expect(rig.row.claude.pending_writers).toEqual(['b']);
  });

  test('the root, when two children could be meant', () => {
    const rig = twoChildren();
    rig.log(useMake('call-b'), { child: 'b' });
    rig.record('waiting');
    expect(rig.row).toMatchObject({ status: 'permission', claude: { pending_writers: ['main'] } });
  });
});

describe('children', () => {
  test('C15, C16, F7: the root delegates until the last one ends, whatever the Agent call returned', () => {
    const rig = delegating('a', 'b');
    rig.log(entries.toolResult('spawn', 'Async agent launched successfully'));
    expect(rig.row).toMatchObject({ status: 'delegating', claude: { in_flight_subagents: 2 } });
    expect(['a', 'b'].map((agent_id) => rig.hook('SubagentStop', { agent_id }) ?? rig.status)).toEqual([
      'delegating',
      'idle',
    ]);
  });

  test('C15: a workflow delegates between its agents too, and their prompts stay out of the state', () => {
    const rig = delegating();
    const folder = 'subagents/workflows/wf_1';
    rig.change(rig.projectPath('c1/workflows/scripts/review-all-wf_1.js'), '');
    for (const child of ['a', 'b']) rig.meta(child, { description: 'SECRET-PROMPT' }, folder);
    rig.log(entries.answer(), { child: 'a', folder });
    expect(rig.row.claude.workflows).toEqual([
      { run_id: 'wf_1', name: 'review-all', agents_started: 2, agents_done: 1, in_flight: 1 },
    ]);
    expect(JSON.stringify(rig.row)).not.toContain('SECRET');
    rig.log(entries.answer(), { child: 'b', folder });
    expect(rig.status).toBe('delegating');
    rig.change(rig.projectPath('c1/workflows/wf_1.json'), '{}');
    expect([rig.status, rig.row.claude.workflows]).toEqual(['idle', undefined]);
  });

  test.for([
    ['a hand-back', (rig) => rig.log(entries.toolUse('back', 'SubagentHandback', {}), { child: 'a' })],
    [
      'a notice',
      (rig) => rig.log({ type: 'queue-operation', operation: 'enqueue', content: notice('a', 'completed') }),
    ],
    ['SubagentStop', (rig) => rig.hook('SubagentStop', { agent_id: 'a' })],
    ['its meta file', (rig) => rig.meta('a', { finished: true })],
  ])('C17: %s ends a child, and later work reopens it', ([, end]) => {
    const rig = delegating('a');
    end(rig);
    rig.log(entries.toolResult('back'), { child: 'a' });
    expect([rig.status, nodeOf(rig, 'a').lifecycle]).toEqual(['idle', 'completed']);
    rig.wait(MINUTE);
    rig.log(useMake('again'), { child: 'a' });
    expect(rig.status).toBe('delegating');
  });

  test('C22: an unreadable folder keeps the graph until a deadline that failed reads never renew', () => {
    const rig = delegating('a');
    rig.change(rig.projectPath('c1/subagents'));
    rig.wait(29_000);
    expect(rig.row).toMatchObject({ status: 'delegating', agent_graph: { complete: false } });
    rig.wait(2000);
    expect([rig.status, nodeOf(rig, 'a').lifecycle]).toEqual(['unknown', 'unknown']);
    rig.wait(HOUR);
    expect(rig.status).toBe('unknown');
    rig.meta('a');
    expect(rig.status).toBe('delegating');
  });

  test('nest depth first, and none outlives an idle session file', () => {
    const rig = busy();
    rig.meta('z', { name: 'alpha' });
    rig.meta('y', { name: 'beta' });
    rig.meta('leaf', { parentAgentId: 'z' });
    rig.log(turnEnd);
    expect(rig.row.agent_graph.nodes.map(({ id, parent_id }) => `${parent_id}>${id}`)).toEqual([
      'undefined>c1',
      'c1>z',
      'z>leaf',
      'c1>y',
    ]);
    expect(rig.status).toBe('delegating');
    rig.record('idle');
    rig.record('busy');
    expect(rig.row).toMatchObject({ status: 'working', agent_graph: { summary: { live_children: 0 } } });
  });

  test('a prompt typed while they work is working at once', () => {
    const rig = busy();
    rig.meta('a');
    rig.log(turnEnd);
    rig.record('busy', { promptedAt: Date.now() + 1, statusUpdatedAt: Date.now() - 100 });
    expect(rig.status).toBe('working');
  });
});

describe('limits and failures', () => {
  const limit = {
    error: 'rate_limit',
    last_assistant_message: "You've hit your session limit · resets 1:20pm (America/Los_Angeles)",
  };
  const offline = { error: 'server_error', last_assistant_message: 'API Error: getaddrinfo EAI_AGAIN api.example.com' };

  test('C19: a limit lasts until its time in its zone', () => {
    const rig = working();
    rig.hook('StopFailure', limit);
    expect(rig.row).toMatchObject({
      status: 'limited',
      usage_limit: { resets_at: '2027-01-02T21:20:00.000Z', source: 'claude_stop_failure' },
    });
    rig.wait(Date.parse('2027-01-02T21:19:59Z') - Date.now());
    expect(rig.status).toBe('limited');
    rig.wait(1000);
    expect([rig.status, rig.row.usage_limit]).toEqual(['idle', undefined]);
  });

  test.for([
    [limit, 'limited', undefined],
    [offline, 'error', 'unreachable'],
    [{ error: 'authentication_failed' }, 'error', 'auth'],
  ])('C19, C20: %j pauses the children until the session acts', ([failure, status, kind]) => {
    const rig = delegating('a');
    rig.hook('StopFailure', failure);
    rig.wait(HOUR);
    expect([rig.row.turn_failure?.kind, rig.row.claude.in_flight_subagents]).toEqual([kind, undefined]);
    expect(rig.row.agent_graph.summary).toMatchObject({ status, live_children: 0, paused_children: 1 });
    rig.hook('UserPromptSubmit');
    expect(rig.status).toBe('working');
  });

  test.for([
    ['rate_limit', 'API Error: Request rejected (429) · rate limit reached'],
    ['server_error', 'API Error: 529 Overloaded'],
    ['server_error', 'API Error: 502 upstream ECONNREFUSED'],
  ])('C19, C20: %s "%s" is only idle', ([error, last_assistant_message]) => {
    const rig = working();
    rig.hook('StopFailure', { error, last_assistant_message });
    expect(rig.status).toBe('idle');
  });

  test('an error goes straight to working, though the prompt is seen before the file says busy', () => {
    const rig = new ClaudeRig();
    rig.record('idle');
    rig.log({ type: 'assistant', isApiErrorMessage: true, error: 'authentication_failed' });
    rig.log({ type: 'user', message: { content: 'try again' } });
    expect(rig.status).toBe('error');
    rig.record('busy');
    expect(rig.status).toBe('working');
  });

  test("C21: the last turn's failure, arriving after the next prompt, is ignored", () => {
    const rig = working();
    for (const prompt_id of ['p1', 'p2']) rig.hook('UserPromptSubmit', { prompt_id });
    rig.hook('StopFailure', { ...offline, prompt_id: 'p1' });
    rig.log({ type: 'assistant', isApiErrorMessage: true, apiError: 'connection_failed' }, { agoMs: 500 });
    expect(rig.status).toBe('working');
  });

  test('a failure from before a conversation was resumed is not an error now', () => {
    const rig = new ClaudeRig();
    rig.record('idle');
    rig.log({ type: 'assistant', isApiErrorMessage: true, error: 'authentication_failed' }, { agoMs: HOUR });
    expect(rig.status).toBe('idle');
  });
});

test('the model and context come from the last reply, and the size and quota from hooks', () => {
  const rig = busy();
  const usage = { input_tokens: 1000, cache_read_input_tokens: 48_000, cache_creation_input_tokens: 1000 };
  rig.log({ type: 'assistant', message: { model: 'claude-opus-5-6', usage } });
  rig.log({ type: 'assistant', message: { model: 'claude-haiku-5-5', usage: { input_tokens: 5 } } }, { child: 'a' });
  expect([rig.row.model, rig.row.context]).toEqual(['claude-opus-5-6', { used_tokens: 50_000 }]);
  rig.hook('StatusLine', {
    context_window: { context_window_size: 200_000 },
    rate_limits: { five_hour: { used_percentage: 42, resets_at: 1_800_000_000 } },
  });
  expect(rig.row).toMatchObject({
    context: { used_tokens: 50_000, window_tokens: 200_000, used_percent: 25 },
    quota: [{ window: 'five_hour', used_percent: 42, resets_at: '2027-01-15T08:00:00.000Z' }],
  });
});
