import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { readFileSync, rmSync } from 'node:fs';
import { describe, expect } from 'vitest';
import { Mailbox } from '../../../src/hub/peers/mailbox.ts';
import { Store } from '../../../src/hub/store.ts';
import { startHub, hubTest as test } from '../../support/hub.ts';
import { mcpAsAgent, mcpAsSession, mcpByToken } from '../../support/mcp.ts';
import { peer, takeMessages } from '../../support/peers.ts';
import { test as bare, live, NO_BACKSTOP } from '../../support/test.ts';
import { until } from '../../support/wait.ts';
import { scripted } from '../../support/workers.ts';
import { hubWith } from '../workers/rig.ts';

const pair = (world, hub) => Promise.all([peer(world, hub, 'ann'), peer(world, hub, 'bob', { era: 'modern' })]);
const texts = ({ messages }) => messages.map(({ text }) => text);
const send = async (from, to, text, more = {}) => (await from.call('agent_send', { to, text, ...more })).sent[0];
const configure = (world, messages) => world.write('.config/switchboard/config.json', JSON.stringify({ messages }));

describe('each message is claimed once', () => {
  test('an idle session is woken, and the text is marked as its peer’s', async ({ world, hub }) => {
    const [ann, bob] = await pair(world, hub);
    expect(await send(ann, 'bob', 'SECRET plan\nline two')).toEqual({ to: bob.address, id: 1, state: 'delivered' });
    expect(bob.heard).toEqual([
      expect.stringMatching(/^\[.*"ann" at (\S+)\. .*not from the user.*\]\n> SECRET plan\n> line two$/),
    ]);
    expect(bob.heard[0]).toContain(ann.address);
    expect(texts(await bob.call('agent_inbox'))).toEqual([]);
    expect((await bob.call('agent_inbox', { show: 'past' })).messages).toMatchObject([
      { state: 'delivered', from: ann.address },
    ]);
    await send(hub, 'bob', 'from the person');
    expect(bob.heard[1]).toBe('from the person');
    expect(hub.log() + readFileSync(world.statePath, 'utf8')).not.toContain('SECRET');
  });

  test('a busy session pulls, or gets them together when its turn ends, or at once with now', async ({
    world,
    hub,
  }) => {
    const [ann, bob] = await pair(world, hub);
    await bob.become('working');
    expect(await send(ann, bob.address, 'one')).toMatchObject({
      state: 'waiting',
      detail: expect.stringContaining('working'),
    });
    await send(ann, 'bob', 'two');
    await send(ann, 'bob', 'three');
    expect(await bob.call('agent_inbox', { limit: 1 })).toMatchObject({
      messages: [{ text: 'one', from_kind: 'session' }],
      more: 2,
    });
    expect(await send(ann, 'bob', 'urgent', { now: true })).toMatchObject({ state: 'delivered' });
    await bob.become('idle');
    await until(() => bob.heard.length === 2);
    expect(bob.heard.map((text) => text.match(/^> .*/gm))).toEqual([['> urgent'], ['> two', '> three']]);
    expect(texts(await bob.call('agent_inbox'))).toEqual([]);
  });

  test('of two waiting readers one gets it, and one that gave up takes nothing', async ({ world, hub }) => {
    const [ann, bob] = await pair(world, hub);
    const gaveUp = new AbortController();
    const input = { timeoutMs: 60_000 };
    const abandoned = bob.client
      .callTool({ name: 'agent_inbox', arguments: input }, { signal: gaveUp.signal })
      .catch(() => {});
    const readers = [bob.call('agent_inbox', input), bob.call('agent_inbox', input)];
    await bob.call('agent_inbox');
    gaveUp.abort();
    await abandoned;
    await bob.call('agent_inbox');
    expect(await send(ann, 'bob', 'one')).toMatchObject({ state: 'pulled' });
    await send(ann, 'bob', 'two');
    expect((await Promise.all(readers)).map(texts)).toEqual([['one'], ['two']]);
    expect(bob.heard).toEqual([]);
    expect(texts(await bob.call('agent_inbox', { timeoutMs: 20 }))).toEqual([]);
  });

  test('a push with no confirmation is set aside, and one that could not leave waits', async ({ world, hub }) => {
    const mute = await peer(world, hub, 'mute', { confirms: false });
    expect(await send(hub, 'mute', 'hello?')).toMatchObject({ state: 'unconfirmed' });
    rmSync(world.path(`run/${mute.claude.pid}.sock`));
    expect(await send(hub, 'mute', 'again')).toMatchObject({
      state: 'waiting',
      detail: expect.stringContaining('cannot reach'),
    });
    expect(await mute.call('agent_inbox')).toMatchObject({ messages: [{ text: 'again' }], aside: 1 });
    expect((await mute.call('agent_inbox', { show: 'aside' })).messages).toMatchObject([
      { text: 'hello?', state: 'unconfirmed' },
    ]);
    expect(mute.heard).toEqual(['hello?']);
  });

  test('an idle session is woken once its channel is back', async ({ world, hub }) => {
    const { claude } = await peer(world, hub, 'ann');
    rmSync(world.path(`run/${claude.pid}.sock`));
    expect(await send(hub, 'ann', 'hello')).toMatchObject({ state: 'waiting' });
    const heard = takeMessages(world, claude);
    await until(() => heard.length > 0);
    expect(heard).toEqual(['hello']);
  });

  test('any text is pulled whole', async ({ world, hub }) => {
    const text = 'a\0b \ufeff😀\r\n\'"; DROP TABLE messages; \u202e';
    await send(await mcpAsAgent(world), 'person', text);
    expect(texts(await hub.call('agent_inbox'))).toEqual([text.replace('\0', '\ufffd')]);
  });

  live('a full inbox refuses more', async ({ world }) => {
    const store = new Store(world.path('.local/state/switchboard/hub/hub.db'));
    const mailbox = new Mailbox(store);
    const draft = {
      recipient: 'person',
      conversation: null,
      sender: 'agent:1',
      sender_kind: 'agent',
      sender_label: '',
    };
    store.transaction(() => {
      for (let count = 0; count < 1000; count++) mailbox.add({ ...draft, timing: 'idle', hops: 1, text: 'x' });
    });
    store.close();
    const hub = await startHub(world);
    await expect(send(hub, 'person', 'one more')).rejects.toMatchObject({ code: 'LIMIT_REACHED' });
    expect((await hub.call('agent_inbox', { limit: 1 })).more).toBe(999);
    expect(await send(hub, 'person', 'one more')).toMatchObject({ state: 'waiting' });
  });

  bare('what waits outlives the hub and the daemon', async ({ world, daemon }) => {
    const hub = await startHub(world);
    const bob = await peer(world, hub, 'bob');
    await bob.become('working');
    await send(hub, 'bob', 'one');
    await send(hub, 'bob', 'two');
    await daemon.stop();
    await until(async () => !(await hub.call('agents_list')).daemon_running);
    await expect(send(hub, 'bob', 'three')).rejects.toMatchObject({ code: 'DAEMON_UNAVAILABLE' });
    expect(texts(await bob.call('agent_inbox', { limit: 1 }))).toEqual(['one']);
    await hub.stop('SIGKILL');
    bob.claude.record({ status: 'idle' });
    await startHub(world);
    await world.startDaemon(NO_BACKSTOP);
    await until(() => bob.heard.length > 0);
    expect(bob.heard).toEqual(['two']);
  });
});

