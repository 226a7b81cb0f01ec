import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer, request } from 'node:http';
import { join } from 'node:path';
import { expect, onTestFinished } from 'vitest';
import { PERSON } from '../../src/hub/caller.ts';
import { Port } from '../../src/hub/http/port.ts';
import { serveOverHttp } from '../../src/hub/mcp/http.ts';
import { McpParts } from '../../src/hub/mcp/parts.ts';
import { serverFactory } from '../../src/hub/mcp/server.ts';
import { Operations } from '../../src/hub/operations.ts';
import { Registry } from '../../src/hub/registry.ts';
import { Store } from '../../src/hub/store.ts';
import { Tokens } from '../../src/hub/tokens.ts';
import { DEFAULT_HTTP } from '../../src/protocol/http-settings.ts';
import { test } from '../support/test.ts';
import { addFixtures, FIXTURE_ACTIONS } from './support/conformance-fixtures.ts';
import { PROGRAMS } from './support/pane.ts';

const SUITE = join(PROGRAMS, '@modelcontextprotocol/conformance');
/** Not required. The others need a tool that is only ever a task, fails as a protocol error, or asks two things at once. */
const TASK_SCENARIOS = [
  'capability-negotiation',
  'wire-fields',
  'request-state-removal',
  'request-headers',
  'dispatch-and-envelope',
].map((name) => `tasks-${name}`);

/** The hub's own port, checks and MCP server, with the suite's fixtures for tools. */
async function serveFixtures(world) {
  const store = new Store(world.path('hub.db'));
  const registry = new Registry(new Operations(store));
  const tokens = new Tokens(store, registry);
  const hub = { store, registry, tokens, port: new Port(registry, tokens, DEFAULT_HTTP), mcp: new McpParts() };
  registry.add(...FIXTURE_ACTIONS);
  hub.mcp.attach(() => ({ setup: addFixtures }));
  serveOverHttp(hub, serverFactory(hub));
  const { token } = await registry.call('token_create', { name: 'suite', providers: ['none'] }, { caller: PERSON });
  return { url: await hub.port.open(0), token };
}

/** The suite cannot send a token. This adds one, and changes nothing else. */
async function withToken({ url, token }) {
  const proxy = createServer((incoming, outgoing) => {
    const headers = [...incoming.rawHeaders, 'authorization', `Bearer ${token}`];
    const onward = request(url + incoming.url, { method: incoming.method, headers }, (response) => {
      outgoing.writeHead(response.statusCode, response.headers).flushHeaders();
      response.pipe(outgoing);
    });
    incoming.pipe(onward.on('error', () => outgoing.destroy()));
    outgoing.on('close', () => onward.destroy());
  });
  onTestFinished(() => proxy.close().closeAllConnections());
  await once(proxy.listen(0, '127.0.0.1'), 'listening');
  return `http://127.0.0.1:${proxy.address().port}/mcp`;
}

test.for(['2025-11-25', '2026-07-28'])('every server scenario that %s requires passes', async (revision, { world }) => {
  // The suite needs Node 22.
  const node = join(process.env.NODE_FOLDERS.split(':')[0], 'node');
  const url = await withToken(await serveFixtures(world));
  const { code, stdout } = await world.run(node, [
    join(SUITE, 'dist/index.js'),
    'server',
    '--url',
    url,
    '--requirements',
    revision,
  ]);
  const [, list] = /^server:\n((?: +.*\n)+)/m.exec(readFileSync(join(SUITE, `requirements/${revision}.yaml`), 'utf8'));
  const required = [...list.matchAll(/^ +- (\S+)/gm)].map(([, name]) => name);
  expect(required.length).toBeGreaterThanOrEqual(30);
  const tasks = revision === '2026-07-28' ? TASK_SCENARIOS : [];
  expect(
    [...required, ...tasks].filter((name) => !new RegExp(`✓ ${name}: [1-9]\\d* passed, 0 failed`).test(stdout)),
  ).toEqual([]);
  expect(code).toBe(0);
});
