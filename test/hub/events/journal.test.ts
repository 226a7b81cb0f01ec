import { randomUUID } from 'node:crypto';
import fc from 'fast-check';
import { describe, expect } from 'vitest';
import { eventsBetween } from '../../../src/hub/events/transitions.ts';
import { sessionSchema } from '../../../src/protocol/snapshot.ts';
import { startHub, hubTest as test } from '../../support/hub.ts';
import { ERAS, mcpByToken } from '../../support/mcp.ts';
import { peer } from '../../support/peers.ts';
import { test as bare, live, NO_BACKSTOP } from '../../support/test.ts';
import { until } from '../../support/wait.ts';
import { configureWorkers } from '../../support/workers.ts';

const types = ({ events }) => events.map(({ type, reason }) => reason ?? type);
const head = async (hub) => (await hub.call('events_catalog')).cursor;

describe('events_watch', () => {
  test('tells a session’s life in order, page by page, with no content', async ({ world, hub }) => {
    const [ann, bob] = await Promise.all([peer(world, hub, 'SECRET name'), peer(world, hub, 'bob')]);
    const cursor = await head(hub);
    const waiting = bob.call('events_watch', { cursor, types: ['turn.ended'], timeoutMs: 60_000 });
    for (const status of ['working', 'permission', 'working', 'idle']) await ann.become(status);
    expect((await waiting).events).toMatchObject([{ address: ann.address, provider: 'claude', status: 'idle' }]);
    await bob.call('agent_send', { to: ann.address, text: 'SECRET text' });
    ann.claude.sessionId = randomUUID();
    ann.claude.record({});
    await hub.call('events_watch', { cursor, types: ['conversation.changed'], timeoutMs: 10_000 });
    ann.claude.kill();
    await hub.call('events_watch', { cursor, types: ['session.ended'], timeoutMs: 10_000 });

    const all = await hub.call('events_watch', { cursor, address: ann.address });
    expect(types(all).filter((type) => type !== 'status.changed')).toEqual([
      'turn.started',
      'input.requested',
      'turn.ended',
      'message.received',
      'conversation.changed',
      'session.ended',
    ]);
    const paged = [];
    for (let page = { cursor, more: true }; page.more; paged.push(...page.events)) {
      page = await hub.call('events_watch', { cursor: page.cursor, address: ann.address, limit: 3 });
    }
    expect(paged).toEqual(all.events);
    expect(JSON.stringify(await hub.call('events_watch', { cursor: 'oldest' }))).not.toContain('SECRET');
    expect(types(await bob.call('events_watch', { cursor }))).not.toContain('message.received');
  });

  bare('names the downtime of the daemon and of the hub, and what differs after it', async ({ world, daemon }) => {
    const hub = await startHub(world);
    const [ann, bob] = await Promise.all([peer(world, hub, 'ann'), peer(world, hub, 'bob')]);
    await ann.become('working');
    const cursor = await head(hub);
    await daemon.stop();
    const lost = await hub.call('events_watch', {
      cursor,
      types: ['turn.ended'],
      address: ann.address,
      timeoutMs: 10_000,
    });
    expect(lost).toMatchObject({ events: [{ reason: 'daemon_down' }], observing: false });
    ann.claude.record({ status: 'idle' });
    await world.startDaemon(NO_BACKSTOP);
    await hub.call('events_watch', { cursor: lost.cursor, types: ['status.changed'], timeoutMs: 10_000 });
    await hub.stop('SIGKILL');
    bob.claude.kill();
    await world.gone(bob.claude.pid);
    const { events } = await (await startHub(world)).call('events_watch', { cursor });
    expect(events).toMatchObject([
      { type: 'observation.gap', reason: 'daemon_down' },
      { type: 'observation.resumed' },
      { type: 'status.changed', address: ann.address, status: 'idle', after_gap: true },
      { type: 'observation.gap', reason: 'hub_down', since: events[2].at },
      { type: 'observation.resumed' },
      { type: 'session.ended', address: bob.address, after_gap: true },
    ]);
  });

  live(
    'a cursor that has expired, or is another journal’s, is a gap; a malformed one is refused',
    async ({ world }) => {
      configureWorkers(world, {}, { events: { keep: '1ms' } });
      const hub = await startHub(world);
      const cursor = await head(hub);
      await (await peer(world, hub, 'ann')).become('working');
      const expired = await hub.call('events_watch', { cursor });
      expect(types(expired)).toEqual(['expired']);
      expect(types(await hub.call('events_watch', { cursor: expired.cursor }))).toContain('turn.started');
      expect(types(await hub.call('events_watch', { cursor: '00000000-1' }))).toEqual(['unknown_cursor']);
      for (const input of [{ cursor: 'yesterday' }, { types: ['turn.done'] }]) {
        await expect(hub.call('events_watch', input)).rejects.toMatchObject({ code: 'BAD_INPUT' });
      }
    },
  );

  bare('any run of statuses gives turns that start and end by turns, and none across a gap', () => {
    const known = sessionSchema.entries.status.options.filter((status) => status !== 'unknown');
    fc.assert(
      fc.property(fc.array(fc.constantFrom(...known)), (statuses) => {
        const views = ['idle', ...statuses].map((status) => ({ address: 'a', provider: 'claude', status }));
        const letters = (isAfterGap) =>
          views
            .slice(1)
            .flatMap((view, index) => eventsBetween(views[index], view, isAfterGap))
            .map(({ type }) => ({ 'turn.started': 'S', 'turn.ended': 'E', 'turn.failed': 'F' })[type] ?? '')
            .join('');
        expect(letters(false)).toMatch(/^(F|S[EF])*S?$/);
        expect(letters(true)).toBe('');
      }),
    );
  });
});

