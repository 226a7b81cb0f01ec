import fc from 'fast-check';
import stringWidth from 'string-width';
import { describe, expect, test } from 'vitest';
import { paint, widthOf, wrap } from '../../src/tui/line.ts';
import { follow, INITIAL_STATE, keyOf, matching, press } from '../../src/tui/state.ts';
import { liveView, plainView } from '../../src/tui/view.ts';

const now = Date.parse('2027-01-01T12:00:00Z');
const home = '/home/user';
const session = (pid, status, fields = {}) => ({
  pid,
  status,
  agent: 'claude',
  cwd: '/home/user/app',
  started_at: '2027-01-01T10:00:00Z',
  status_since: '2027-01-01T11:57:00Z',
  ...fields,
});
const node = (id, parent_id, fields = {}) => ({
  id,
  parent_id,
  role: id,
  lifecycle: 'running',
  runtime: 'active',
  attention: 'none',
  updated_at: '2027-01-01T11:59:42Z',
  ...fields,
});
const plain = (sessions, width) => plainView({ sessions }, { width, now, home }).map((line) => paint(line, width));
const after = (sessions, ...keys) =>
  keys.reduce(
    (state, name) => press(state, { name, text: name.length === 1 ? name : undefined }, sessions, 10).state,
    follow(INITIAL_STATE, sessions),
  );

function screen(sessions, state, width, height, detail = {}) {
  return liveView({ sessions }, state, detail, { width, height, now, home }, 0).lines.map((line) => paint(line, width));
}

describe('rows', () => {
  const sessions = [
    session(4821, 'permission', {
      resolved_name: 'fix-login',
      focused: true,
      waiting_for: { kind: 'approval', tool: 'Bash' },
      hyprland: { workspace: '4' },
      context: { used_tokens: 5, used_percent: 42 },
    }),
    session(51, 'working', { resolved_name: '日本語', headless: true, context: { used_tokens: 84_400 } }),
    session(52, 'working', { suspended: true }),
    session(53, 'unknown', { cwd: '/srv', status_since: undefined }),
  ];

  test('line up, in columns rather than characters', () => {
    expect(plain(sessions, 100)).toEqual([
      'switchboard · 4 sessions · 1 waiting · observe',
      '',
      '  * ● permission     3m  fix-login  ~/app  pid 4821  ws 4  ctx 42%  Bash',
      '    ● working        3m  日本語     ~/app  pid 51          ctx 84k  headless',
      '    ● suspended          claude     ~/app  pid 52',
      '    ○ unknown            claude     /srv   pid 53',
    ]);
  });

  test('keep the status and the name at 40 columns', () => {
    expect(plain(sessions, 40)[2]).toBe('  * ● permission     3m  fix-login  ws 4');
  });

  test('say when a limit lifts, and what failed', () => {
    const resets_at = new Date(now + 60_000).toISOString();
    const lines = plain(
      [session(1, 'limited', { usage_limit: { resets_at } }), session(2, 'error', { turn_failure: { kind: 'auth' } })],
      80,
    );
    expect(lines.slice(2).join('\n')).toMatch(/limited .* resets (\w+ )?\d\d:\d\d\n.*error .* auth failed/);
  });
});

describe('children', () => {
  const done = { lifecycle: 'completed', completed_at: '2027-01-01T11:59:42Z' };
  const nodes = [
    node('root'),
    node('planner', 'root', done),
    node('tester', 'planner', { attention: 'approval', description: 'Run it' }),
    node('old', 'root', done),
    node('reviewer', 'root'),
  ];
  const parent = session(7, 'permission', { agent_graph: { nodes, summary: {} } });

  test('hang under their root', () => {
    expect(plain([parent], 80).slice(3)).toEqual([
      '      ├─ ● planner            completed · 18s',
      '      │  └─ ● tester: Run it  approval · 18s',
      '      └─ ● reviewer           active · 18s',
    ]);
  });

  test('give way when there is no room, the blocked one last', () => {
    const sessions = [session(1, 'idle'), parent];
    const text = screen(sessions, after(sessions), 80, 8).join('\n');
    expect(text).toContain('tester');
    expect(text).not.toContain('reviewer');
  });
});