describe('no backlog', () => {
  test('a broadcast reaches the others that are live, and no later one', async ({ world, hub }) => {
    await expect(send(hub, '*', 'anyone?')).rejects.toMatchObject({ code: 'NOT_FOUND' });
    const [ann, bob] = await pair(world, hub);
    expect((await ann.call('agent_send', { to: '*', text: 'all' })).sent).toMatchObject([
      { to: bob.address, state: 'delivered' },
    ]);
    const cy = await peer(world, hub, 'cy');
    expect([ann.heard, cy.heard, texts(await cy.call('agent_inbox'))]).toEqual([[], [], []]);
  });

  test('/clear sets waiting mail aside, and an ended session’s senders are told', async ({ world, hub }) => {
    const [ann, bob] = await pair(world, hub);
    await bob.become('working');
    await send(ann, 'bob', 'old');
    await send(ann, 'bob', 'older');
    bob.claude.sessionId = randomUUID();
    await bob.become('idle');
    await send(ann, 'bob', 'new');
    expect(bob.heard).toEqual([expect.stringMatching(/\]\n> new$/)]);
    expect(await bob.call('agent_inbox')).toEqual({ address: bob.address, messages: [], aside: 2 });
    expect(texts(await bob.call('agent_inbox', { show: 'aside', limit: 1 }))).toEqual(['old']);
    bob.claude.kill();
    await until(async () => (await hub.call('agent_sessions')).sessions.length === 1);
    expect(texts(await ann.call('agent_inbox'))).toEqual([`${bob.address} ended without reading your message 2.`]);
    expect(ann.heard).toEqual([]);
  });
});

