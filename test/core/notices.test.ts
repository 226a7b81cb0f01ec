import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { EMPTY_BOARD, nextDueAt, standing, tellDue } from '../../src/core/notice-board.ts';
import { NOTICE_KINDS, observe, UNWATCHED } from '../../src/core/notices.ts';
import { reduce } from '../../src/core/reducer.ts';
import { newSession } from '../../src/core/session.ts';

const START = 1_000_000;

/** Real sessions and a board, on a clock of their own. */
class Office {
  now = START;
  board = EMPTY_BOARD;
  sessions = new Map();
  promptIds = new Map();
  told = [];

  constructor(policy = {}) {
    this.policy = { kinds: NOTICE_KINDS, delayMs: 1000, longTurnMs: 30_000, startedAt: START, ...policy };
  }

  open(pid, facts = {}) {
    const usual = { birth: 'b', startedAt: this.now, agent: 'claude', cwd: '', tty: '', listed: true };
    this.sessions.set(pid, newSession({ pid, ...usual, headless: false, suspended: false, ...facts }));
    return this;
  }

  /** Each step is evidence, or a function from the time to evidence. */
  apply(pid, ...steps) {
    if (!this.sessions.has(pid)) this.open(pid);
    const batch = steps.map((step) => (typeof step === 'function' ? step(this.now) : step));
    const session = reduce(this.sessions.get(pid), batch, this.now);
    this.sessions.set(pid, session);
    const before = this.board.watches.get(pid) ?? UNWATCHED;
    const watch = observe(before, session, this.promptIds.get(pid), this.policy, this.now);
    this.board = { ...this.board, watches: new Map(this.board.watches).set(pid, watch) };
    return this;
  }

  offer(pid, promptId) {
    this.promptIds.set(pid, promptId);
    return this.apply(pid);
  }

  wait(ms) {
    const end = this.now + ms;
    while (this.now < end) {
      const reviews = [...this.sessions.values()].map(({ decision }) => decision.reviewAt ?? end);
      this.now = Math.max(this.now + 1, Math.min(end, nextDueAt(this.board) ?? end, ...reviews));
      for (const pid of this.sessions.keys()) this.apply(pid);
      const { board, news } = tellDue(this.board, this.now);
      this.board = board;
      this.told.push(...news.map(named));
    }
    return this;
  }

  get shown() {
    return [...standing(this.board).values()].map(named);
  }
}

const named = (entries) => `${entries[0].notice.kind} ${entries.map(({ key }) => key).join('+')}`;
const says = (activity, at) => (now) => ({ type: 'reported', report: { activity, source: 'file', at: at ?? now } });
const [working, idle, red] = ['working', 'idle', 'approval'].map((activity) => says(activity));
const turn = (running) => (at) => ({ type: 'turn_changed', turn: { running, source: 'hook', at } });
const focus = (focused) => ({ type: 'placed', placement: { focused, navigable: true } });
const call = (inputHash) => ({ writer: 'main', tool: 'Bash', inputHash });
const asks = (hash, graceMs) => (since) => ({
  type: 'prompt_opened',
  prompt: { ...call(hash), attention: 'approval', since, redFrom: graceMs && since + graceMs },
});
const ran = (hash) => (at) => ({ type: 'call_finished', call: call(hash), at });
const child = (id, isRunning) => (at) => ({
  type: 'child_seen',
  child: { id },
  state: isRunning ? { lifecycle: 'running', runtime: 'active', at } : { lifecycle: 'completed', runtime: 'idle', at },
});
const limited = (forMs) => (at) => ({
  type: 'limit_hit',
  limit: { source: 'file', at, resetsAt: forMs && at + forMs },
});
const failed = (at) => ({ type: 'turn_failed', failure: { source: 'file', kind: 'auth', at } });

