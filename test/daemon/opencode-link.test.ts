/** The built plugin in a process of its own, against the daemon or a socket that only poses as one. */
import { once } from 'node:events';
import { readFileSync, symlinkSync } from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { expect, onTestFinished, vi } from 'vitest';
import { linkToDaemon } from '../../integrations/shared/daemon-link.ts';
import { NO_BACKSTOP, test } from '../support/test.ts';
import { ROOT } from '../support/tools.ts';
import { until } from '../support/wait.ts';

const PLUGIN = join(ROOT, 'dist/integrations/opencode/switchboard.js');
/** Gives the plugin one event for each line of its input. */
const HOST = `import { createInterface } from 'node:readline';
const hooks = await (await import(${JSON.stringify(PLUGIN)})).Switchboard();
console.log('<pid ' + process.pid + '>');
for await (const type of createInterface({ input: process.stdin })) {
  await hooks.event({ event: { type, properties: { sessionID: 's', id: 'q', requestID: 'q' } } });
  console.log('<taken>');
}`;

async function launch(world) {
  world.write('host/package.json', '{ "type": "module" }');
  const terminal = world.terminal();
  const pid = await terminal.launch(`node ${world.write('host/opencode', HOST)}`);
  return { pid, terminal, emit: (type) => terminal.enter(type, /<taken>/) };
}

async function silentServer(path) {
  const server = { received: '', sockets: [] };
  const listener = createServer((socket) => {
    server.sockets.push(socket);
    socket.on('data', (chunk) => {
      server.received += chunk;
    });
  });
  onTestFinished(() => void listener.close());
  await once(listener.listen(path), 'listening');
  return server;
}

test('its status reaches a daemon that starts later, and one that replaces it', async ({ world }) => {
  const { pid, emit } = await launch(world);
  await emit('question.asked');
  const daemon = await world.startDaemon(NO_BACKSTOP);
  await world.row(pid, { agent: 'opencode', status: 'permission' });
  await daemon.stop('SIGKILL');
  await emit('question.replied');
  await world.startDaemon(NO_BACKSTOP);
  expect((await world.row(pid, { status: 'idle' })).waiting_for).toBeUndefined();
});

test.for(['absent', 'frozen'])('its agent can exit while the daemon is %s', async (state, { world }) => {
  if (state === 'frozen') await silentServer(world.socketPath);
  const { pid, terminal, emit } = await launch(world);
  await emit('question.asked');
  terminal.type('\x04');
  await until(() => !world.processes().includes(pid));
  expect(await terminal.run('(exit $?)')).toBe(0);
});

test('a frozen daemon is sent one report, and on waking only the newest', async ({ world }) => {
  const server = await silentServer(world.socketPath);
  const send = linkToDaemon('pi', vi.fn(), world.socketPath);
  for (let contextTokens = 0; contextTokens <= 1000; contextTokens++) send({ children: [], contextTokens });
  await until(() => server.received);
  server.sockets[0].write('{"ok":true}\n');
  await until(() => server.received.includes('1000'));
  expect(server.received.match(/\d+/g)).toEqual(['0', '1000']);
});

test("nothing is sent to another user's socket, or through a link", async ({ world }) => {
  const server = await silentServer(world.socketPath);
  symlinkSync(world.socketPath, world.path('link.sock'));
  linkToDaemon('linked', vi.fn(), world.path('link.sock'))({ children: [] });
  const uid = vi.spyOn(process, 'getuid').mockReturnValue(process.getuid() + 1);
  vi.useFakeTimers();
  linkToDaemon('stranger', vi.fn(), world.socketPath)({ children: [] });
  vi.advanceTimersByTime(10_000);
  vi.useRealTimers();
  uid.mockRestore();
  linkToDaemon('owner', vi.fn(), world.socketPath)({ children: [] });
  await until(() => server.received.includes('owner'));
  expect(server.sockets).toHaveLength(1);
});

test.for(['opencode', 'pi'])('the %s file says who installed it, and imports only from Node', (agent) => {
  const text = readFileSync(join(ROOT, 'dist/integrations', agent, 'switchboard.js'), 'utf8');
  expect(text).toMatch(/^\/\/ Installed by switchboard-ctl setup/);
  expect(text.match(/^import .* from "(?!node:)/gm)).toBeNull();
});