live('a ring of agents stops at max_hops, until the person prompts one', async ({ world }) => {
  configure(world, { max_hops: 4 });
  const hub = await startHub(world);
  const ring = await Promise.all(['a', 'b', 'c'].map((name) => peer(world, hub, name)));
  for (let hop = 0; hop < 4; hop++) {
    const next = ring[(hop + 1) % 3];
    await send(ring[hop % 3], next.address, 'pass it on');
    await next.become('working');
    await next.become('idle');
  }
  const [, b] = ring;
  const restingSince = Date.now();
  await expect(send(b, 'c', 'and on')).rejects.toMatchObject({ code: 'LIMIT_REACHED' });
  expect(await send(b, 'person', 'we have stopped')).toMatchObject({ state: 'waiting' });
  await until(() => Date.now() - restingSince > 1050);
  await b.become('working');
  expect(await send(b, 'c', 'and on')).toMatchObject({ state: 'delivered' });
});

live('two that only pull stop too, and a message from the person frees them', async ({ world }) => {
  configure(world, { max_hops: 2 });
  const hub = await startHub(world);
  const [ann, bob] = await pair(world, hub);
  await Promise.all([ann.become('working'), bob.become('working')]);
  for (const [from, to] of [
    [ann, bob],
    [bob, ann],
  ]) {
    await send(from, to.address, 'ping');
    await to.call('agent_inbox');
  }
  await expect(send(ann, 'bob', 'ping')).rejects.toMatchObject({ code: 'LIMIT_REACHED' });
  await send(hub, 'ann', 'go on');
  await ann.call('agent_inbox');
  expect(await send(ann, 'bob', 'ping')).toMatchObject({ state: 'waiting' });
});

test('bad input names its cause', async ({ world, hub }) => {
  const [ann, bob] = await pair(world, hub);
  for (const [to, text, code] of [
    ['nobody', 'hi', 'NOT_FOUND'],
    ['token:stranger', 'hi', 'NOT_FOUND'],
    ['ann', 'hi', 'BAD_INPUT'],
    ['bob', 'é'.repeat(16_385), 'TOO_LARGE'],
  ]) {
    await expect(send(ann, to, text)).rejects.toMatchObject({ code });
  }
  await expect(send(hub, 'bob', ' \n')).rejects.toThrow('the message is empty');
  bob.claude.record({ name: 'ann' });
  await until(async () => (await hub.call('agent_state', { address: bob.address })).name === 'ann');
  await expect(send(hub, 'ann', 'hi')).rejects.toMatchObject({
    code: 'CONFLICT',
    message: expect.stringContaining(bob.address),
  });
  expect([...ann.heard, ...bob.heard]).toEqual([]);
});

