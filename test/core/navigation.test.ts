import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { describeSession } from '../../src/core/label.ts';
import { compareSessions } from '../../src/core/order.ts';
import { NOWHERE } from '../../src/core/placement.ts';
import { reduce } from '../../src/core/reducer.ts';
import { attentionTarget, cycleTarget } from '../../src/core/ring.ts';
import { select, selectorOf } from '../../src/core/selector.ts';
import { newSession } from '../../src/core/session.ts';

const STATUSES = { R: 'permission', E: 'error', O: 'idle', G: 'working', D: 'delegating', L: 'limited', U: 'unknown' };

/** `*` focused, `!` unseen, `z` suspended, `-` not navigable. */
function rowsOf(picture) {
  return picture.split(' ').map((word) => ({
    status: STATUSES[word[0]],
    focused: word.includes('*'),
    unseen: word.includes('!'),
    suspended: word.includes('z'),
    navigable: !word.includes('-'),
  }));
}

const anyRows = fc.array(
  fc.record({
    status: fc.constantFrom(...Object.values(STATUSES)),
    focused: fc.boolean(),
    unseen: fc.boolean(),
    suspended: fc.boolean(),
    navigable: fc.boolean(),
  }),
);

describe('attention', () => {
  test.for([
    ['R* O G', 1],
    ['R O* G', 0],
    ['R* G', -1],
    ['R* O R', 2],
    ['G G* G', 2],
    ['O G E', 2],
    ['Rz O G*', 1],
    ['R- O G*', 1],
    ['L U G*', -1],
    ['G* O O!', 2],
    ['O! R G*', 1],
    ['O! O* O', 0],
  ])('%s goes to %i', ([picture, index]) => {
    const rows = rowsOf(picture);
    expect(rows.indexOf(attentionTarget(rows))).toBe(index);
  });

  test.for([
    ['O* G', 1],
    ['D* U G', 2],
    ['G U D*', 0],
  ])('W4: %s does not stay put', ([picture, index]) => {
    const rows = rowsOf(picture);
    expect(rows.indexOf(attentionTarget(rows))).toBe(index);
  });

  test('never passes over a red that can be reached, nor picks a row that needs no jump', () => {
    fc.assert(
      fc.property(anyRows, (rows) => {
        const isOpen = (row) => row.navigable && !row.suspended && !row.focused;
        const isRed = (row) => row.status === 'permission' || row.status === 'error';
        const target = attentionTarget(rows);
        expect(!target || isOpen(target)).toBe(true);
        expect(Boolean(target && isRed(target))).toBe(rows.some((row) => isOpen(row) && isRed(row)));
      }),
    );
  });
});

test('cycle visits every navigable row in order, and prev in reverse', () => {
  fc.assert(
    fc.property(anyRows, fc.constantFrom('next', 'prev'), (any, direction) => {
      const rows = any.map((row) => ({ ...row, focused: false }));
      const navigable = rows.filter((row) => row.navigable);
      const lap = direction === 'next' ? navigable : navigable.toReversed();
      let at: unknown;
      for (const expected of [...lap, ...lap]) {
        at = cycleTarget(rows, direction, at);
        expect(at).toBe(expected);
      }
    }),
  );
});

describe('a selector', () => {
  const row = (hostname, pid, focused = false) => ({ hostname, pid, focused, started_at: '2026-10-01T12:00:00.120Z' });
  const rows = [row('here', 40), row('here', 2, true), row('here', 41), row('there', 41)];

  test.for([
    ['active', 1],
    ['', 1],
    ['pid:40', 0],
    ['idx:2', 2],
    ['2', 1],
    ['3', 3],
    ['THERE:41', 3],
    ['host:here:pid:41', 2],
    ['host:there:pid:41:started:2026-10-01T14:00:00.12+02:00', 3],
  ])('"%s" is row %i', ([selector, index]) => {
    expect(select(rows, selector)).toBe(rows[index]);
  });

  test.for([
    ['pid:41', 'PID 41 is on several hosts (here, there); use host:HOST:pid:41'],
    ['pid:0', 'no PID matches "pid:0"'],
    ['idx:40', 'no session matches "idx:40"'],
    ['idx:-1', 'no session matches "idx:-1"'],
    ['host:here:pid:40:started:2026-10-01T12:00:00.120000001Z', 'no session matches'],
    ['host:here:pid:40:started:soon', 'no session matches'],
  ])('"%s" is refused', ([selector, message]) => {
    expect(() => select(rows, selector)).toThrow(message);
  });

  test('W8: a full one reaches the session drawn, or fails', () => {
    const identity = fc.record({
      hostname: fc.constantFrom('a', 'b'),
      pid: fc.integer({ min: 1, max: 3 }),
      started_at: fc.integer({ min: 0, max: 2 }).map((ms) => new Date(ms).toISOString()),
    });
    fc.assert(
      fc.property(identity, fc.array(identity, { minLength: 1 }), (drawn, now) => {
        const choose = () => select(now, selectorOf(drawn));
        if (now.some((row) => selectorOf(row) === selectorOf(drawn))) expect(choose()).toEqual(drawn);
        else expect(choose).toThrow('no session matches');
      }),
    );
  });
});

