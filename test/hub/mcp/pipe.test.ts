import { once } from 'node:events';
import { cpSync, existsSync, readFileSync, rmSync, statSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { createInterface } from 'node:readline';
import { expect } from 'vitest';
import { isRunning } from '../../../src/hub/cli/stop.ts';
import { withheldLocations } from '../../../src/hub/mcp/locations.ts';
import { readEnvironment, readStat } from '../../../src/seams/process/proc.ts';
import { startHub } from '../../support/hub.ts';
import { ERAS, mcpAsAgent, mcpAsSession, urlOf } from '../../support/mcp.ts';
import { configureProviders, heldCall } from '../../support/provider.ts';
import { StandInClaude } from '../../support/stand-in-claude.ts';
import { live, test } from '../../support/test.ts';
import { ROOT } from '../../support/tools.ts';
import { until } from '../../support/wait.ts';
import { configureWorkers, heardByWorkers, scripted } from '../../support/workers.ts';

const HUB = '.local/state/switchboard/hub';
const hubPid = (world) => Number(readFileSync(world.path(`${HUB}/lock`), 'utf8'));
const starts = (world) => readFileSync(world.path(`${HUB}/hub.log`), 'utf8').match(/ started: /g).length;

async function killHub(world) {
  const pid = hubPid(world);
  process.kill(pid, 'SIGKILL');
  await until(() => !isRunning(pid));
}

/** Runs the hub from a copy of the package, and returns what upgrades that. */
function installCopy(world) {
  for (const part of ['dist', 'package.json'])
    cpSync(join(ROOT, part), world.path(`package/${part}`), { recursive: true });
  world.link('package/node_modules', join(ROOT, 'node_modules'));
  world.link('.local/bin/switchboard-hub', world.path('package/dist/switchboard-hub.js'));
  return () => world.write('package/dist/.bundles', 'another digest');
}

live('agents that start together share one hub, which is none of theirs and outlives them', async ({ world }) => {
  const env = {
    CLAUDECODE: '1',
    CLAUDE_CODE_SESSION_ID: 's',
    CODEX_THREAD_ID: 't',
    TMUX_PANE: '%1',
    HTTPS_PROXY: 'kept',
  };
  const agents = await Promise.all([1, 2, 3].map(() => mcpAsAgent(world, { env })));
  const pid = hubPid(world);
  expect(Object.keys(env).filter((name) => name in readEnvironment(pid))).toEqual(['HTTPS_PROXY']);
  expect(world.processes()).not.toContain(readStat(pid).parent);
  for (const { pipe } of agents) {
    process.kill(-pipe.pid, 'SIGKILL');
    await once(pipe, 'exit');
  }
  await (await mcpAsAgent(world)).call('cards_list');
  expect([hubPid(world), starts(world)]).toEqual([pid, 1]);
});

live.for(ERAS)('a %s client carries on across a crash, and its mutation is not sent again', async (era, { world }) => {
  configureProviders(world);
  const { call, client } = await mcpAsAgent(world, { era, capabilities: { elicitation: {} } });
  client.setRequestHandler('elicitation/create', () => ({ action: 'accept', content: { colour: 'red' } }));
  const held = heldCall(world);
  const input = { ...held.input, requestId: 'one' };
  const interrupted = call('provider_call', input).catch((error) => error);
  await held.begun();
  await killHub(world);
  expect(await interrupted).toMatchObject({ code: 'OUTCOME_UNKNOWN' });
  await expect(call('provider_call', input)).rejects.toMatchObject({ code: 'OUTCOME_UNKNOWN' });
  expect(held.log().match(/ran/g)).toHaveLength(1);

  // The new hub knows what the client said of itself to the old one.
  const asked = await client.callTool({ name: 'provider_call', arguments: { provider: 'shop', tool: 'ask' } });
  expect(asked.content[0].text).toBe('accept red');
});

live('a read that the hub died on is answered by the next hub', async ({ world }) => {
  const { call, client } = await mcpAsAgent(world);
  process.kill(hubPid(world), 'SIGSTOP');
  const read = call('cards_list');
  // The pipe answers an oversized request itself, so by then it has passed the read on.
  const oversized = client.callTool({ name: 'cards_list', arguments: { text: 'x'.repeat(1_100_000) } });
  expect(JSON.parse((await oversized).content[0].text).code).toBe('TOO_LARGE');
  await killHub(world);
  expect(await read).toBeTruthy();
});

live.for(ERAS)("a %s client's subscription is renewed with the next hub", async (era, { world }) => {
  const { client, call } = await mcpAsSession(world, { era });
  const uri = 'switchboard://sessions';
  const updates = [];
  client.setNotificationHandler('notifications/resources/updated', ({ params }) => updates.push(params.uri));
  await (era === 'legacy' ? client.subscribeResource({ uri }) : client.listen({ resourceSubscriptions: [uri] }));
  await killHub(world);
  await call('agent_sessions');
  updates.length = 0;
  await StandInClaude.launch(world);
  await until(() => updates.includes(uri));
});

test("where a client withholds them, the hub's whereabouts come from above, but never from another home", async ({
  world,
}) => {
  const shell = world.spawn('sh', ['-c', 'env -i HOME="$HOME" TEST_WORLD="$HOME" /bin/sh -c \'echo $$; read _\'; :']);
  const client = Number(await once(shell.stdout, 'data'));
  const { HOME, XDG_RUNTIME_DIR, SWITCHBOARD_SCOPE } = world.env;
  expect(withheldLocations({ HOME }, client)).toEqual({ XDG_RUNTIME_DIR, SWITCHBOARD_SCOPE });
  expect(withheldLocations({ HOME: world.folder('other') }, client)).toEqual({});
  expect(withheldLocations({ HOME, XDG_RUNTIME_DIR: world.folder('other') }, client)).toEqual({});
});

live('a stopped hub stays stopped until a tool is called', async ({ world }) => {
  const { call, client } = await mcpAsAgent(world);
  expect((await world.run('switchboard-hub', ['stop'])).stdout).toBe(`stopped the hub (pid ${hubPid(world)})\n`);
  await client.ping();
  expect((await world.run('switchboard-hub', ['stop'])).stdout).toBe('no hub is running\n');
  await call('cards_list');
  expect(starts(world)).toBe(2);
});

live('a hub that cannot start is named on each call, until it can', async ({ world }) => {
  const { call } = await mcpAsAgent(world);
  await world.run('switchboard-hub', ['stop']);
  rmSync(world.path(HUB), { recursive: true });
  const database = world.write(`${HUB}/hub.db`, 'This is not a database. '.repeat(100));
  await expect(call('cards_list')).rejects.toMatchObject({
    code: 'HUB_UNAVAILABLE',
    message: expect.stringContaining(database),
  });
  rmSync(database);
  await call('cards_list');
});

live('after an upgrade the old hub finishes its work, then gives way, and no agent reconnects', async ({ world }) => {
  const upgrade = installCopy(world);
  configureProviders(world);
  const early = await mcpAsAgent(world);
  const old = hubPid(world);
  const held = heldCall(world);
  const working = early.client.callTool({ name: 'provider_call', arguments: held.input });
  await held.begun();
  upgrade();
  await mcpAsAgent(world);
  expect(hubPid(world)).toBe(old);
  const findings = JSON.parse((await world.ctl('doctor', '--json')).stdout);
  expect(findings).toContainEqual(
    expect.objectContaining({ subject: 'Hub', state: 'note', fix: 'switchboard-hub stop' }),
  );

  held.release();
  expect((await working).content[0].text).toBe('released');
  expect(await world.run('switchboard-hub', ['token', 'list'])).toMatchObject({ code: 0, stdout: 'no tokens\n' });
  expect(isRunning(old)).toBe(false);
  await early.call('cards_list');
});

live('a changed config.json counts from the next command on', async ({ world }) => {
  const { call } = await mcpAsAgent(world);
  world.write('.config/switchboard/config.json', '{"events": {"keep": "1h"}}');
  for (const _ of [1, 2]) await world.run('switchboard-hub', ['sessions']);
  expect([(await call('events_catalog')).kept_ms, starts(world)]).toEqual([3_600_000, 2]);
});

test('a hub whose runtime folder went at logout is reached after the next login', async ({ world }) => {
  const { call } = await mcpAsAgent(world);
  const pid = hubPid(world);
  rmSync(dirname(world.hubSocketPath), { recursive: true, maxRetries: 5 });
  await until(() => readFileSync(world.path(`${HUB}/hub.log`), 'utf8').includes('cannot listen again'));
  world.folder('run');
  expect(await world.run('switchboard-hub', ['token', 'list'])).toMatchObject({ code: 0, stdout: 'no tokens\n' });
  await call('agents_list');
  expect([hubPid(world), statSync(world.hubSocketPath).mode & 0o777]).toEqual([pid, 0o600]);
});

test('stop ends a hub that is on another socket and frozen, but no other process', async ({ world }) => {
  const hub = await startHub(world, [], { XDG_RUNTIME_DIR: world.folder('elsewhere') });
  process.kill(hub.pid, 'SIGSTOP');
  expect((await world.run('switchboard-hub', ['stop'])).stdout).toBe(`stopped the hub (pid ${hub.pid})\n`);
  world.write(`${HUB}/lock`, `${world.spawn('sleep', ['60']).pid}`);
  expect((await world.run('switchboard-hub', ['stop'])).stdout).toBe('no hub is running\n');
});

test('a command that the hub dies under says that its outcome is unknown', async ({ world }) => {
  configureWorkers(world);
  const hub = await startHub(world);
  const asking = world.run('switchboard-hub', ['ask', 'stand-in', scripted({ hang: true })]);
  await until(() => heardByWorkers(world).length > 0);
  await hub.stop('SIGKILL');
  expect(await asking).toMatchObject({ code: 1, stderr: expect.stringContaining('may or may not have taken effect') });
});

live('a hub started by hand takes over from one started on demand, and gives way to nothing', async ({ world }) => {
  const upgrade = installCopy(world);
  const { call } = await mcpAsAgent(world);
  const hub = await startHub(world, ['--port', '0']);
  expect(urlOf(hub)).toMatch(/^http:\/\/127\.0\.0\.1:\d+$/);
  upgrade();
  await call('cards_list');
  expect(await world.run('switchboard-hub', ['serve'])).toMatchObject({
    code: 1,
    stderr: expect.stringContaining(`pid ${hub.pid}`),
  });
});

live('where its unit is installed, systemd starts the hub', async ({ world }) => {
  world.write('.config/systemd/user/switchboard-hub.service', '');
  const script = '#!/bin/sh\necho "$*" >"$HOME/asked"\nswitchboard-hub serve >/dev/null 2>&1 &\n';
  world.write('.local/bin/systemctl', script, 0o755);
  await mcpAsAgent(world);
  expect(readFileSync(world.path('asked'), 'utf8')).toBe('--user start switchboard-hub.service\n');
  expect(existsSync(world.path(`${HUB}/hub.log`))).toBe(false);
});

test('it names a line that is no message, lists tools with no daemon, and ends with its input', async ({ world }) => {
  const pipe = world.spawn('switchboard-hub', ['mcp']);
  const lines = createInterface(pipe.stdout)[Symbol.asyncIterator]();
  const next = async () => JSON.parse((await lines.next()).value);
  pipe.stdin.write('{"torn\n\nnull\n{"jsonrpc":"2.0","id":1,"method":"tools/list"}\r\n');
  expect([await next(), await next()]).toMatchObject(Array(2).fill({ id: null, error: { code: -32700 } }));
  expect((await next()).result.tools).not.toEqual([]);
  pipe.stdin.end();
  expect(await once(pipe, 'exit')).toEqual([0, null]);
});

test('it loads no library', () => {
  const imports = (file) =>
    [...readFileSync(file, 'utf8').matchAll(/(?:\bfrom|\bimport) ?"([\w./:@-]+)"/g)].flatMap(([, name]) =>
      name.startsWith('.') ? imports(join(dirname(file), name)) : [name],
    );
  const [, part] = /"\.\/(parts\/switchboard-hub-pipe-\w+\.js)"/.exec(
    readFileSync(join(ROOT, 'dist/switchboard-hub.js'), 'utf8'),
  );
  const modules = ['switchboard-hub.js', part].flatMap((file) => imports(join(ROOT, 'dist', file)));
  expect(modules.filter((name) => !name.startsWith('node:'))).toEqual([]);
});
