import fc from 'fast-check';
import stringWidth from 'string-width';
import { expect, test } from 'vitest';
import { paint } from '../../src/tui/line.ts';
import { listView } from '../../src/tui/view.ts';

const now = Date.parse('2027-01-01T12:00:00Z');
const session = (pid, status, fields = {}) => ({
  pid,
  status,
  agent: 'claude',
  cwd: '/home/user/app',
  status_since: '2027-01-01T11:57:00Z',
  ...fields,
});
const draw = (sessions, width, height = 50) =>
  listView({ sessions }, { width, height, now, home: '/home/user' }).map((line) => paint(line, width, false));

test('rows line up, in columns rather than characters', () => {
  const sessions = [
    session(4821, 'permission', { resolved_name: 'fix-login', focused: true }),
    session(51, 'working', { resolved_name: '日本語', headless: true }),
    session(52, 'working', { suspended: true }),
    session(53, 'unknown', { cwd: '/srv', status_since: undefined }),
  ];
  expect(draw(sessions, 80)).toEqual([
    'switchboard · 4 sessions · 1 waiting · observe',
    '',
    '  * ● permission    3m  fix-login  ~/app  pid 4821',
    '    ● working       3m  日本語     ~/app  pid 51  headless',
    '    ● suspended         claude     ~/app  pid 52',
    '    ○ unknown           claude     /srv   pid 53',
  ]);
});

test('a waiting session is not the one left out', () => {
  const lines = draw(
    [1, 2, 3, 4, 5].map((pid) => session(pid, pid === 5 ? 'permission' : 'idle')),
    80,
    5,
  );
  expect(lines.slice(2).map((line) => /pid \d|\+\d more/.exec(line)[0])).toEqual(['pid 1', 'pid 5', '+3 more']);
});

test('no name makes a line too wide or lets a control character through', () => {
  const text = fc.oneof(fc.string({ unit: 'grapheme', maxLength: 60 }), fc.string({ unit: 'binary', maxLength: 60 }));
  fc.assert(
    fc.property(text, text, fc.integer({ min: 1, max: 130 }), (name, cwd, width) => {
      for (const line of draw([session(1, 'idle', { resolved_name: name, cwd })], width)) {
        expect(stringWidth(line)).toBeLessThanOrEqual(width);
        expect(line).not.toMatch(/\p{Cc}/u);
      }
    }),
  );
});

test('children hang under their root, and the blocked one is the last to be left out', () => {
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
  const done = { lifecycle: 'completed', completed_at: '2027-01-01T11:59:42Z' };
  const nodes = [
    node('root'),
    node('planner', 'root', done),
    node('tester', 'planner', { attention: 'approval', description: 'Run it' }),
    node('old', 'root', done),
    node('reviewer', 'root'),
  ];
  const sessions = [
    session(7, 'permission', { waiting_for: { kind: 'approval', tool: 'Bash' }, agent_graph: { nodes, summary: {} } }),
  ];
  expect(draw(sessions, 80).slice(2)).toEqual([
    '    ● permission    3m  claude  ~/app  pid 7  Bash',
    '      ├─ ● planner            completed · 18s',
    '      │  └─ ● tester: Run it  approval · 18s',
    '      └─ ● reviewer           active · 18s',
  ]);
  expect(draw(sessions, 80, 5).slice(3).join()).toMatch(/planner.*tester/);
});

test('a limit says when it lifts, and an error says what failed', () => {
  const resets_at = new Date(now + 60_000).toISOString();
  const lines = draw(
    [session(1, 'limited', { usage_limit: { resets_at } }), session(2, 'error', { turn_failure: { kind: 'auth' } })],
    80,
  );
  expect(lines.slice(2).join('\n')).toMatch(/limited .* resets (\w+ )?\d\d:\d\d\n.*error .* auth failed/);
});
