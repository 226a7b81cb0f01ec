import { once } from 'node:events';
import { createServer } from 'node:http';
import { getRequestListener } from '@hono/node-server';
import { createMcpHandler } from '@modelcontextprotocol/server';
import { expect, onTestFinished } from 'vitest';
import { isRunning } from '../../src/hub/cli/stop.ts';
import { readConfig } from '../../src/protocol/config.ts';
import { startHub } from '../support/hub.ts';
import { ERAS, mcpAsAgent, mcpByToken } from '../support/mcp.ts';
import { configureProviders, heldCall, stdioProvider } from '../support/provider.ts';
import { standInProvider } from '../support/stand-in-provider.mjs';
import { live, test } from '../support/test.ts';
import { until } from '../support/wait.ts';

const DIALOGS = { capabilities: { elicitation: { form: {}, url: {} }, sampling: {} } };

const run = ({ client }, tool, input = {}) =>
  client.callTool({ name: 'provider_call', arguments: { provider: 'shop', tool, arguments: input } });
const texts = ({ content }) => content.map(({ text }) => text);

live("a provider's tools are listed, described and called, within a token's grant", async ({ world }) => {
  configureProviders(world, { shop: stdioProvider(world), bank: stdioProvider(world) });
  const hub = await startHub(world, ['--port', '0'], { SOME_API_KEY: 'secret' });
  const mcp = await mcpByToken(hub, ['shop']);
  expect(await mcp.call('provider_tools_list')).toEqual({ providers: ['shop'] });
  const { tools } = await mcp.call('provider_tools_list', { provider: 'shop' });
  expect(tools).toContainEqual({ name: 'echo', description: 'The echo tool' });
  const { tool } = await mcp.call('provider_tools_list', { provider: 'shop', tool: 'echo' });
  expect(tool.inputSchema.required).toEqual(['text']);

  expect((await run(mcp, 'picture')).content).toEqual([{ type: 'image', mimeType: 'image/png', data: 'aGk=' }]);
  expect(await run(mcp, 'echo', { text: 7 })).toMatchObject({ isError: true });
  const refusals = [
    [{ provider: 'bank', tool: 'echo' }, 'FORBIDDEN'],
    [{ provider: 'shop', tool: 'none' }, 'FAILED'],
  ];
  for (const [input, code] of refusals) await expect(mcp.call('provider_call', input)).rejects.toMatchObject({ code });
  await expect(mcp.call('provider_tools_list', { provider: 'bank' })).rejects.toMatchObject({ code: 'FORBIDDEN' });

  const { pid, env } = await mcp.call('provider_call', { provider: 'shop', tool: 'whoami' });
  expect(env).not.toHaveProperty('SOME_API_KEY');
  await hub.stop();
  await until(() => !isRunning(pid));
});

live.for(ERAS)(
  "a %s provider's question reaches the dialog of whoever called, in each era",
  async (upstream, { world }) => {
    configureProviders(world, { shop: stdioProvider(world, upstream) });
    const hub = await startHub(world, ['--port', '0']);
    const clients = await Promise.all([
      mcpAsAgent(world, { era: 'legacy', ...DIALOGS }),
      mcpByToken(hub, ['shop'], { era: 'legacy', ...DIALOGS }),
      mcpByToken(hub, ['shop'], { era: 'modern', ...DIALOGS }),
    ]);
    const asked = [];
    for (const [index, { client }] of clients.entries()) {
      client.setRequestHandler('elicitation/create', ({ params }) => {
        asked.push(params.message);
        return params.url ? { action: 'decline' } : { action: 'accept', content: { colour: `colour${index}` } };
      });
    }
    const answers = (input) => Promise.all(clients.map(async (mcp) => texts(await run(mcp, 'ask', input))[0]));
    expect(await answers()).toEqual(['accept colour0', 'accept colour1', 'accept colour2']);
    expect(await answers({ url: 'https://example.invalid/pay' })).toEqual(['decline', 'decline', 'decline']);
    expect(asked).toEqual(Array(6).fill('shop asks: Which colour?'));
  },
);