live('a token reaches only its providers, can be answered, and leaves no mail to its successor', async ({ world }) => {
  const hub = await startHub(world, ['--port', '0']);
  const ann = await peer(world, hub, 'ann');
  const narrow = await mcpByToken(hub, ['codex']);
  expect((await narrow.call('agent_sessions')).sessions).toEqual([]);
  expect((await narrow.call('agents_list')).providers.map(({ provider }) => provider)).toEqual(['codex']);
  await expect(narrow.call('capabilities_get', { provider: 'claude' })).rejects.toMatchObject({ code: 'FORBIDDEN' });
  for (const tool of ['agent_read', 'agent_state', 'agent_wait']) {
    await expect(narrow.call(tool, { address: ann.address })).rejects.toMatchObject({ code: 'NOT_FOUND' });
  }
  for (const to of [ann.address, '*'])
    await expect(send(narrow, to, 'hi')).rejects.toMatchObject({ code: 'NOT_FOUND' });

  const laptop = await mcpByToken(hub, ['claude'], { name: 'laptop' });
  await send(laptop, 'ann', 'hi');
  await send(ann, 'token:laptop', 'one');
  expect(texts(await laptop.call('agent_inbox'))).toEqual(['one']);
  await send(ann, 'token:laptop', 'two');
  await hub.call('token_revoke', { name: 'laptop' });
  await expect(send(ann, 'token:laptop', 'three')).rejects.toMatchObject({ code: 'NOT_FOUND' });
  const successor = await mcpByToken(hub, ['codex'], { name: 'laptop' });
  await expect(send(ann, 'token:laptop', 'four')).rejects.toMatchObject({ code: 'NOT_FOUND' });
  for (const show of ['new', 'past']) expect(texts(await successor.call('agent_inbox', { show }))).toEqual([]);
});

live('what has been read goes after `keep`, and what has not stays', async ({ world }) => {
  configure(world, { keep: '1ms' });
  const hub = await startHub(world);
  const agent = await mcpAsAgent(world);
  for (const text of ['read', 'unread']) await send(agent, 'person', text);
  await hub.call('agent_inbox', { limit: 1 });
  await hub.stop();
  const again = await startHub(world);
  expect(texts(await again.call('agent_inbox', { show: 'past' }))).toEqual([]);
  expect(texts(await again.call('agent_inbox'))).toEqual(['unread']);
});

live('nothing is kept for a session that has ended, such as the result of a ticket that it left', async ({ world }) => {
  const hub = await hubWith(world);
  const { call, claude } = await mcpAsSession(world);
  await call('agent_ask_async', { to: 'stand-in', prompt: scripted({ hang: true }) });
  process.kill(claude.pid, 'SIGKILL');
  await until(async () => (await hub.call('agent_sessions')).sessions.length === 0);
  await hub.stop();
  const store = new Store(world.path('.local/state/switchboard/hub/hub.db'));
  expect(new Mailbox(store).recipientsWithMail()).toEqual([]);
  store.close();
});

live('a typo in `keep` deletes nothing', async ({ world }) => {
  configure(world, { keep: '30d' });
  const first = await startHub(world);
  await send(first, 'person', 'old');
  await first.call('agent_inbox');
  await first.stop();
  const store = new Store(world.path('.local/state/switchboard/hub/hub.db'));
  store.run('UPDATE messages SET sent_at = 0');
  store.close();
  const hub = await startHub(world);
  expect(hub.log()).toContain('messages.keep must be a duration');
  expect(texts(await hub.call('agent_inbox', { show: 'past' }))).toEqual(['old']);
});

test('the commands send, list and read, and keep an agent’s text off the terminal', async ({ world, hub }) => {
  const ann = await peer(world, hub, 'ann');
  const run = (args, input = '') => world.run('switchboard-hub', args, { input });
  expect((await run(['sessions'])).stdout).toBe(`${ann.address}  claude  idle  ann  ${ann.claude.cwd}\n`);
  expect(await run(['send', `pid:${ann.claude.pid}`, '-'], '\ufeffpiped')).toMatchObject({
    code: 0,
    stdout: `delivered  ${ann.address}\n`,
  });
  expect(ann.heard).toEqual(['piped']);
  expect(await run(['send', 'nobody', 'hi'])).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('no live session'),
  });
  const interrupted = world.spawn('switchboard-hub', ['inbox', '--wait', '1m']);
  await run(['sessions']);
  interrupted.kill('SIGINT');
  await once(interrupted, 'close');
  const waiting = run(['inbox', '--wait', '1m']);
  await send(ann, 'person', 'done\u001b[2J\n#9  forged');
  expect((await waiting).stdout).toMatch(/^#2 {2}\S+ {2}ann {2}host:\S+\n> done\ufffd\[2J\n> #9 {2}forged\n$/);
  expect(JSON.parse((await run(['inbox', '--json'])).stdout)).toEqual({ address: 'person', messages: [] });
});
