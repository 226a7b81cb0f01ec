/** The requests are written by hand, so that no client library's time is counted. */
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { type IncomingMessage, request } from 'node:http';
import { createInterface } from 'node:readline';
import { text } from 'node:stream/consumers';
import { sleep } from '../test/support/wait.ts';
import { type Figure, ms } from './report.ts';
import { cpuMsOf, rssMegabytes, type Stage, sample, timed } from './stage.ts';

/** V8 tidies up once, about ten seconds after a start. */
const SETTLE_MS = 15_000;
const IDLE_SECONDS = 20;
const SAMPLES = 100;
const TOOL = 'agent_sessions';
const CLIENT = { name: 'bench', version: '1' };
const ENVELOPE = {
  'io.modelcontextprotocol/protocolVersion': '2026-07-28',
  'io.modelcontextprotocol/clientCapabilities': {},
  'io.modelcontextprotocol/clientInfo': CLIENT,
};
const ECHO_LINES = 'process.stdin.pipe(process.stdout)';
const ECHO_HTTP = `const server = require('node:http').createServer((request, response) => request.pipe(response));
  server.listen(0, '127.0.0.1', () => console.log('http://127.0.0.1:' + server.address().port))`;

const message = (method: string, params: object) => JSON.stringify({ jsonrpc: '2.0', id: 1, method, params });
const INITIALIZE = message('initialize', { protocolVersion: '2025-11-25', capabilities: {}, clientInfo: CLIENT });
const LEGACY_CALL = message('tools/call', { name: TOOL });
const MODERN_CALL = message('tools/call', { name: TOOL, _meta: ENVELOPE });

function overStdio({ world }: Stage, command: string, args: string[]) {
  const child = world.spawn(command, args);
  const lines = createInterface(child.stdout)[Symbol.asyncIterator]();
  async function ask(line: string): Promise<string> {
    child.stdin.write(`${line}\n`);
    return (await lines.next()).value;
  }
  return { child, ask };
}

async function post(url: string, headers: Record<string, string>, body: string): Promise<IncomingMessage> {
  const usual = { 'content-type': 'application/json', accept: 'application/json, text/event-stream' };
  const [response] = await once(
    request(url, { method: 'POST', headers: { ...usual, ...headers } }).end(body),
    'response',
  );
  return response;
}

async function timings(name: string, expected: string, ask: () => Promise<string>): Promise<Figure> {
  const reply = await ask();
  if (!reply.includes(expected)) throw new Error(`${name}: ${reply}`);
  return ms(name, await sample(SAMPLES, () => timed(ask)));
}

async function* idle(processes: Record<string, number>): AsyncGenerator<Figure> {
  await sleep(SETTLE_MS);
  const before = Object.entries(processes).map(([name, pid]) => ({ name, pid, cpu: cpuMsOf(pid) }));
  await sleep(IDLE_SECONDS * 1000);
  for (const { name, pid, cpu } of before) {
    const own = Number(/RssAnon:\s+(\d+)/.exec(readFileSync(`/proc/${pid}/status`, 'utf8'))?.[1]) / 1024;
    yield { name: `Idle CPU, ${name}`, unit: 'ms/min', samples: [((cpuMsOf(pid) - cpu) * 60) / IDLE_SECONDS] };
    yield { name: `Idle RSS, ${name}`, unit: 'MB', samples: [rssMegabytes(pid)] };
    yield { name: `Of which not shared, ${name}`, unit: 'MB', samples: [own] };
  }
}

export async function* hub(stage: Stage): AsyncGenerator<Figure> {
  const { world } = stage;
  const hubCommand = (...args: string[]) => world.run('switchboard-hub', args);
  const cold = async () => {
    await hubCommand('stop');
    const { child, ask } = overStdio(stage, 'switchboard-hub', ['mcp']);
    return timed(() => ask(INITIALIZE)).finally(() => child.kill());
  };
  yield ms('`mcp` to its handshake, starting the hub', await sample(5, cold));

  const server = await world.startServer('switchboard-hub', ['serve', '--port', '0'], {});
  const legacy = overStdio(stage, 'switchboard-hub', ['mcp']);
  yield ms('`mcp` to its handshake', [await timed(() => legacy.ask(INITIALIZE))]);
  const echo = overStdio(stage, process.execPath, ['-e', ECHO_LINES]);
  yield* idle({ hub: server.pid, '`mcp`': legacy.child.pid ?? 0, 'bare Node': echo.child.pid ?? 0 });

  const modern = overStdio(stage, 'switchboard-hub', ['mcp']);
  const row = `pid:${stage.sessions[0].pid}`;
  yield await timings('Floor: a line echoed by Node', TOOL, () => echo.ask(LEGACY_CALL));
  yield await timings(`\`${TOOL}\` over stdio, 2025`, row, () => legacy.ask(LEGACY_CALL));
  yield await timings(`\`${TOOL}\` over stdio, 2026`, row, () => modern.ask(MODERN_CALL));

  const echoServer = overStdio(stage, process.execPath, ['-e', ECHO_HTTP]);
  const echoUrl = await echoServer.ask('');
  const url = `${/url=(\S+)/.exec(server.log())?.[1]}/mcp`;
  const token = (await hubCommand('token', 'create', 'bench', '--providers', 'claude')).stdout.trim();
  const bearer = { authorization: `Bearer ${token}` };
  const session = {
    ...bearer,
    'mcp-session-id': `${(await post(url, bearer, INITIALIZE)).resume().headers['mcp-session-id']}`,
  };
  const routing = { ...bearer, 'mcp-protocol-version': '2026-07-28', 'mcp-method': 'tools/call', 'mcp-name': TOOL };
  yield await timings('Floor: a request echoed by Node', TOOL, () => post(echoUrl, {}, LEGACY_CALL).then(text));
  yield await timings(`\`${TOOL}\` over HTTP, 2025`, row, () => post(url, session, LEGACY_CALL).then(text));
  yield await timings(`\`${TOOL}\` over HTTP, 2026`, row, () => post(url, routing, MODERN_CALL).then(text));
  yield { name: 'RSS of the hub afterwards', unit: 'MB', samples: [rssMegabytes(server.pid)] };
  for (const { child } of [legacy, modern, echo, echoServer]) child.kill();
  await server.stop();
}