live('a model can neither answer a question nor be sampled', async ({ world }) => {
  configureProviders(world);
  const hub = await startHub(world, ['--port', '0']);
  const mcp = await mcpByToken(hub, ['shop'], { era: 'modern', capabilities: { sampling: {} } });
  const sampled = [];
  mcp.client.setRequestHandler('sampling/createMessage', (request) => sampled.push(request));
  const inputResponses = { it: { action: 'accept', content: { colour: 'red' } } };
  expect(texts(await run(mcp, 'ask', { inputResponses }))).toEqual([
    'cancel',
    expect.stringContaining('cannot show it'),
  ]);
  const withAnswer = mcp.call('provider_call', { provider: 'shop', tool: 'ask', inputResponses });
  await expect(withAnswer).rejects.toMatchObject({ code: 'BAD_INPUT' });
  expect([(await run(mcp, 'sample')).isError, sampled]).toEqual([true, []]);
});

live('a provider that dies or times out leaves the outcome unknown, and the next call works', async ({ world }) => {
  configureProviders(world, {
    shop: stdioProvider(world),
    gone: { command: ['no-such-program'] },
    broken: { command: ['sh', '-c', 'echo no licence >&2; exit 1'] },
  });
  const hub = await startHub(world);
  const call = (input) => hub.call('provider_call', { provider: 'shop', tool: 'echo', ...input });
  await expect(call({ tool: 'crash' })).rejects.toMatchObject({ code: 'OUTCOME_UNKNOWN' });
  const held = heldCall(world);
  await expect(call({ ...held.input, timeoutMs: 50 })).rejects.toMatchObject({ code: 'OUTCOME_UNKNOWN' });
  expect(texts(await call({ arguments: { text: 'back' } }))).toEqual(['back']);
  await expect(call({ provider: 'gone' })).rejects.toThrow('gone: there is no program no-such-program');
  await expect(call({ provider: 'broken' })).rejects.toMatchObject({
    code: 'PROVIDER_UNAVAILABLE',
    message: expect.stringContaining('no licence'),
  });
  await expect(call({ provider: 'other' })).rejects.toMatchObject({ code: 'NOT_FOUND' });
});

live("an HTTP provider gets the token that is in its file now, and never the caller's", async ({ world }) => {
  const handler = createMcpHandler(standInProvider);
  const guarded = (request) =>
    request.headers.get('authorization') === 'Bearer right'
      ? handler.fetch(request)
      : new Response('', { status: 401 });
  const server = createServer(getRequestListener(guarded, { overrideGlobalObjects: false })).listen(0, '127.0.0.1');
  onTestFinished(() => server.close().closeAllConnections());
  await once(server, 'listening');
  configureProviders(world, { shop: { url: `http://127.0.0.1:${server.address().port}/mcp`, token_file: '~/token' } });
  const mcp = await mcpByToken(await startHub(world, ['--port', '0']), ['shop']);
  const echo = async (token) => {
    world.write('token', token);
    return texts(await run(mcp, 'echo', { text: 'hello' }))[0];
  };
  expect(await echo('wrong')).toContain('PROVIDER_UNAVAILABLE');
  expect(await echo('\ufeffright\r\n')).toBe('hello');
  expect(await echo('expired')).toContain('PROVIDER_UNAVAILABLE');
});

live('with no provider, agents are not given these tools', async ({ world }) => {
  const { tools } = await (await mcpAsAgent(world)).client.listTools();
  expect(tools.filter(({ name }) => name.startsWith('provider_'))).toEqual([]);
});

test.for([
  [{ url: 'http://example.invalid/mcp' }, /bad\.url must be an https/],
  [{ url: 'https://me:secret@example.invalid/' }, /bad\.url must be an https/],
  [{ url: 'https://example.invalid/', command: ['x'] }, /either "command" or "url"/],
  [{}, /either "command" or "url"/],
  [{ command: 'node x' }, /bad\.command must be a list/],
  [{ command: ['x'], token_file: '/t' }, /only with "url"/],
  [{ command: ['x'], args: [] }, /bad\.args is not a setting/],
])('the provider %j is named as wrong, and the others stay', async ([bad, problem], { world }) => {
  configureProviders(world, { bad, good: { url: 'https://example.invalid/mcp' } });
  const { config, problems } = await readConfig(world.path('.config/switchboard/config.json'));
  expect([[...config.providers.keys()], problems]).toEqual([['good'], [expect.stringMatching(problem)]]);
});
