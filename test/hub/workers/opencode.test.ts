import { once } from 'node:events';
import { createServer, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { PassThrough } from 'node:stream';
import { expect, onTestFinished, test } from 'vitest';
import { opencode } from '../../../src/hub/workers/drivers/opencode.ts';
import { listening } from './listener.ts';

test('a task ends although its server has refused a steer', async () => {
  let events: ServerResponse;
  let prompts = 0;
  const emit = (type, fields = {}) =>
    events.write(`data: ${JSON.stringify({ type, properties: { sessionID: 'one', ...fields } })}\n\n`);
  const server = createServer(({ url }, response) => {
    if (url === '/event') {
      events = response;
      return emit('server.connected');
    }
    if (url.endsWith('/prompt_async') && ++prompts === 1) {
      emit('message.updated', { info: { id: 'first', role: 'user' } });
      emit('session.status', { status: { type: 'busy' } });
    }
    response.writeHead(prompts > 1 ? 500 : 200).end('{"id":"one"}');
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  const pipes = { stdin: new PassThrough(), stdout: new PassThrough() };
  pipes.stdout.write(`listening on http://127.0.0.1:${(server.address() as AddressInfo).port}\n`);
  const listener = listening();
  const conversation = await opencode.open(pipes, { cwd: '/', environment: {} }, listener);

  const turn = conversation.prompt('task');
  await expect(conversation.steer('more')).rejects.toThrow('answered 500');
  emit('session.status', { status: { type: 'idle' } });
  expect(await turn).toEqual({});
});
