import { once } from 'node:events';
import { readdirSync, readFileSync } from 'node:fs';
import { request } from 'node:http';
import { join } from 'node:path';
import { json, text } from 'node:stream/consumers';
import { expect } from 'vitest';
import { startHub } from '../support/hub.ts';
import { ERAS, mcpAsSession, mcpByToken, mcpOverHttp, urlOf } from '../support/mcp.ts';
import { configureProviders, heldCall } from '../support/provider.ts';
import { StandInClaude } from '../support/stand-in-claude.ts';
import { live, test } from '../support/test.ts';
import { until } from '../support/wait.ts';
import { hubWith, task } from './workers/rig.ts';

const INITIALIZE = {
  jsonrpc: '2.0',
  id: 1,
  method: 'initialize',
  params: { protocolVersion: '2025-11-25', capabilities: {}, clientInfo: { name: 'test', version: '1' } },
};

/** A hub on a port, and a way to post to it with a token for `claude`. */
async function served(world, args = [], providers = 'claude,codex') {
  const hub = await startHub(world, ['--port', '0', ...args]);
  const { stdout } = await world.run('switchboard-hub', ['token', 'create', 'laptop', '--providers', providers]);
  const token = stdout.trim();
  async function post(path, headers = {}, body = JSON.stringify(path === '/mcp' ? INITIALIZE : {})) {
    const usual = {
      authorization: `Bearer ${token}`,
      'content-type': 'application/json',
      accept: 'application/json, text/event-stream',
    };
    const sent = request(urlOf(hub) + path, { method: 'POST', agent: false, headers: { ...usual, ...headers } });
    const [response] = await once(sent.on('error', () => {}).end(body), 'response');
    return response;
  }
  const statuses = (...rest) =>
    Promise.all(['/mcp', '/actions/agents_list'].map(async (path) => (await post(path, ...rest)).resume().statusCode));
  return { hub, token, post, statuses };
}

live('a missing or wrong token, a foreign Origin or Host, and an oversized body are refused', async ({ world }) => {
  world.write('.config/switchboard/config.json', '{"http": {"hosts": ["Desk.example.invalid"]}}');
  const { hub, token, post, statuses } = await served(world);
  const own = urlOf(hub);
  const cases = [
    [{}, 200],
    [{ origin: own }, 200],
    [{ host: 'localhost:9' }, 200],
    [{ host: 'desk.example.invalid', origin: 'https://desk.example.invalid' }, 200],
    [{ authorization: '' }, 401],
    [{ authorization: `Bearer ${token}x` }, 401],
    [{ authorization: `Basic ${token}` }, 401],
    [{ origin: 'https://other.example.invalid' }, 403],
    [{ origin: 'http://127.0.0.1:9' }, 403],
    [{ origin: 'null' }, 403],
    [{ host: 'other.example.invalid' }, 403],
    [{ host: 'localhost.example.invalid', origin: 'http://localhost.example.invalid' }, 403],
    [{ 'content-length': 2 ** 20 + 1 }, 413],
  ];
  for (const [headers, status] of cases)
    expect([headers, await statuses(headers)]).toEqual([headers, [status, status]]);
  expect(await statuses({ 'transfer-encoding': 'chunked' }, ' '.repeat(2 ** 20 + 1))).toEqual([413, 413]);
  expect(await statuses({}, '{"torn')).toEqual([400, 400]);
  expect((await post('/mcp', { authorization: '' })).headers['www-authenticate']).toMatch(/^Bearer/);
});

live('a token reaches no press and no setting', async ({ world }) => {
  const { hub, post } = await served(world);
  const { endpoints } = await hub.call('hub_catalog');
  const guarded = endpoints.filter(({ access }) => access !== 'chore').map(({ action }) => action);
  expect(guarded).toEqual(expect.arrayContaining(['card_press', 'token_create', 'token_list', 'token_revoke']));
  for (const name of guarded)
    expect([name, (await json(await post(`/actions/${name}`))).code]).toEqual([name, 'FORBIDDEN']);
});