describe('events_follow', () => {
  test('wakes the follower as often as it asked, counting from a cursor', async ({ world, hub }) => {
    const [ann, bob] = await Promise.all([peer(world, hub, 'ann'), peer(world, hub, 'bob')]);
    const turn = () => bob.become('working').then(() => bob.become('idle'));
    const cursor = await head(hub);
    await turn();
    expect(await ann.call('events_follow', { address: 'bob', count: 2, cursor })).toMatchObject({ remaining: 1 });
    await until(() => ann.heard.length === 1);
    await turn();
    await until(() => ann.heard.length === 2);
    expect(ann.heard[1]).toContain(`turn.ended at ${bob.address}, now idle. This is its last notice.`);
    const { id } = await ann.call('events_follow', { address: 'bob' });
    await expect(bob.call('events_follow', { cancel: id })).rejects.toMatchObject({ code: 'NOT_FOUND' });
    await ann.call('events_follow', { cancel: id });
    const { expires_at } = await ann.call('events_follow', { address: 'bob', forMs: 1 });
    await until(() => Date.now() > Date.parse(expires_at));
    await turn();
    expect((await ann.call('agent_inbox', { show: 'past' })).messages).toHaveLength(2);
    await expect(ann.call('events_follow', { address: 'ann' })).rejects.toMatchObject({ code: 'BAD_INPUT' });
  });

  live('outlives the hub, and tells of a turn that ended meanwhile', async ({ world }) => {
    const hub = await startHub(world);
    const [ann, bob] = await Promise.all([peer(world, hub, 'ann'), peer(world, hub, 'bob')]);
    await bob.become('working');
    await hub.call('events_follow', { address: 'bob', to: 'ann' });
    await hub.stop('SIGKILL');
    bob.claude.record({ status: 'idle' });
    await world.row(bob.claude.pid, { status: 'idle' });
    await startHub(world);
    await until(() => ann.heard.length > 0);
    expect(ann.heard).toEqual([expect.stringMatching(/which person set up for you: status.changed at .*now idle/)]);
  });
});

live.for(ERAS)('resources tell their subscribers, within a token’s grants (%s)', async (era, { world }) => {
  const hub = await startHub(world, ['--port', '0']);
  const uris = ['switchboard://sessions', 'switchboard://inbox', 'switchboard://events'];
  async function subscribed({ client }) {
    const told = new Set();
    client.setNotificationHandler('notifications/resources/updated', ({ params }) => void told.add(params.uri));
    if (era === 'modern') await client.listen({ resourceSubscriptions: uris });
    else for (const uri of uris) await client.subscribeResource({ uri });
    return told;
  }
  const read = async ({ client }, uri) => JSON.parse((await client.readResource({ uri })).contents[0].text);
  const [narrow, ann] = [await mcpByToken(hub, ['codex'], { era }), await peer(world, hub, 'ann', { era })];
  const [narrowTold, annTold] = [await subscribed(narrow), await subscribed(ann)];
  await ann.become('working');
  await hub.call('agent_send', { to: 'ann', text: 'hi' });
  await until(() => annTold.size === 3);
  expect(await read(ann, uris[1])).toEqual({ address: ann.address, waiting: 1 });
  expect((await read(ann, uris[0])).sessions).toMatchObject([{ name: 'ann', status: 'working' }]);
  expect((await read(narrow, uris[0])).sessions).toEqual([]);
  expect(types(await narrow.call('events_watch', { cursor: 'oldest' }))).toEqual(['observation.resumed']);
  expect(narrowTold.size).toBe(0);
});
