import { once } from 'node:events';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import { EventsClientExtension, generateWebhookSecret } from '@modelcontextprotocol/client/ext/events';
import { Webhook } from 'standardwebhooks';
import { expect, onTestFinished } from 'vitest';
import * as z from 'zod';
import { startHub } from '../../support/hub.ts';
import { mcpAsAgent, mcpByToken } from '../../support/mcp.ts';
import { peer } from '../../support/peers.ts';
import { live as test } from '../../support/test.ts';
import { until } from '../../support/wait.ts';
import { configureWorkers } from '../../support/workers.ts';

const era = 'modern';

/** On loopback. It answers events with `status`, or not at all if that is 0. */
async function receiver() {
  const self = {
    origin: '',
    status: 200,
    connections: 0,
    posts: [],
    events: () => self.posts.filter(({ json }) => json.eventId),
  };
  const server = createServer(async (request, response) => {
    const body = await text(request);
    const json = JSON.parse(body);
    self.posts.push({ body, json, headers: request.headers, status: self.status });
    if (json.challenge) response.end(JSON.stringify({ challenge: json.challenge }));
    else if (self.status) response.writeHead(self.status).end();
  }).on('connection', () => self.connections++);
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  self.origin = `http://127.0.0.1:${server.address().port}`;
  return self;
}

function subscribe({ client }, url, secret, name = 'status.changed', more = {}) {
  return client.request(
    { method: 'events/subscribe', params: { name, ...more, delivery: { mode: 'webhook', url, secret } } },
    z.looseObject({}),
  );
}

async function stage(world, settings = {}) {
  const hook = await receiver();
  configureWorkers(world, {}, { events: { webhook_origins: [`${hook.origin}/`], ...settings } });
  const hub = await startHub(world, ['--port', '0']);
  const ann = await peer(world, hub, 'ann', { era });
  const secret = generateWebhookSecret();
  const arrived = (count) =>
    until(
      () => hook.events().length >= count,
      () => JSON.stringify(hook.posts) + hub.log(),
    );
  return { hook, hub, ann, secret, arrived };
}

const verify = (secret, { body, headers }) => new Webhook(secret).verify(body, headers);

test('standardwebhooks verifies every delivery, under both keys during a rotation', async ({ world }) => {
  const { hook, ann, secret, arrived } = await stage(world);
  await subscribe(ann, hook.origin, secret);
  await ann.become('working');
  await arrived(1);
  const [challenge, first] = hook.posts;
  expect(verify(secret, challenge)).toMatchObject({ type: 'verification' });
  expect(verify(secret, first)).toMatchObject({
    name: 'status.changed',
    data: { address: ann.address, status: 'working' },
  });
  const next = generateWebhookSecret();
  expect(() => verify(next, first)).toThrow();
  expect(() => verify(secret, { ...first, body: first.body.replace('working', 'idle') })).toThrow();

  await subscribe(ann, hook.origin, next);
  await ann.become('idle');
  await arrived(2);
  for (const key of [secret, next]) expect(verify(key, hook.events()[1]).data.status).toBe('idle');
});

test('a failing delivery is retried under one id, then given up for the next', async ({ world }) => {
  const { hook, ann, secret, arrived } = await stage(world, { webhook_retries: ['5ms', '5ms'] });
  await subscribe(ann, hook.origin, secret);
  hook.status = 500;
  await ann.become('working');
  await arrived(3);
  hook.status = 200;
  await ann.become('idle');
  await arrived(4);
  expect(hook.events().map((post) => verify(secret, post).data.status)).toEqual([
    'working',
    'working',
    'working',
    'idle',
  ]);
  expect(new Set(hook.events().map(({ headers }) => headers['webhook-id'])).size).toBe(2);
});

