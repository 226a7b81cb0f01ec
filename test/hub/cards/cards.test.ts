import { join } from 'node:path';
import { expect, vi } from 'vitest';
import * as z from 'zod';
import { PERSON } from '../../../src/hub/caller.ts';
import { DRAFT_LIMITS } from '../../../src/hub/cards/cards.ts';
import { startCards } from '../../../src/hub/cards/start.ts';
import { HubError } from '../../../src/hub/errors.ts';
import { Operations } from '../../../src/hub/operations.ts';
import { Registry } from '../../../src/hub/registry.ts';
import { Signal } from '../../../src/hub/signal.ts';
import { Store } from '../../../src/hub/store.ts';
import { test } from '../../support/test.ts';
import { until } from '../../support/wait.ts';

const agent = (name) => ({ kind: 'session', address: name, label: name });

/** The cards alone, with one press that is added after they have started. */
function desk(world, ring = vi.fn(() => ({ rang: true }))) {
  const store = new Store(join(world.home, 'hub.db'));
  const registry = new Registry(new Operations(store));
  const daemon = { changed: new Signal(), ask: async () => ({ prompts: [] }) };
  const told = [];
  const bell = { subject: vi.fn(() => 'brass') };
  startCards({ store, registry, daemon, stale: new Signal() }, { notify: (...words) => told.push(words.join(' <- ')) });
  registry.add({
    name: 'ring',
    description: 'ring the bell.',
    input: z.object({ times: z.int() }),
    access: 'press',
    proposal: { kind: 'launch', words: ({ times }) => `ring ${times} times`, subject: () => bell.subject() },
    run: ring,
  });
  const call = (name, input, caller = PERSON) => registry.call(name, input, { caller });
  const propose = (times = 1, name = 'ann') => call('propose_ring', { times, why: 'It is noon' }, agent(name));
  return { call, propose, ring, told, bell, registry };
}

test('a card shows why, what it will do and the request, and nothing runs until it is pressed', async ({ world }) => {
  const { call, propose, ring, told } = desk(world);
  const card = await propose(12);
  expect((await call('cards_list')).cards).toMatchObject([
    {
      id: card.id,
      state: 'open',
      why: 'It is noon',
      words: 'ring 12 times',
      request: { action: 'ring', input: { times: 12 } },
    },
  ]);
  expect(ring).not.toHaveBeenCalled();
  expect(await call('card_press', { id: card.id })).toMatchObject({ state: 'done', outcome: 'done: ring 12 times' });
  expect(ring.mock.calls).toMatchObject([[{ times: 12 }, { caller: PERSON, card: { proposer: 'ann' } }]]);
  expect(told).toEqual([`ann <- Card ${card.id}: done: ring 12 times\n{"rang":true}`]);
  expect(await call('cards_list', { settled: 5 })).toMatchObject({ cards: [], settled: [{ id: card.id }] });
});

test('twenty presses at once, and one more afterwards, act once', async ({ world }) => {
  const { call, propose, ring, told } = desk(world);
  const { id } = await propose();
  const outcomes = await Promise.allSettled(Array.from({ length: 20 }, () => call('card_press', { id })));
  expect(outcomes.filter(({ status }) => status === 'fulfilled')).toHaveLength(1);
  await expect(call('card_press', { id })).rejects.toThrow(/already done/);
  await expect(call('card_dismiss', { id })).rejects.toMatchObject({ code: 'CONFLICT' });
  expect([ring.mock.calls.length, told.length]).toEqual([1, 1]);
});

test('of two cards for one subject that are pressed at once, the second is stale', async ({ world }) => {
  const { call, propose, ring, bell } = desk(world);
  ring.mockImplementation(async () => void bell.subject.mockReturnValue('cracked'));
  const cards = [await propose(1, 'ann'), await propose(1, 'bob')];
  const outcomes = await Promise.allSettled(cards.map(({ id }) => call('card_press', { id })));
  expect(outcomes[1].reason.details.card.state).toBe('stale');
  expect(ring).toHaveBeenCalledOnce();
});

test("a refusal is recorded as couldn't, with its cause, and the proposer is told", async ({ world }) => {
  const { call, propose, ring, told } = desk(world);
  ring.mockRejectedValue(new HubError('CONFLICT', 'the rope broke'));
  const { id } = await propose();
  await expect(call('card_press', { id })).rejects.toMatchObject({
    code: 'CONFLICT',
    details: { card: { state: 'couldnt' } },
  });
  expect(told).toEqual([`ann <- Card ${id}: couldn't ring 1 times: the rope broke`]);
});

