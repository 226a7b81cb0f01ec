import fc from 'fast-check';
import { expect, onTestFinished, vi } from 'vitest';
import * as z from 'zod';
import { PERSON } from '../../src/hub/caller.ts';
import { HubError } from '../../src/hub/errors.ts';
import { KEPT_MS, KEPT_PER_CALLER, Operations } from '../../src/hub/operations.ts';
import { Registry } from '../../src/hub/registry.ts';
import { Signal, waitFor } from '../../src/hub/signal.ts';
import { Store } from '../../src/hub/store.ts';
import { connect } from '../../src/protocol/client.ts';
import { callOn } from '../../src/protocol/hub-client.ts';
import { test } from '../support/test.ts';
import { heard, hubWith, task } from './workers/rig.ts';

/** A hub with one mutation. Opening another on the same world is a restart. */
function open(world, handler = ({ value }) => ({ value }), flags = {}) {
  const store = new Store(world.path('hub.db'));
  const registry = new Registry(new Operations(store));
  const run = vi.fn(handler);
  const input = z.object({ value: z.unknown().optional() });
  for (const name of ['act', 'other']) registry.add({ name, description: '', input, readOnly: false, run, ...flags });
  const call = (input, { name = 'act', caller = PERSON, signal = new AbortController().signal } = {}) =>
    registry.call(name, input, { caller, signal });
  return { store, run, call };
}

const never = () => new Promise(() => {});

test('a retry gets the first result, after a restart too, and without a requestId each call runs', async ({
  world,
}) => {
  const first = open(world);
  for (const _ of [1, 2]) expect(await first.call({ value: 1, requestId: 'a' })).toEqual({ value: 1 });
  for (const _ of [1, 2]) await first.call({ value: 2 });
  expect(first.run.mock.calls.map(([input]) => input)).toEqual([{ value: 1 }, { value: 2 }, { value: 2 }]);
  const second = open(world);
  expect(await second.call({ value: 1, requestId: 'a' })).toEqual({ value: 1 });
  expect(second.run).not.toHaveBeenCalled();
});

test("an id is its caller's own, and is refused for any other request", async ({ world }) => {
  const { call, run } = open(world);
  await call({ value: 1, requestId: 'a' });
  await expect(call({ value: 2, requestId: 'a' })).rejects.toMatchObject({ code: 'CONFLICT' });
  await expect(call({ value: 1, requestId: 'a' }, { name: 'other' })).rejects.toMatchObject({ code: 'CONFLICT' });
  for (const requestId of ['', 7, 'x'.repeat(201)])
    await expect(call({ requestId })).rejects.toMatchObject({ code: 'BAD_INPUT' });
  await expect(call({ typo: 1, requestId: 'b' })).rejects.toMatchObject({ code: 'BAD_INPUT' });
  await call({ requestId: 'b' });
  await call({ value: 2, requestId: 'a' }, { caller: { kind: 'token', address: 'token:x' } });
  expect(run).toHaveBeenCalledTimes(3);
});

test('the order of keys does not make it another request', async ({ world }) => {
  const { call } = open(world, () => Math.random());
  await fc.assert(
    fc.asyncProperty(fc.dictionary(fc.string(), fc.jsonValue()), async (value) => {
      const requestId = crypto.randomUUID();
      const reversed = Object.fromEntries(Object.entries(value).reverse());
      expect(await call({ value, requestId })).toBe(await call({ requestId, value: reversed }));
    }),
    { numRuns: 25 },
  );
});

test('concurrent retries share one run, which is aborted only when the last has left', async ({ world }) => {
  const { call, run } = open(
    world,
    (_, { signal }) => new Promise((done) => signal.addEventListener('abort', () => done('left'))),
  );
  const waiters = Array.from({ length: 20 }, () => new AbortController());
  const results = Promise.all(waiters.map(({ signal }) => call({ requestId: 'a' }, { signal })));
  for (const waiter of waiters.slice(1)) waiter.abort();
  expect(run.mock.calls.map(([, { signal }]) => signal.aborted)).toEqual([false]);
  waiters[0].abort();
  expect(await results).toEqual(Array(20).fill('left'));
});

test('one that was cut short when its caller left is not said to have failed', async ({ world }) => {
  const { call } = open(world, (_, { signal }) => waitFor(() => false, new Signal(), 60_000, signal));
  await expect(call({ requestId: 'a' }, { signal: AbortSignal.abort() })).rejects.toThrow();
  await expect(call({ requestId: 'a' })).rejects.toMatchObject({ code: 'OUTCOME_UNKNOWN' });
});

test('an ask whose connection dropped is retried to its ticket, and its result still comes', async ({ world }) => {
  const hub = await hubWith(world);
  const order = { ...task(world, { until: 'go' }, { say: 'done' }), requestId: 'a' };
  const socket = await connect(world.hubSocketPath);
  const asking = callOn(socket, 'agent_ask', order).catch(() => {});
  await heard(world, 1);
  socket.destroy();
  await asking;
  const { tickets } = await hub.call('agent_tickets');
  expect(await hub.call('agent_ask', order)).toMatchObject({ ticket: tickets[0].ticket, state: 'running' });
  world.write('go', '');
  expect((await hub.call('agent_inbox', { timeoutMs: 20_000 })).messages[0].text).toContain(tickets[0].ticket);
});

test('a failure is given again, with its code, and not run again', async ({ world }) => {
  const { call, run } = open(world, () => {
    throw new HubError('LIMIT_REACHED', 'too many', { limit: 3 });
  });
  await expect(call({ requestId: 'a' })).rejects.toThrow('too many');
  await expect(call({ requestId: 'a' })).rejects.toMatchObject({
    code: 'LIMIT_REACHED',
    details: { limit: 3, replayed: true },
  });
  expect(run).toHaveBeenCalledOnce();
});

test.for([
  ['secret', 'hunter2', { secret: true }],
  ['long', 'x'.repeat(300_000), {}],
])('a %s result is given once and not stored', async ([, result, flags], { world }) => {
  const { call, store } = open(world, () => result, flags);
  expect(await call({ requestId: 'a' })).toBe(result);
  await expect(call({ requestId: 'a' })).rejects.toMatchObject({ code: 'RESULT_NOT_KEPT' });
  expect(JSON.stringify(store.all('SELECT * FROM operations'))).not.toContain(result);
});

test('old and surplus outcomes are dropped, but an unknown one stays unknown', async ({ world }) => {
  void open(world, never).call({ requestId: 'lost' });
  const { call, run, store } = open(world);
  const kept = () => store.all('SELECT request_id FROM operations ORDER BY number').map((row) => row.request_id);
  await call({ requestId: 'old' });
  vi.setSystemTime(Date.now() + KEPT_MS + 1000);
  onTestFinished(() => vi.useRealTimers());
  await call({ requestId: 'surplus' });
  await call({ requestId: 'recent' });
  expect(kept()).toEqual(['lost', 'surplus', 'recent']);
  store.run("UPDATE operations SET number = number + ? WHERE request_id = 'recent'", KEPT_PER_CALLER);
  await call({ requestId: 'newest' });
  expect(kept()).toEqual(['lost', 'recent', 'newest']);
  run.mockClear();
  await expect(call({ requestId: 'lost' })).rejects.toMatchObject({ code: 'OUTCOME_UNKNOWN' });
  expect(run).not.toHaveBeenCalled();
});