describe('a red session', () => {
  test('is told once, and withdrawn when it is answered', () => {
    const office = new Office().apply(1, red).wait(60_000);
    expect(office.shown).toEqual(['permission 1']);
    expect(office.apply(1, working)).toMatchObject({ shown: [], told: ['permission 1'] });
  });

  test('is silent for a flicker', () => {
    expect(new Office().apply(1, red).wait(900).apply(1, working).wait(5000).told).toEqual([]);
  });

  test('is silent while focused, and after the person has looked and left', () => {
    expect(new Office().apply(1, focus(true), red).wait(5000).apply(1, focus(false)).wait(5000).told).toEqual([]);
  });

  test("is told of a worker's prompt while focused or limited, since its own screen does not show that", () => {
    const worker = (at) => ({
      type: 'workers_seen',
      workers: [{ id: 'worker:1', lifecycle: 'running', runtime: 'active', attention: 'approval', at, changedAt: at }],
    });
    const office = new Office().apply(1, focus(true), working, worker).apply(2, idle, limited(60_000), worker);
    expect(office.wait(5000).told).toEqual(['permission 1', 'permission 2']);
    for (const pid of [1, 2]) office.apply(pid, { type: 'workers_seen', workers: [] });
    expect([...office.sessions.values()].map(({ decision }) => decision.status)).toEqual(['working', 'limited']);
  });

  test('is told if the person was just leaving it', () => {
    const office = new Office().apply(1, focus(true), red).wait(200).apply(1, focus(false)).wait(5000);
    expect(office.told).toEqual(['permission 1']);
  });

  test('is withdrawn for good by a look', () => {
    const office = new Office().apply(1, red).wait(2000).apply(1, focus(true)).apply(1, focus(false)).wait(5000);
    expect(office).toMatchObject({ shown: [], told: ['permission 1'] });
  });

  test('is told again for its next prompt, after a gap, though it never left red', () => {
    const office = new Office().apply(1, red).offer(1, 'a').wait(2000).offer(1, 'b');
    expect(office.shown).toEqual([]);
    expect(office.wait(2000).told).toEqual(['permission 1', 'permission 1']);
  });

  test('is told again for its next call where prompts have no ids', () => {
    const office = new Office().apply(1, turn(true), asks('x'), asks('y')).wait(2000).apply(1, ran('x')).wait(2000);
    expect(office.told).toHaveLength(2);
  });

  test('F5: is told once, however late each source describes the same wait', () => {
    const office = new Office().apply(1, red).wait(2000).apply(1, asks('x')).wait(2000).offer(1, 'a').wait(2000);
    expect(office.offer(1, undefined).wait(2000)).toMatchObject({ shown: ['permission 1'], told: ['permission 1'] });
  });

  test('F6: is silent for a request that a reviewer answers, and told once for one that reaches the person', () => {
    const office = new Office().apply(1, turn(true), asks('x', 30_000)).wait(20_000).apply(1, ran('x')).wait(60_000);
    expect(office.told).toEqual([]);
    expect(office.apply(1, asks('y', 30_000)).wait(60_000).told).toEqual(['permission 1']);
  });

  test('is told for an error too', () => {
    expect(new Office().apply(1, working).wait(60_000).apply(1, idle, failed).wait(2000).told).toEqual(['error 1']);
  });

  test('is silent when suspended, turned off, or headless with nothing to answer', () => {
    const office = new Office().open(1, { suspended: true }).open(2, { headless: true }).apply(1, red).apply(2, red);
    expect(office.wait(5000).told).toEqual([]);
    expect(office.offer(2, 'a').wait(2000).told).toEqual(['permission 2']);
    expect(new Office({ kinds: ['finished'] }).apply(1, red).wait(5000).told).toEqual([]);
  });
});

describe('a session older than the daemon', () => {
  const old = () => new Office().open(1, { startedAt: 0 });

  test('is silent on what was already so, whenever that is learnt and however it is dated', () => {
    expect(old().wait(60_000).apply(1, says('approval', 5)).wait(5000).told).toEqual([]);
    expect(old().wait(100).apply(1, red).wait(5000).told).toEqual([]);
  });

  test('is told for its next prompt, and for the end of a turn that was under way', () => {
    const waiting = old().apply(1, says('approval', 5)).offer(1, 'a').wait(100).offer(1, 'b');
    expect(waiting.wait(2000).told).toEqual(['permission 1']);
    expect(old().apply(1, says('working', 5)).wait(100).apply(1, idle).wait(2000).told).toEqual(['finished 1']);
  });
});

