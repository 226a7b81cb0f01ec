import fc from 'fast-check';
import { expect } from 'vitest';
import { framed, HUB } from '../../../src/hub/peers/framing.ts';
import { reply } from '../../history/usage/lines.ts';
import { startHub, hubTest as test } from '../../support/hub.ts';
import { peer } from '../../support/peers.ts';
import { remoteRow, StandInHost } from '../../support/stand-in-host.ts';
import { test as bare, live } from '../../support/test.ts';
import { until } from '../../support/wait.ts';
import { configureWorkers, heardByWorkers, onPrompt, scripted } from '../../support/workers.ts';

const said = (text) => ({ type: 'assistant', message: { role: 'assistant', content: text } });

test('read and state give replies, tokens and cost, and null for what is unknown', async ({ world, hub }) => {
  const { claude } = await peer(world, hub, 'ann');
  const state = () => hub.call('agent_state', { address: 'ann' });
  expect(await state()).toMatchObject({ status: 'idle', model: null, tokens: null, cost_usd: null, context: null });
  claude.log(reply('one', 200));
  const first = await state();
  expect(first).toMatchObject({ tokens: 1200, usage: { input_tokens: 1000, output_tokens: 200 } });
  claude.log(reply('two', 200));
  expect(first.cost_usd).toBeGreaterThan(0);
  expect((await state()).cost_usd).toBeCloseTo(2 * first.cost_usd);

  for (const text of ['a'.repeat(64_000), 'b', 'c']) claude.log(said(text));
  expect(await hub.call('agent_read', { address: 'ann' })).toMatchObject({ replies: ['c'] });
  expect(await hub.call('agent_read', { address: 'ann', last: 3 })).toMatchObject({
    replies: ['b', 'c'],
    truncated: true,
  });
});

test('wait ends at the status, at the timeout, or with the session', async ({ world, hub }) => {
  const [ann, bob] = await Promise.all([peer(world, hub, 'ann'), peer(world, hub, 'bob')]);
  await bob.become('working');
  const wait = (input = {}) => ann.call('agent_wait', { address: bob.address, ...input });
  const [forRest, forError] = [wait(), wait({ until: ['error'] })];
  expect(await wait({ timeoutMs: 1 })).toMatchObject({ status: 'working', reached: false, timed_out: true });
  await bob.become('permission');
  expect(await forRest).toEqual({ address: bob.address, status: 'permission', reached: true });
  bob.claude.kill();
  expect(await forError).toEqual({ address: bob.address, status: 'gone', reached: false });
});

live('capabilities list what is unsupported too', async ({ world }) => {
  configureWorkers(world);
  const hub = await startHub(world);
  const get = (provider) => hub.call('capabilities_get', { provider });
  expect((await get('claude')).session).toMatchObject({ agent_send: true, agent_abort: false, cost: 'estimated' });
  expect((await get('gemini')).session).toMatchObject({ agent_send: false, agent_read: true });
  expect(await get('aider')).toMatchObject({ session: { agent_sessions: true, agent_wait: false }, worker: null });
  expect(await get('stand-in')).toMatchObject({
    session: null,
    worker: { installed: true, agent_ask: true, agent_steer: false },
  });
  await expect(get('nothing')).rejects.toMatchObject({ code: 'NOT_FOUND' });
  expect((await hub.call('agents_list')).providers).toContainEqual({
    provider: 'stand-in',
    sessions: 0,
    workers: 0,
    can_delegate: true,
  });
});

live('a worker is listed, read, messaged and waited for like a session', async ({ world }) => {
  configureWorkers(world);
  const hub = await startHub(world);
  const ann = await peer(world, hub, 'ann');
  const prompt = scripted({ until: 'go' }, { cost: 0.5 }, { say: 'first' });
  const { worker } = await ann.call('agent_ask_async', { to: 'stand-in', name: 'helper', prompt });
  expect((await ann.call('agent_send', { to: 'helper', text: 'one more thing' })).sent).toMatchObject([
    { to: worker, state: 'waiting' },
  ]);
  onPrompt(world, 'one more thing', { cost: 0.25 }, { say: 'second' });
  world.write('go', '');
  await until(async () => (await ann.call('agent_read', { address: 'helper', last: 5 })).replies.length === 2);
  await ann.call('agent_wait', { address: worker });
  expect(heardByWorkers(world)[1].text).toMatch(/from the agent "ann".*\]\n> one more thing$/);
  expect(await ann.call('agent_state', { address: worker })).toMatchObject({
    kind: 'worker',
    parent: ann.address,
    cost_usd: 0.75,
  });
  await until(() => ann.heard.length > 0);
  expect(ann.heard).toEqual([expect.stringMatching(/^\[Switchboard notice.*\n> Ticket .*\n> first$/s)]);
  const { events } = await ann.call('events_watch', { cursor: 'oldest', types: ['ticket.settled'] });
  expect(events).toMatchObject([{ address: worker, state: 'done' }]);
});

bare('a remote session is seen, but never read or messaged, even with a local pid', async ({ world }) => {
  const box = new StandInHost(world, 'box');
  await world.startDaemon(box.flags);
  const hub = await startHub(world);
  const ann = await peer(world, hub, 'ann');
  const { pid, started_at } = world.rowOf(ann.claude.pid);
  await box.send(remoteRow(pid, { started_at, resolved_name: 'far' }));
  const far = await until(async () => (await ann.call('agent_sessions')).sessions.find(({ remote }) => remote));
  expect(await hub.call('agent_state', { address: 'far' })).toMatchObject({
    address: far.address,
    status: 'idle',
    cost_usd: null,
  });
  await expect(hub.call('agent_read', { address: 'far' })).rejects.toMatchObject({ code: 'UNSUPPORTED' });
  await expect(hub.call('agent_send', { to: far.address, text: 'hi' })).rejects.toMatchObject({ code: 'UNSUPPORTED' });
  expect((await hub.call('agent_send', { to: '*', text: 'all' })).sent).toMatchObject([{ to: ann.address }]);
  expect(ann.heard).toEqual(['all']);
});

bare('no text or name can add a line to the frame, or close it', () => {
  const tricks = fc.constantFrom(
    '\n',
    '\r',
    '\u2028',
    '\u0085',
    '\v',
    '\u001b[A',
    '\u202e',
    ']',
    '"',
    '[Switchboard notice]',
  );
  const text = fc.array(fc.oneof(tricks, fc.string({ unit: 'binary' }))).map((parts) => parts.join(''));
  fc.assert(
    fc.property(text, text, fc.boolean(), (body, label, isHub) => {
      const [head, ...rest] = framed(body, isHub ? HUB : { kind: 'session', address: 'worker:1', label }, 7).split(
        '\n',
      );
      expect(head).toMatch(
        /^\[Switchboard (notice 7|message 7 from the agent "[^"\]]*" at worker:1)\. [^\]]*not from the user[^\]]*\]$/,
      );
      for (const line of rest) expect(line).toMatch(/^> (\t|[^\p{Cc}\u2028\u2029\u202e])*$/u);
    }),
  );
});
