import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { MAX_OPEN } from '../../src/core/prompts.ts';
import { reduce } from '../../src/core/reducer.ts';
import { newSession } from '../../src/core/session.ts';

const fresh = newSession({
  pid: 1,
  birth: 'b',
  startedAt: 0,
  agent: 'claude',
  cwd: '',
  tty: '',
  headless: false,
  suspended: false,
  listed: true,
});
const play = (batch, session = fresh) => batch.reduce((state, evidence) => reduce(state, [evidence], 1000), session);

const bash = (writer, inputHash, callId) => ({ writer, tool: 'Bash', inputHash, callId });
const asks = (call, since = 10) => ({ type: 'prompt_opened', prompt: { ...call, attention: 'approval', since } });
const finishes = (call, at = 20) => ({ type: 'call_finished', call, at });
const turn = (running, at) => ({ type: 'turn_changed', turn: { running, source: 'hook', at } });
const report = (activity, at) => ({ type: 'reported', report: { activity, source: 'claude_session_file', at } });

describe('a prompt', () => {
  test("is not answered by another writer's identical call", () => {
    expect(play([asks(bash('a', 'x')), finishes(bash('b', 'x', '1'))]).decision.status).toBe('permission');
  });

  test('stays red until the last of two identical calls is answered', () => {
    const one = play([
      turn(true, 1),
      asks(bash('main', 'x')),
      asks(bash('main', 'x')),
      finishes(bash('main', 'x', '1')),
    ]);
    expect(one.decision.status).toBe('permission');
    expect(play([finishes(bash('main', 'x', '2'))], one).decision.status).toBe('working');
  });

  test('is joined to its call by id, so a rewritten input still answers it', () => {
    const started = { type: 'call_started', call: bash('main', 'x', '1') };
    expect(
      play([turn(true, 1), started, asks(bash('main', 'x')), finishes(bash('main', 'y', '1'))]).decision.status,
    ).toBe('working');
  });

  test('announced twice is one prompt', () => {
    expect(play([asks(bash('main', 'x', '1')), asks(bash('main', 'x'))]).prompts).toHaveLength(1);
  });

  test("of a child outlives the main thread's turn", () => {
    expect(play([asks(bash('child', 'x')), turn(false, 30)]).decision.status).toBe('permission');
  });

  test('outlives a turn end that is dated before it', () => {
    expect(play([asks(bash('main', 'x'), 10), turn(false, 5)]).decision.status).toBe('permission');
  });
});

test('hook evidence that the report contradicted does not return when the report goes', () => {
  const session = play([turn(true, 1), asks(bash('main', 'x')), report('idle', 30), { type: 'report_withdrawn' }]);
  expect(session.decision.status).toBe('unknown');
});

test('a new conversation drops the prompts of the old one', () => {
  const seen = (id) => ({ type: 'conversation_seen', conversation: { id } });
  expect(play([seen('a'), asks(bash('main', 'x')), seen('b')]).prompts).toEqual([]);
});

describe('for any evidence', () => {
  const time = fc.integer({ min: 0, max: 2000 });
  const maybe = (...values) => fc.constantFrom(undefined, ...values);
  const writer = fc.constantFrom('main', 'a', 'b');
  const call = fc.record({
    writer,
    tool: maybe('Bash', 'Edit'),
    inputHash: maybe('x', 'y'),
    callId: maybe('1', '2', '3'),
  });
  const evidence = fc.oneof(
    fc.tuple(call, time).map((args) => asks(...args)),
    fc.tuple(call, time).map((args) => finishes(...args)),
    call.map((started) => ({ type: 'call_started', call: started })),
    fc.tuple(fc.boolean(), time).map((args) => turn(...args)),
    fc.tuple(fc.constantFrom('working', 'idle', 'approval', 'user_input'), time).map((args) => report(...args)),
    fc.constant({ type: 'report_withdrawn' }),
    fc.record({ type: fc.constant('writer_stopped'), writer, at: time }),
  );
  const past = fc.array(evidence, { maxLength: 40 });

  test('the time of a status moves only with the status, and is never in the future', () => {
    fc.assert(
      fc.property(past, evidence, (earlier, next) => {
        const before = play(earlier).decision;
        const after = play([...earlier, next]).decision;
        if (after.status === before.status) expect(after.since).toBe(before.since);
        expect(after.since).toBeLessThanOrEqual(1000);
      }),
    );
  });

  test("the agent's own word that it waits is always red", () => {
    fc.assert(
      fc.property(
        past,
        time,
        (earlier, at) => play([...earlier, report('approval', at)]).decision.status === 'permission',
      ),
    );
  });

  test("one writer's evidence never closes another's prompt", () => {
    fc.assert(
      fc.property(past, call, (earlier, finished) => {
        const others = (session) => session.prompts.filter((prompt) => prompt.writer !== finished.writer);
        expect(others(play([...earlier, finishes(finished, 3000)]))).toEqual(others(play(earlier)));
      }),
    );
  });

  test('the input is not changed', () => {
    fc.assert(
      fc.property(past, evidence, (earlier, next) => {
        const session = play(earlier);
        const copy = structuredClone(session);
        play([next], session);
        expect(session).toEqual(copy);
      }),
    );
  });
});

test('lost finishes cannot grow a session without bound', () => {
  const session = play(Array.from({ length: 500 }, (_, index) => asks(bash('main', `${index}`))));
  expect(session.prompts).toHaveLength(MAX_OPEN);
});