describe('with 200 sessions', () => {
  const many = Array.from({ length: 200 }, (_, index) =>
    session(index + 1, index === 150 ? 'permission' : 'idle', { resolved_name: `task-${index}` }),
  );

  test('one that waits out of view is counted, and Tab goes to it', () => {
    expect(screen(many, after(many), 80, 12)[10]).toBe('    ↓ 192 more · 1 waiting');
    expect(screen(many, after(many, 'tab'), 80, 12).join('\n')).toMatch(
      /↑ 143 more[\s\S]*❯ +● permission +3m +task-150/,
    );
  });

  test('the filter takes letters that are otherwise keys, and Esc keeps the selection', () => {
    const state = after(many, '/', ...'TASK-19 idq', 'backspace', 'down');
    expect(matching(many, state.filter)).toHaveLength(11);
    expect(press(state, { name: 'escape' }, many, 10).state).toMatchObject({ filter: '', selectedIndex: 190 });
  });
});

test('the details give the reason and the end of the reply', () => {
  const sessions = [session(1, 'idle', { model: 'opus' })];
  const detail = { explanation: { reason: 'graph_authority' }, reply: `${'filler\n'.repeat(50)}Shall I go on?` };
  expect(screen(sessions, after(sessions), 60, 18, detail).slice(-7, -1)).toEqual([
    `── claude · ~/app ${'─'.repeat(42)}`,
    '  ● idle: the agent says so',
    '  opus · up 2h00m · pid 1',
    '  ┆ filler',
    '  │ filler',
    '  │ Shall I go on?',
  ]);
});

describe('for any input', () => {
  const text = fc.oneof(fc.string({ unit: 'grapheme', maxLength: 60 }), fc.string({ unit: 'binary', maxLength: 60 }));
  const key = fc.constantFrom(
    'up',
    'down',
    'pagedown',
    'end',
    'home',
    'tab',
    '/',
    '1',
    'backspace',
    'escape',
    'enter',
    'd',
    '?',
  );
  const list = fc
    .uniqueArray(fc.integer({ min: 1, max: 40 }), { maxLength: 30 })
    .map((pids) => pids.map((pid) => session(pid, pid % 7 ? 'idle' : 'permission')));

  test('no line is too wide or lets a control character through', () => {
    fc.assert(
      fc.property(text, text, fc.integer({ min: 1, max: 130 }), (name, other, width) => {
        const agent_graph = { nodes: [node('root'), node('child', 'root', { description: other })], summary: {} };
        const sessions = [
          session(1, 'idle', {
            resolved_name: name,
            cwd: other,
            model: name,
            hyprland: { workspace: name },
            agent_graph,
          }),
        ];
        for (const line of screen(sessions, { ...after(sessions), notice: other }, width, 20, { reply: other })) {
          expect(stringWidth(line)).toBeLessThanOrEqual(width);
          expect(line).not.toMatch(/\p{Cc}/u);
        }
      }),
    );
  });

  test('wrapping loses nothing', () => {
    fc.assert(
      fc.property(
        text,
        fc.integer({ min: 2, max: 30 }),
        (words, width) => wrap(words, width).join('').replace(/\s/g, '') === words.replace(/\s/g, ''),
      ),
    );
  });

  test('the frame fills the screen, with the selected session in view', () => {
    fc.assert(
      fc.property(list, fc.array(key), fc.integer({ min: 5, max: 40 }), (sessions, keys, height) => {
        const state = after(sessions, ...keys);
        const lines = screen(sessions, state, 80, height);
        const selected = state.mode === 'help' ? undefined : matching(sessions, state.filter)[state.selectedIndex];
        expect(lines).toHaveLength(height);
        expect(lines.filter((line) => line.startsWith('❯')).map((line) => Number(/pid (\d+)/.exec(line)[1]))).toEqual(
          selected ? [selected.pid] : [],
        );
      }),
    );
  });

  test('the selection stays on its session while the list changes around it', () => {
    fc.assert(
      fc.property(list, list, fc.nat(30), (before, others, steps) => {
        fc.pre(before.length > 0);
        const state = after(before, ...Array(steps).fill('down'));
        const chosen = before[state.selectedIndex];
        const changed = [...others.filter(({ pid }) => pid !== chosen.pid), chosen];
        expect(keyOf(changed[follow(state, changed).selectedIndex])).toBe(keyOf(chosen));
      }),
    );
  });
});

test('the short cut for plain text gives the same widths as measuring does', () => {
  const texts = fc.string({ unit: fc.constantFrom(...'a1# ·…●○─日', '\u0301', '\ufe0f') });
  fc.assert(fc.property(texts, (text) => widthOf(text) === stringWidth(text)));
});
