import { once } from 'node:events';
import { existsSync, readdirSync, readFileSync, readlinkSync } from 'node:fs';
import { createServer, request } from 'node:http';
import { connect } from 'node:net';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { describe, expect, onTestFinished } from 'vitest';
import { LINK_MS, Logins } from '../../src/hub/page/logins.ts';
import { peerUidOf } from '../../src/hub/page/peer-uid.ts';
import { Store } from '../../src/hub/store.ts';
import { KEY_HEADER } from '../../src/protocol/page.ts';
import { attempt } from '../../src/seams/process/files.ts';
import { hubTest, startHub } from '../support/hub.ts';
import { StandInClaude } from '../support/stand-in-claude.ts';
import { test } from '../support/test.ts';
import { until } from '../support/wait.ts';

async function send(port, path, { method = 'POST', headers = {}, body = {} } = {}) {
  const sent = request({ host: '127.0.0.1', port, path, method, headers, agent: false });
  const [response] = await once(sent.end(method === 'POST' ? JSON.stringify(body) : ''), 'response');
  return { status: response.statusCode, headers: response.headers, text: await text(response) };
}

const redeem = ({ link, port }, headers = {}) => send(port, '/login', { headers, body: { code: link.split('=')[1] } });
const cardsStatus = async (port, headers) => (await send(port, '/actions/cards_list', { headers })).status;

async function signIn(hub, input = {}, headers = {}) {
  const page = await hub.call('page_open', input);
  return {
    port: page.port,
    headers: { ...headers, [KEY_HEADER]: JSON.parse((await redeem(page, headers)).text).data },
  };
}

async function listening(onRequest) {
  const server = createServer(onRequest);
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close());
  return server;
}

describe('the port', () => {
  hubTest('gives a link to one of many callers, sets no cookie, and stores no secret', async ({ hub, world }) => {
    const page = await hub.call('page_open');
    const replies = await Promise.all(Array.from({ length: 10 }, () => redeem(page)));
    expect(replies.map(({ status }) => status).sort()).toEqual([200, ...Array(9).fill(401)]);
    const winner = replies.find(({ status }) => status === 200);
    const key = JSON.parse(winner.text).data;
    expect(winner.headers['set-cookie']).toBeUndefined();
    expect(await cardsStatus(page.port, { [KEY_HEADER]: key })).toBe(200);

    const folder = world.path('.local/state/switchboard/hub');
    const databases = readdirSync(folder).filter((name) => name.startsWith('hub.db'));
    const kept = hub.log() + databases.map((name) => readFileSync(join(folder, name), 'latin1')).join();
    for (const secret of [key, page.link.split('=')[1]]) expect(kept).not.toContain(secret);
  });

  hubTest('shows a stranger only its files, under a strict policy', async ({ hub }) => {
    const { port } = await hub.call('page_open');
    const { status, headers } = await send(port, '/', { method: 'GET' });
    expect(status).toBe(200);
    expect(headers['content-security-policy']).toMatch(/^default-src 'none'.*frame-ancestors 'none'/);
    expect(headers['content-security-policy']).not.toMatch(/unsafe|\*|http/);
    expect(await cardsStatus(port, {})).toBe(401);
    for (const path of ['/changes', '/health', '/mcp', '/../hub.db', '/constructor'])
      expect([path, (await send(port, path, { method: 'GET' })).status]).toEqual([path, 401]);
  });

  hubTest('refuses another origin or name, even with the key', async ({ hub }) => {
    const { port, headers } = await signIn(hub);
    expect(await cardsStatus(port, { ...headers, origin: `http://127.0.0.1:${port}` })).toBe(200);
    for (const foreign of [
      { origin: `http://127.0.0.1:${port + 1}` },
      { origin: 'null' },
      { 'sec-fetch-site': 'same-site' },
      { host: `rebound.example:${port}` },
    ]) {
      expect([foreign, await cardsStatus(port, { ...headers, ...foreign })]).toEqual([foreign, 403]);
    }
  });

  hubTest('never takes a bearer token', async ({ hub }) => {
    const { token } = await hub.call('token_create', { name: 'script', providers: ['codex'] });
    const { port } = await hub.call('page_open');
    expect(token).toMatch(/\S{20}/);
    expect(await cardsStatus(port, { authorization: `Bearer ${token}` })).toBe(401);
    expect(await cardsStatus(port, { [KEY_HEADER]: token })).toBe(401);
    expect((await redeem({ link: `=${token}`, port })).status).toBe(401);
  });

  hubTest("answers to a proxy's name once a link has been made for it", async ({ hub }) => {
    const proxied = { host: 'box.example', origin: 'https://box.example' };
    const direct = await hub.call('page_open');
    expect((await redeem(direct, proxied)).status).toBe(403);
    const { port, headers } = await signIn(hub, { url: 'https://BOX.example/' }, proxied);
    expect(await cardsStatus(port, headers)).toBe(200);
    expect((await redeem(direct, proxied)).status).toBe(401);
    for (const url of ['box.example', 'https://box.example/page', 'file:///', 'https://me@box.example'])
      await expect(hub.call('page_open', { url })).rejects.toThrow('with no path');
  });

  hubTest(
    'comes back with its logins after a restart, and stays shut once they are revoked',
    async ({ hub, world }) => {
      const { port, headers } = await signIn(hub);
      await hub.stop('SIGKILL');
      const second = await startHub(world);
      expect(await cardsStatus(port, headers)).toBe(200);
      expect((await world.run('switchboard-hub', ['open', '--revoke'])).stdout).toBe('Signed out 1 browser.\n');
      expect(await cardsStatus(port, headers)).toBe(401);
      await second.stop();
      const third = await startHub(world);
      const sockets = readdirSync(`/proc/${third.pid}/fd`).map((fd) =>
        attempt(() => readlinkSync(`/proc/${third.pid}/fd/${fd}`)),
      );
      const tcp = readFileSync('/proc/net/tcp', 'utf8')
        .split('\n')
        .map((line) => `socket:[${line.trim().split(/ +/)[9]}]`);
      expect(sockets.filter((socket) => tcp.includes(socket))).toEqual([]);
    },
  );

  hubTest('that another program has is named, and the page stays where it was', async ({ hub }) => {
    const { port, headers } = await signIn(hub);
    const taken = (await listening()).address().port;
    await expect(hub.call('page_open', { port: taken })).rejects.toThrow(`port ${taken}: another program has it`);
    expect(await cardsStatus(port, headers)).toBe(200);
  });
});