test.for([
  [{ cwd: '/src/My App', resolved_name: 'fix-login' }, 'my-app-fix-login'],
  [{ cwd: '/src/app', resolved_name: 'App-login' }, 'App-login'],
  [{ cwd: '/src/app', resolved_name: 'apple' }, 'app-apple'],
  [{ cwd: '/src/项目', resolved_name: 'login' }, '项目-login'],
  [{ cwd: '/src/app', claude: {}, wezterm: { window_title: 'task' } }, 'app-task'],
  [{ cwd: '/src/app', codex: { session_id: '7f3a' }, wezterm: { window_title: 'task' } }, 'app-7f'],
  [{ cwd: '/src/My App/' }, 'My App'],
  [{ cwd: '' }, 'pid 7'],
])('the label of %j is %s', ([row, label]) => {
  expect(describeSession({ pid: 7, ...row }, row.cwd).label).toBe(label);
});

const session = (pid = 1) => newSession({ pid, startedAt: 0, agent: 'claude', listed: true });
const placed = (fields) => ({ type: 'placed', placement: { ...NOWHERE, ...fields } });
const turn = (running, at) => ({ type: 'turn_changed', turn: { running, source: 'hook', at } });
const after = (...steps) => steps.reduce((state, evidence) => reduce(state, [evidence], 1000), session());

test('special workspaces lead the order, and sessions with none end it', () => {
  const sessions = [0, 2, -98, 1].map((workspaceId, pid) =>
    reduce(session(pid), [placed({ window: { workspaceId } })], 0),
  );
  expect(sessions.sort(compareSessions).map(({ pid }) => pid)).toEqual([2, 3, 1, 0]);
});

test('unseen needs a turn that ends out of sight, and ends with a look, a jump or the next turn', () => {
  const finish = [turn(true, 1), turn(false, 2)];
  expect(after(...finish).unseen).toBe(true);
  expect(after(turn(false, 2)).unseen).toBe(false);
  expect(after(placed({ focused: true }), ...finish, placed({})).unseen).toBe(false);
  for (const look of [placed({ focused: true }), { type: 'visited' }, turn(true, 3)]) {
    expect(after(...finish, look, placed({})).unseen).toBe(false);
  }
});

describe("a terminal's reading of the screen", () => {
  const screen = (activity, at, agent = 'claude') => placed({ reading: { source: 'herdr', agent, activity, at } });
  const report = (activity, at) => ({ type: 'reported', report: { activity, source: 'file', at } });
  const prompt = { type: 'prompt_opened', prompt: { writer: 'main', attention: 'approval', since: 5 } };
  const child = { type: 'child_seen', child: { id: 'a' }, state: { lifecycle: 'running', runtime: 'active', at: 2 } };

  test.for([
    ['outranks a hook', [turn(true, 9), screen('idle', 5)], 'idle'],
    ["outranks the agent's older word", [report('working', 1), screen('blocked', 5)], 'permission'],
    ["yields to the agent's newer word", [screen('blocked', 5), report('working', 9)], 'working'],
    ['is ignored for another agent', [turn(true, 1), screen('idle', 5, 'codex')], 'working'],
    ['X10: leaves an open prompt red', [prompt, screen('working', 8), screen('idle', 9)], 'permission'],
    ['X10: leaves a reported question red', [report('user_input', 1), screen('working', 9)], 'permission'],
    ['closes a declined prompt', [prompt, screen('blocked', 8), screen('idle', 9)], 'idle'],
    ['X11: is delegating while subagents work', [child, screen('idle', 9)], 'delegating'],
  ])('%s', ([, steps, status]) => {
    expect(after(...steps).decision.status).toBe(status);
  });
});