live('a token does not reach the sessions of a provider outside its grant', async ({ world }) => {
  const hub = await startHub(world, ['--port', '0']);
  const { claude } = await mcpAsSession(world);
  const [granted, outsider] = [await mcpByToken(hub, ['claude']), await mcpByToken(hub, ['codex'])];
  const [{ address }] = (await granted.call('agent_sessions')).sessions;
  expect(address).toContain(`${claude.pid}`);
  expect((await outsider.call('agent_sessions')).sessions).toEqual([]);
  const calls = [
    ['agent_read', { address }],
    ['agent_state', { address }],
    ['agent_wait', { address }],
    ['agent_send', { to: address, text: 'hello' }],
    ['capabilities_get', { provider: 'claude' }],
  ];
  for (const [tool, input] of calls)
    await expect(outsider.call(tool, input), tool).rejects.toMatchObject({
      code: expect.stringMatching(/FORBIDDEN|NOT_FOUND/),
    });
});

live('tokens are listed without their secret, stored only as a hash, and made only by a person', async ({ world }) => {
  const { hub, token, statuses } = await served(world);
  const cli = (...args) => world.run('switchboard-hub', ['token', ...args]);
  expect((await cli('list')).stdout).toMatch(/^laptop +\S+ +claude,codex\n$/);
  expect(await cli('create', 'laptop', '--providers', 'pi')).toMatchObject({ code: 1, stdout: '' });
  expect((await cli('create', 'phone')).code).toBe(2);
  expect(await cli('create', 'phone', '--providers', 'cladue')).toMatchObject({
    code: 2,
    stderr: expect.stringMatching(/"cladue"; there are .*claude/),
  });
  const retried = await hub.call('token_create', { name: 'retried', providers: ['pi'], requestId: 'a' });
  const folder = world.path('.local/state/switchboard/hub');
  const stored = readdirSync(folder)
    .filter((file) => file.startsWith('hub.db'))
    .map((file) => readFileSync(join(folder, file), 'latin1'))
    .join();
  expect([stored.includes('laptop'), stored.includes(token), stored.includes(retried.token)]).toEqual([
    true,
    false,
    false,
  ]);

  const { terminal } = await StandInClaude.launch(world);
  expect(await terminal.run('switchboard-hub token create mine --providers claude')).toBe(1);
  expect(terminal.output).toContain('only a person');
  expect((await cli('revoke', 'laptop')).stdout).toBe('revoked laptop\n');
  expect(await statuses()).toEqual([401, 401]);
});

live.for(ERAS)('revoking a token ends its open %s call', async (era, { world }) => {
  configureProviders(world);
  const { hub, token } = await served(world, [], 'shop');
  const held = heldCall(world);
  void (await mcpOverHttp(urlOf(hub), token, { era })).call('provider_call', held.input).catch(() => {});
  await held.begun();
  await hub.call('token_revoke', { name: 'laptop' });
  await until(() => held.log().includes('cancelled'));
});

live(
  "revoking a token ends its workers, and a new one of its name gets nothing of the old one's",
  async ({ world }) => {
    const hub = await hubWith(world, {}, ['--port', '0']);
    const old = await mcpByToken(hub, ['stand-in'], { name: 'laptop' });
    const order = { ...task(world, { say: 'SECRET' }), requestId: 'a' };
    const { ticket } = await old.call('agent_ask', order);
    await old.call('agent_ask_async', task(world, { hang: true }));
    await hub.call('token_revoke', { name: 'laptop' });
    await until(async () => (await hub.call('agent_sessions')).sessions.length === 0);

    const { call } = await mcpByToken(hub, ['codex'], { name: 'laptop' });
    expect((await call('agent_sessions')).you).toBe('token:laptop:2');
    expect((await call('agent_tickets')).tickets).toEqual([]);
    await expect(call('agent_tickets', { ticket })).rejects.toMatchObject({ code: 'NOT_FOUND' });
    await expect(call('agent_ask', order)).rejects.toMatchObject({ code: 'FORBIDDEN' });
    expect((await call('events_watch', { cursor: 'oldest', types: ['ticket.settled'] })).events).toEqual([]);
  },
);