describe('switchboard-hub open', () => {
  test('starts the hub, and gives the browser only a link that is tied to the user', async ({ world }) => {
    const opened = world.path('opened');
    world.write('.local/bin/xdg-open', `#!/bin/sh\necho "$1" >>${opened}\n`, 0o755);
    const open = async (env, ...args) => (await world.run('switchboard-hub', ['open', ...args], { env })).stdout;
    expect(await open({})).toMatch(/^http:\/\/127\.0\.0\.1:\d+\/#login=[\w-]{32}\n$/);
    expect(await open({ DISPLAY: ':9' }, '--url', 'https://box.example')).toMatch(/^https:\/\/box\.example\/#login=/);
    await open({ DISPLAY: ':9' }, '--no-browser');
    const link = await open({ DISPLAY: ':9' });
    expect(await until(() => existsSync(opened) && readFileSync(opened, 'utf8'))).toBe(link);
  });

  hubTest('is refused to an agent', async ({ hub: _, world }) => {
    const claude = await StandInClaude.launch(world);
    await world.row(claude.pid);
    expect(await claude.terminal.run(`switchboard-hub open >${world.path('said')} 2>&1`)).toBe(1);
    expect(readFileSync(world.path('said'), 'utf8')).toBe('switchboard-hub: only a person may run page_open\n');
  });
});

describe('a login', () => {
  const ORIGIN = 'http://127.0.0.1:4000';
  const [owner, other] = [1000, 1001].map((uid) => ({ host: '127.0.0.1:4000', uid }));
  const loginsIn = (world, clock) => new Logins(new Store(world.path('hub.db')), () => clock.now);

  test('is not for another user, who cannot spend the link or use the key', ({ world }) => {
    const logins = loginsIn(world, { now: 0 });
    const code = logins.invite(ORIGIN, owner.uid);
    for (const uid of [other.uid, 0, null])
      expect(() => logins.redeem(code, { ...owner, uid })).toThrow('the same user');
    const key = logins.redeem(code, owner);
    expect([owner, other].map((visitor) => logins.admits(key, visitor))).toEqual([true, false]);
  });

  test('expires, as a link does', ({ world }) => {
    const clock = { now: 0 };
    const logins = loginsIn(world, clock);
    const [key, late] = [logins.redeem(logins.invite(ORIGIN), owner), logins.invite(ORIGIN)];
    clock.now = LINK_MS;
    expect(() => logins.redeem(late, owner)).toThrow('expired');
    expect(logins.admits(key, owner)).toBe(true);
    clock.now = 14 * 86_400_000;
    expect([logins.admits(key, owner), logins.origins()]).toEqual([false, []]);
  });

  test("knows the connection's user, and nobody once it is closing", async () => {
    const server = await listening();
    server.removeAllListeners('connection');
    const accept = async () => {
      const client = connect({ port: server.address().port, host: '127.0.0.1', allowHalfOpen: true });
      const [socket] = await once(server, 'connection');
      for (const end of [client, socket]) onTestFinished(() => end.destroy());
      return [client, socket];
    };
    expect(await peerUidOf((await accept())[1])).toBe(process.getuid());
    const [client, socket] = await accept();
    await Promise.all([client.end(), once(socket.resume(), 'end')]);
    expect(await peerUidOf(socket)).toBe(null);
  });
});