test('a press that a crash cut short stays unknown, and is never run again', async ({ world }) => {
  const first = desk(
    world,
    vi.fn(() => new Promise(() => {})),
  );
  const [{ id }, other] = [await first.propose(1), await first.propose(2)];
  void first.call('card_press', { id });
  await until(() => first.ring.mock.calls.length);
  const { call, ring, told } = desk(world);
  await expect(call('card_press', { id })).rejects.toThrow(/already unknown/);
  expect(told).toEqual([expect.stringContaining('unknown: the hub stopped')]);
  expect(ring).not.toHaveBeenCalled();
  expect((await call('card_press', { id: other.id })).state).toBe('done');
});

test('a changed subject makes a card stale for good; one that cannot be read just now does not', async ({ world }) => {
  const { call, propose, ring, bell, told } = desk(world);
  const { id } = await propose();
  bell.subject.mockImplementationOnce(() => {
    throw new HubError('DAEMON_UNAVAILABLE', 'away');
  });
  expect((await call('cards_list')).cards).toHaveLength(1);
  bell.subject.mockReturnValue('cracked');
  expect((await call('cards_list')).cards).toEqual([]);
  bell.subject.mockReturnValue('brass');
  await expect(call('card_press', { id })).rejects.toThrow(/stale/);
  expect(ring).not.toHaveBeenCalled();
  expect(told).toEqual([expect.stringContaining('stale')]);
});

test('a quick list does not wait for a subject, and the card goes stale behind it', async ({ world }) => {
  const { call, propose, bell, told } = desk(world);
  await propose();
  let answer = (_) => {};
  bell.subject.mockReturnValue(new Promise((resolve) => (answer = resolve)));
  expect((await call('cards_list', { quick: true })).cards).toHaveLength(1);
  answer('cracked');
  await until(() => told.length > 0);
  expect((await call('cards_list', { quick: true })).cards).toEqual([]);
});

test('a wrong choice leaves the card open; hold keeps it, and dismiss ends it', async ({ world }) => {
  const { call, propose, ring, told } = desk(world);
  const { id } = await propose();
  await expect(call('card_press', { id, choice: 'maybe' })).rejects.toThrow('takes one of: do, hold, dismiss');
  await expect(call('card_press', { id, note: 'loudly' })).rejects.toThrow('takes no note');
  expect((await call('card_press', { id, choice: 'hold' })).state).toBe('held');
  expect((await call('card_dismiss', { id })).state).toBe('dismissed');
  expect(told).toEqual([expect.stringContaining('held'), expect.stringContaining('dismissed')]);
  expect(ring).not.toHaveBeenCalled();
});

test('a proposal is checked as it is drafted, and an agent sees only its own', async ({ world }) => {
  const { call, propose, registry } = desk(world);
  for (const input of [{ times: 1 }, { times: 'x', why: 'a' }, { times: 1, why: 'a', extra: 1 }]) {
    await expect(call('propose_ring', input, agent('ann'))).rejects.toMatchObject({ code: 'BAD_INPUT' });
  }
  const [mine] = [await propose(1, 'ann'), await propose(1, 'bob')];
  expect((await call('cards_list', {}, agent('ann'))).cards.map(({ id }) => id)).toEqual([mine.id]);
  expect(() => registry.add({ name: 'mute', input: z.object({}), access: 'press' })).toThrow('no proposal');
});

test('drafting is bounded, also by callers at once, and a repeat gives the same card', async ({ world }) => {
  const { call, propose } = desk(world);
  const { openEach, openInAll, eachHour } = DRAFT_LIMITS;
  const draft = async (count, name, from = 0) =>
    (await Promise.allSettled(Array.from({ length: count }, (_, index) => propose(from + index, name)))).flatMap(
      ({ value }) => value ?? [],
    );
  for (let drafted = 0; drafted < eachHour; drafted += openEach) {
    const cards = await draft(openEach + 5, 'ann');
    expect(cards).toHaveLength(openEach);
    expect((await propose(0)).id).toBe(cards[0].id);
    for (const { id } of cards) await call('card_dismiss', { id });
  }
  await expect(propose()).rejects.toMatchObject({
    code: 'LIMIT_REACHED',
    message: expect.stringContaining('in an hour'),
  });
  for (let index = 0; index <= openInAll / openEach; index++) await draft(openEach, `agent:${index}`);
  expect((await call('cards_list')).cards).toHaveLength(openInAll);
});