live("a worker's row does not name a parent outside the grant", async ({ world }) => {
  const hub = await hubWith(world, {}, ['--port', '0']);
  await (await mcpAsSession(world)).call('agent_ask', { to: 'stand-in', prompt: 'go' });
  const seenWith = async (grant) => JSON.stringify(await (await mcpByToken(hub, grant)).call('agent_sessions'));
  expect(await seenWith(['stand-in', 'claude'])).toContain('"parent":"host:');
  expect(await seenWith(['stand-in'])).toMatch(/^(?!.*host:).*worker:/);
});

live('a read is answered or refused just as the SDK would', async ({ world }) => {
  const { post } = await served(world);
  const session = { 'mcp-session-id': (await post('/mcp')).resume().headers['mcp-session-id'] };
  const routing = { 'mcp-protocol-version': '2026-07-28', 'mcp-method': 'tools/call', 'mcp-name': 'agent_sessions' };
  const version = { 'io.modelcontextprotocol/protocolVersion': '2026-07-28' };
  const _meta = { ...version, 'io.modelcontextprotocol/clientCapabilities': {} };
  async function answer(headers, params) {
    const body = { jsonrpc: '2.0', id: 2, method: 'tools/call', params: { name: 'agent_sessions', ...params } };
    const response = await post('/mcp', headers, JSON.stringify(body));
    return [response.statusCode, JSON.parse(/{.*}/.exec(await text(response))[0])];
  }
  const cases = [
    [session, {}, 200],
    [session, { arguments: { colour: 'red' } }, 200],
    [session, { name: 'token_list' }, 200],
    [{ ...session, 'mcp-protocol-version': '1999-01-01' }, {}, 400],
    [{ 'mcp-session-id': 'ended' }, {}, 404],
    [routing, { _meta }, 200],
    [routing, { _meta, arguments: { colour: 'red' } }, 200],
    [routing, { _meta: version }, 400],
    [{ ...routing, 'mcp-name': 'agents_list' }, { _meta }, 400],
  ];
  for (const [headers, params, status] of cases) {
    // Any other spelling of the type is left to the SDK.
    const bySdk = await answer({ ...headers, 'content-type': 'application/json; charset=utf-8' }, params);
    expect([await answer(headers, params), bySdk[0]]).toEqual([bySdk, status]);
  }
});

live("one token cannot use another's session", async ({ world }) => {
  const { hub, post } = await served(world);
  const session = { 'mcp-session-id': (await post('/mcp')).resume().headers['mcp-session-id'] };
  const { token } = await hub.call('token_create', { name: 'other', providers: ['claude'] });
  const ping = async (headers) =>
    (await post('/mcp', headers, '{"jsonrpc":"2.0","id":2,"method":"ping"}')).resume().statusCode;
  expect([await ping(session), await ping({ ...session, authorization: `Bearer ${token}` })]).toEqual([200, 404]);
});

test('it opens a port only when asked, and on loopback unless told otherwise', async ({ world }) => {
  const plain = await startHub(world);
  expect(urlOf(plain)).toBe('');
  await plain.stop();
  const serve = (...args) => world.run('switchboard-hub', ['serve', ...args]);
  for (const args of [
    ['--port', '70000'],
    ['--port', '1e3'],
    ['--port', '0', '--address', 'desk'],
    ['--address', '127.0.0.2'],
  ]) {
    expect(await serve(...args)).toMatchObject({ code: 2, stderr: expect.stringContaining(args.at(-2)) });
  }
  const { hub, statuses } = await served(world, ['--address', '127.0.0.2']);
  expect([new URL(urlOf(hub)).hostname, await statuses()]).toEqual(['127.0.0.2', [200, 200]]);
  await hub.stop();
  world.write('.config/switchboard/config.json', '{"http": {"port": 0}}');
  expect(urlOf(await startHub(world))).toMatch(/^http:\/\/127\.0\.0\.1:\d+$/);
});