describe('the end of a turn', () => {
  const after = (ms, ...steps) => new Office().apply(1, working, ...steps).wait(ms);

  test('is told if it was long and unseen, until it is seen', () => {
    const office = after(30_000).apply(1, idle).wait(2000);
    expect(office.shown).toEqual(['finished 1']);
    expect(office.apply(1, { type: 'visited' }).shown).toEqual([]);
  });

  test('is silent if it was short, watched, or ended by declining a prompt', () => {
    expect(after(29_000).apply(1, idle).wait(2000).told).toEqual([]);
    expect(after(60_000, focus(true)).apply(1, idle).wait(2000).told).toEqual([]);
    expect(after(60_000).apply(1, red).wait(10).apply(1, idle).wait(2000).told).toEqual([]);
  });

  test('F7: waits for the children, and for the parent that they wake', () => {
    const office = new Office().apply(1, turn(true), child('a', true), child('b', true)).wait(40_000);
    office.apply(1, turn(false)).wait(10_000).apply(1, child('a', false)).wait(10_000);
    office.apply(1, child('b', false)).wait(300).apply(1, turn(true)).wait(3000);
    expect(office.told).toEqual([]);
    expect(office.apply(1, turn(false)).wait(2000).told).toEqual(['finished 1']);
  });
});

describe('a usage limit', () => {
  test('is told when it lifts, even to a focused session, until work resumes', () => {
    const office = new Office().apply(1, focus(true), working).wait(60_000).apply(1, idle, limited(3_600_000));
    expect(office.wait(3_599_000).told).toEqual([]);
    expect(office.wait(5000).shown).toEqual(['limit_lifted 1']);
    expect(office.apply(1, working).shown).toEqual([]);
  });

  test('is silent if the person found out first, or if its end is only a guess', () => {
    expect(new Office().apply(1, idle, limited(60_000)).wait(10).apply(1, working).wait(90_000).told).toEqual([]);
    expect(new Office().apply(1, idle, limited()).wait(8 * 86_400_000).told).toEqual([]);
  });
});

describe('a burst', () => {
  test('of two stays apart, and a third makes one of them all, which shrinks as they are answered', () => {
    const office = new Office().apply(1, red).apply(2, red).wait(1500);
    expect(office.shown).toEqual(['permission 1', 'permission 2']);
    expect(office.apply(3, red).wait(1500).shown).toEqual(['permission 1+2+3']);
    expect(office.apply(2, working).shown).toEqual(['permission 1+3']);
  });

  test('is told once, takes in no other kind, and takes in nothing that comes later', () => {
    const office = new Office().apply(1, red).apply(2, red).apply(3, red).apply(4, idle, failed).wait(10_000);
    expect(office.apply(5, red).wait(2000).told).toEqual(['permission 1+2+3', 'error 4', 'permission 5']);
  });
});

test('whatever happens, what stands is true, of one kind, and has outlasted the delay', () => {
  const steps = [working, idle, red, failed, limited(2000), focus(true), focus(false), asks('x'), asks('y'), ran('x')];
  const move = fc.tuple(fc.integer({ min: 1, max: 4 }), fc.constantFrom(...steps), fc.constantFrom(1, 300, 1500));
  const TRUE_OF = {
    permission: ['permission'],
    error: ['error'],
    finished: ['idle'],
    limit_lifted: ['idle', 'unknown'],
  };
  const property = fc.property(fc.array(move, { minLength: 20, maxLength: 40 }), (moves) => {
    const office = new Office({ longTurnMs: 1000 });
    for (const [pid, step, ms] of moves) {
      office.apply(pid, step).wait(ms);
      for (const group of standing(office.board).values()) {
        const { kind } = group[0].notice;
        for (const { key: pid, notice } of group) {
          const { decision, placement } = office.sessions.get(pid);
          expect(notice.kind).toBe(kind);
          expect(TRUE_OF[kind]).toContain(decision.status);
          expect(office.now - notice.since).toBeGreaterThanOrEqual(1000);
          expect(placement.focused && kind !== 'limit_lifted').toBe(false);
        }
      }
    }
    const { length } = office.wait(10_000).told;
    expect(office.wait(60_000).told).toHaveLength(length);
  });
  fc.assert(property, { numRuns: 40 });
});
