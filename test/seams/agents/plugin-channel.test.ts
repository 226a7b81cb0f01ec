import { once } from 'node:events';
import { createServer } from 'node:net';
import { expect, onTestFinished, vi } from 'vitest';
import { pollForOrders } from '../../../integrations/shared/orders.ts';
import { opencode } from '../../../src/seams/agents/opencode/index.ts';
import { PluginChannel } from '../../../src/seams/agents/plugin-channel.ts';
import { pluginSession } from '../../support/plugin-replay.ts';
import { test } from '../../support/test.ts';

const poll = (abandoned = new AbortController().signal) => ({ abandoned, release: vi.fn() });
const orderIn = ({ release }) => JSON.parse(release.mock.calls[0][0]);
const asking = (text) => {
  const wait = { id: 'p', kind: 'approval', since: Date.now(), content: { text, answers: ['allow'] } };
  return { takesCommands: true, root: { state: 'working', since: Date.now(), waits: [wait] }, children: [] };
};

test('commands wait for a live poll, one each, and get their own results', async () => {
  const channel = new PluginChannel();
  const [gone, first, second] = [poll(AbortSignal.abort()), poll(), poll()];
  channel.polled(gone);
  const outcomes = [1, 2].map((count) => channel.run({ type: 'replies', count }));
  channel.polled(first);
  channel.polled(second);
  for (const { id, command } of [second, first].map(orderIn)) channel.resulted({ id, replies: [`${command.count}`] });
  expect(await Promise.all(outcomes)).toMatchObject([{ replies: ['1'] }, { replies: ['2'] }]);
  expect(gone.release.mock.calls).toEqual([[]]);
});

test('a command that has timed out is never handed over', async () => {
  const { observer, send } = pluginSession(opencode);
  send(asking('make'));
  const answered = observer.offers()[0].answer({ kind: 'allow' });
  vi.advanceTimersByTime(4000);
  await expect(answered).rejects.toThrow('did not respond');
  const late = poll();
  observer.hook({ event: 'poll', hold: () => late });
  expect(late.release).not.toHaveBeenCalled();
});

test('an offer lasts while its content is the same, and no longer', () => {
  const { observer, send } = pluginSession(opencode);
  send(asking('make'));
  const [offer] = observer.offers();
  send(asking('make'));
  expect(observer.offers()[0]).toBe(offer);
  send(asking('make clean'));
  expect(observer.offers()).toMatchObject([{ text: 'make clean' }]);
  expect(offer.text).toBe('make');
});

test('a request that OpenCode is about to approve by itself is not offered', () => {
  const { observer, send } = pluginSession(opencode, ['--auto']);
  send(asking('make'));
  expect(observer.offers()).toEqual([]);
  vi.advanceTimersByTime(500);
  expect(observer.offers()).toHaveLength(1);
});

test('a plugin from before the channel is unsupported, with the remedy', async () => {
  const { observer, send } = pluginSession(opencode);
  send({ children: [] });
  const detail = expect.stringContaining('switchboard-ctl setup');
  expect(await observer.send('hello')).toEqual({ outcome: 'unsupported', detail });
  await expect(observer.replies(1)).rejects.toThrow('switchboard-ctl setup');
});

test('a plugin does not act on an expired order, and stops polling at a reply with none', async ({ world }) => {
  const order = { id: 'late', expiresAt: Date.now() - 1, command: { type: 'send', text: 'hello' } };
  const replies = [{ ok: true, output: JSON.stringify(order) }, { ok: true }];
  const server = createServer((socket) =>
    socket.on('data', () => socket.write(`${JSON.stringify(replies.shift())}\n`)),
  );
  onTestFinished(() => void server.close());
  await once(server.listen(world.socketPath), 'listening');
  const [obey, tell] = [vi.fn(), vi.fn()];
  await new Promise((ended) => pollForOrders({ path: world.socketPath, request: 'poll\n', obey, tell, ended }));
  expect(obey).not.toHaveBeenCalled();
  expect(tell.mock.calls).toEqual([[{ id: 'late', error: expect.stringContaining('too late') }]]);
});
