/** What version 1 of ACP's schema lets an agent send, beyond what the stand-in does. */
import { PassThrough } from 'node:stream';
import { expect, test, vi } from 'vitest';
import { acp } from '../../../src/hub/workers/drivers/acp.ts';
import { until } from '../../support/wait.ts';
import { listening } from './listener.ts';

async function inTurn() {
  const pipes = { stdin: new PassThrough(), stdout: new PassThrough() };
  const withdraw = vi.fn();
  const listener = listening(withdraw);
  const send = (message) => pipes.stdout.emit('data', Buffer.from(`${JSON.stringify(message)}\n`));
  const next = async () => JSON.parse(`${await until(() => pipes.stdin.read())}`);
  const opened = acp.open(pipes, { cwd: '/', environment: {} }, listener);
  for (const result of [{ protocolVersion: 1 }, { sessionId: 'one' }]) send({ id: (await next()).id, result });
  const turn = (await opened).prompt('hi');
  const { id } = await next();
  return {
    ...{ listener, withdraw, send, next },
    say: (text, messageId?) =>
      send({
        method: 'session/update',
        params: { update: { sessionUpdate: 'agent_message_chunk', messageId, content: { type: 'text', text } } },
      }),
    end: (reply) => send({ id, ...reply }) && turn,
  };
}

test('a request shows its name and files, and goes when the agent cancels it', async () => {
  const { listener, withdraw, send, next } = await inTurn();
  const toolCall = {
    toolCallId: '1',
    name: 'remove',
    kind: 'delete',
    title: 'Remove /a',
    locations: [{ path: '/a' }, { path: '/b' }],
  };
  send({ id: 0, method: 'session/request_permission', params: { toolCall, options: [] } });
  expect(listener.asks.mock.calls).toMatchObject([[{ tool: 'remove', text: 'Remove /a\n/b' }]]);
  send({ method: '$/cancel_request', params: { requestId: 0 } });
  expect(withdraw).toHaveBeenCalledOnce();
  expect(await next()).toMatchObject({ id: 0, result: { outcome: { outcome: 'cancelled' } } });
});

test('messages with different ids do not run together', async () => {
  const { listener, say, end } = await inTurn();
  say('On', 'a');
  say('e.', 'a');
  say('Two.', 'b');
  await end({ result: { stopReason: 'end_turn' } });
  expect(listener.said.mock.calls.flat().filter(Boolean)).toEqual(['One.', 'Two.']);
});

test('the code for a missing sign-in counts, whatever its words', async () => {
  const { end } = await inTurn();
  expect(await end({ error: { code: -32000, message: 'Log in first' } })).toMatchObject({ trouble: { kind: 'auth' } });
});

test('a message that cannot be read ends the worker, instead of being lost', async () => {
  const { listener, say } = await inTurn();
  say({ toString: 1 });
  expect(listener.broke).toHaveBeenCalledWith(expect.stringContaining('could not be read'));
});