test('after kill -9 the hub goes on from the event in flight, and tells of the gap', async ({ world }) => {
  const { hook, hub, ann, secret, arrived } = await stage(world);
  await subscribe(await mcpByToken(hub, ['claude'], { era }), hook.origin, secret);
  await ann.become('working');
  await arrived(1);
  hook.status = 0;
  await ann.become('idle');
  await ann.become('permission');
  await arrived(2);
  await hub.stop('SIGKILL');
  hook.status = 200;
  const again = await startHub(world);
  await until(() => hook.posts.some(({ json }) => json.type === 'gap'), again.log);
  await ann.become('working');
  await arrived(5);
  const events = hook.events();
  expect(events.map((post) => verify(secret, post).data.status)).toEqual([
    'working',
    'idle',
    'idle',
    'permission',
    'working',
  ]);
  expect(events[2].json.eventId).toBe(events[1].json.eventId);
});

test('a subscription ends at its time', async ({ world }) => {
  const { hook, hub, ann, secret } = await stage(world, { webhook_ttl: '50ms' });
  const { refreshBefore } = await subscribe(ann, hook.origin, secret);
  await until(() => Date.now() > Date.parse(refreshBefore));
  await ann.become('working');
  const params = { name: 'status.changed', delivery: { url: hook.origin } };
  await expect(ann.client.request({ method: 'events/unsubscribe', params }, z.looseObject({}))).rejects.toThrow(
    'not found',
  );
  await hub.stop();
  expect(hook.events()).toEqual([]);
});

test('a token’s webhooks keep to its grants, and end with it', async ({ world }) => {
  const { hook, hub, ann, secret, arrived } = await stage(world);
  const [wide, narrow] = [await mcpByToken(hub, ['claude'], { era }), await mcpByToken(hub, ['codex'], { era })];
  const { id } = await subscribe(wide, hook.origin, secret, 'all');
  await subscribe(narrow, hook.origin, secret, 'all');
  await ann.become('working');
  await arrived(2);
  await hub.call('token_revoke', { name: wide.name });
  await until(() => hook.posts.some(({ json }) => json.type === 'terminated'));
  expect(hook.events().map(({ headers }) => headers['x-mcp-subscription-id'])).toEqual([id, id]);
});

test('a caller has at most 64 webhooks, and can still refresh them', async ({ world }) => {
  const { hook, ann, secret } = await stage(world);
  const subscribeTo = (id) => subscribe(ann, hook.origin, secret, 'all', { arguments: { address: `worker:${id}` } });
  for (let id = 0; id < 64; id++) await subscribeTo(id);
  await expect(subscribeTo(64)).rejects.toThrow('64 webhooks');
  await subscribeTo(0);
});

test('nothing is sent to a destination that the user has not listed', async ({ world }) => {
  const { hub, ann, secret } = await stage(world);
  const unlisted = await receiver();
  const secure = unlisted.origin.replace('http', 'https');
  for (const url of [unlisted.origin, secure])
    await expect(subscribe(ann, url, secret)).rejects.toThrow('webhook_origins');
  const token = await mcpByToken(hub, ['claude'], { era });
  await expect(subscribe(token, unlisted.origin, secret)).rejects.toThrow('https');
  await expect(subscribe(token, secure, secret)).rejects.toMatchObject({ data: { reason: 'connection_refused' } });
  expect(unlisted.connections).toBe(0);
});

test.for(['poll', 'push'])(
  'the official client gets events by %s, from a cursor and as they come',
  async (delivery, { world }) => {
    const { hub, ann } = await stage(world);
    const events = new EventsClientExtension();
    await mcpAsAgent(world, { era, extensions: [events] });
    expect((await events.list()).events.map(({ name }) => name)).toContain('turn.ended');
    const { cursor } = await hub.call('events_catalog');
    await ann.become('working');
    const subscription = await events.subscribe({
      name: 'status.changed',
      arguments: { address: ann.address },
      delivery,
      cursor,
    });
    const seen = [];
    for await (const { data } of subscription) {
      if (seen.push(data.status) === 2) break;
      await ann.become('idle');
    }
    expect(seen).toEqual(['working', 'idle']);
    await expect(events.subscribe({ name: 'all', delivery, cursor: 'junk' })).rejects.toThrow('cursor');
  },
);
