import { readdirSync, readFileSync } from 'node:fs';
import { hostname } from 'node:os';
import { expect } from 'vitest';
import { MAX_REQUEST_BYTES } from '../../src/protocol/requests.ts';
import { SocketClient } from '../support/socket-client.ts';
import { StandInClaude } from '../support/stand-in-claude.ts';
import { live } from '../support/test.ts';
import { sleep, until } from '../support/wait.ts';

const peakMegabytes = (pid) => Number(/VmHWM:\s+(\d+)/.exec(readFileSync(`/proc/${pid}/status`, 'utf8'))[1]) / 1024;
const descriptors = (pid) => readdirSync(`/proc/${pid}/fd`).length;

live('list is state.json, and list-all adds the host', async ({ world }) => {
  await world.row((await StandInClaude.launch(world)).pid);
  const client = await SocketClient.connect(world.socketPath);
  const state = world.state();
  expect(await client.ask({ cmd: 'list' })).toEqual({ snapshot: state });
  const sessions = [{ ...state.sessions[0], hostname: hostname().toLowerCase() }];
  expect(await client.ask({ cmd: 'list-all' })).toEqual({ snapshot: { ...state, sessions } });
});

live('a wrong request gets an error and the connection stays open; bad JSON closes it', async ({ world }) => {
  const client = await SocketClient.connect(world.socketPath);
  expect(await client.ask({ cmd: 'constructor' })).toEqual({ error: 'unknown cmd: constructor' });
  expect(await client.ask(null)).toEqual({ error: 'unknown cmd: ' });
  expect(await client.ask({ cmd: 'agent-hook', agent: 'claude', event: 1 })).toEqual({
    error: 'bad agent-hook request: event must be string',
  });
  expect(await client.ask({ cmd: 'agent-hook', agent: 'nobody', event: 'Stop' })).toEqual({
    error: 'unknown agent: nobody',
  });
  client.socket.write('{"cmd":\n');
  expect(await client.next()).toEqual({ error: 'bad request: not valid JSON' });
  await client.closed();
});

live(
  'requests are answered in order however they are cut, even by a client that closes its side',
  async ({ world }) => {
    const client = await SocketClient.connect(world.socketPath);
    client.socket.write('{"cmd":"a"}\r\n\n{"cmd"');
    await sleep(20);
    client.socket.end(':"b"}\n{"cmd":"c"}');
    await client.closed();
    expect(client.lines().map((line) => JSON.parse(line).error)).toEqual(
      ['a', 'b', 'c'].map((cmd) => `unknown cmd: ${cmd}`),
    );
  },
);

live.for(['subscribe', 'subscribe-all'])(
  '%s sends the state, then each change, until the client speaks',
  async (cmd, { world }) => {
    const client = await SocketClient.connect(world.socketPath);
    expect((await client.ask({ cmd })).snapshot.sessions).toEqual([]);
    const { pid } = await StandInClaude.launch(world);
    const [session] = (await client.next()).snapshot.sessions;
    expect([session.pid, 'hostname' in session]).toEqual([pid, cmd === 'subscribe-all']);
    client.socket.write('x');
    await client.closed();
  },
);

live('a stalled subscriber skips to the newest state and holds up nobody', async ({ world }) => {
  const claude = await StandInClaude.launch(world);
  const stalled = await SocketClient.connect(world.socketPath);
  await stalled.ask({ cmd: 'subscribe' });
  stalled.socket.pause();
  const changes = 60;
  for (let change = 0; change < changes; change++) {
    const name = `${change}`.padEnd(30_000, '.');
    claude.record({ status: 'idle', name });
    await world.row(claude.pid, { resolved_name: name });
  }
  claude.record({ name: 'newest' });
  await world.row(claude.pid, { resolved_name: 'newest' });
  stalled.socket.resume();
  await until(() => stalled.lines().at(-1).includes('"newest"'));
  expect(stalled.lines().length).toBeLessThan(changes);
});

live('closed clients and ended sessions leave no descriptors', async ({ world, daemon }) => {
  const churn = async () => {
    for (const request of ['{"cmd":"subscribe"}\n', '{"cmd":"list"}\n', '{"cm', '']) {
      const clients = await Promise.all(Array.from({ length: 25 }, () => SocketClient.connect(world.socketPath)));
      for (const { socket } of clients) socket.write(request, () => socket.destroy());
    }
    const claude = await StandInClaude.launch(world);
    await claude.hook('Stop');
    claude.kill();
    await world.gone(claude.pid);
  };
  await churn();
  await sleep(200);
  const before = descriptors(daemon.pid);
  expect(before).toBeLessThan(40);
  await churn();
  await expect.poll(() => descriptors(daemon.pid)).toBeLessThanOrEqual(before);
});

live('a request past the limit is refused without being held', async ({ world, daemon }) => {
  const before = peakMegabytes(daemon.pid);
  const client = await SocketClient.connect(world.socketPath);
  const megabyte = Buffer.alloc(1024 * 1024, 'x');
  for (let sent = 0; sent < 300 && !client.socket.destroyed; sent++) {
    await new Promise((resolve) => client.socket.write(megabyte, resolve));
  }
  expect(await client.next()).toEqual({ error: `request is longer than ${MAX_REQUEST_BYTES} bytes` });
  await client.closed();
  expect(peakMegabytes(daemon.pid) - before).toBeLessThan(30);
  expect((await world.ctl('status')).code).toBe(0);
});

live('many unfinished requests cannot add up', async ({ world }) => {
  const clients = await Promise.all(Array.from({ length: 8 }, () => SocketClient.connect(world.socketPath)));
  for (const { socket } of clients) socket.write(Buffer.alloc(MAX_REQUEST_BYTES - 1, 'x'));
  await until(() => clients.filter(({ socket }) => socket.closed).length >= 5);
  expect((await world.ctl('status')).code).toBe(0);
});

live('a client that asks and never reads cannot grow the daemon', async ({ world, daemon }) => {
  const claude = await StandInClaude.launch(world);
  claude.record({ status: 'idle', name: 'x'.repeat(30_000) });
  await world.row(claude.pid, { status: 'idle' });
  const before = peakMegabytes(daemon.pid);
  const client = await SocketClient.connect(world.socketPath);
  client.socket.pause().write('{"cmd":"run","args":["list","--json"],"stdin":""}\n'.repeat(20_000));
  await sleep(500);
  expect((await world.ctl('status')).code).toBe(0);
  expect(peakMegabytes(daemon.pid) - before).toBeLessThan(30);
});
