/** `switchboard-hub mcp`: one runs for each agent, so it only passes lines to the hub and loads no library. */
import { once } from 'node:events';
import { type IncomingMessage, request } from 'node:http';
import type { Socket } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf } from '../../protocol/errors.ts';
import { connectIfRunning, MAX_BODY_BYTES, withPatience } from '../../protocol/hub-client.ts';
import { parseJsonOrNothing } from '../../protocol/json.ts';
import { LineSplitter } from '../../protocol/lines.ts';
import { connectToHub } from '../cli/connect.ts';
import { HubError } from '../errors.ts';
import { Ledger, type Message, pong, refusal } from './ledger.ts';
import { withheldLocations } from './locations.ts';

/** The agent's request is read whole up to here, so that the refusal of one over the hub's limit has its id. */
const MAX_LINE_BYTES = 16 * MAX_BODY_BYTES;
const MAX_ATTEMPTS = 3;
const LOOK_AGAIN_MS = 1000;
const TOO_LARGE = new HubError('TOO_LARGE', `the request is longer than ${MAX_BODY_BYTES} bytes`);

function linesOf(messages: readonly object[]): string {
  return messages.map((message) => `${JSON.stringify(message)}\n`).join('');
}

/** A message that passes unchanged is not encoded again. */
function lineFor(passed: Message | undefined, original: Message, line: string): string {
  return passed === original ? `${line}\n` : linesOf(passed ? [passed] : []);
}

function tellAgent(...messages: readonly object[]): void {
  process.stdout.write(linesOf(messages));
}

function unreadable(message: string): object {
  return { jsonrpc: '2.0', id: null, error: { code: -32700, message } };
}

/** Returns the tools that only read. */
async function upgrade(socket: Socket): Promise<string[]> {
  const headers = { connection: 'upgrade', upgrade: 'mcp' };
  const asking = request({ createConnection: () => withPatience(socket), path: '/mcp', headers }).end();
  asking.on('response', ({ statusCode }) => asking.emit('error', new Error(`the hub answered ${statusCode}`)));
  const [response] = (await once(asking, 'upgrade')) as [IncomingMessage];
  socket.setTimeout(0);
  return String(response.headers['read-only']).split(',');
}

class Pipe {
  readonly #ledger = new Ledger();
  #hub: Socket | undefined;
  #isReaching = false;
  #called = new AbortController();

  fromAgent(line: string | null): void {
    if (line?.trim() === '') return;
    const message = parseJsonOrNothing(line ?? '') as Message | undefined;
    if (line === null) tellAgent(unreadable(TOO_LARGE.message));
    else if (message?.jsonrpc !== '2.0') tellAgent(unreadable('the line is not a JSON-RPC message'));
    else if (Buffer.byteLength(line) > MAX_BODY_BYTES) tellAgent(refusal(message, TOO_LARGE));
    else if (!this.#hub && message.method === 'ping') tellAgent(pong(message));
    else this.#forward(message, line);
  }

  #forward(message: Message, line: string): void {
    const passed = this.#ledger.fromAgent(message, this.#hub !== undefined);
    if (this.#hub) this.#hub.write(lineFor(passed, message, line));
    else void this.#reach();
  }

  async #reach(): Promise<void> {
    this.#called.abort();
    if (this.#isReaching) return;
    this.#isReaching = true;
    for (let failures = 0; !this.#hub && this.#ledger.waiting; ) {
      const mayStart = this.#ledger.waiting === 'call';
      let socket: Socket | undefined;
      try {
        socket = await (mayStart ? connectToHub() : connectIfRunning());
        if (socket) this.#use(socket, await upgrade(socket));
      } catch (error) {
        // A hub that took the connection and then dropped it was on its way out.
        if (!socket || ++failures >= MAX_ATTEMPTS) tellAgent(...this.#ledger.unreachable(messageOf(error)));
        socket?.destroy();
      }
      if (this.#hub || this.#ledger.waiting !== 'subscription') continue;
      this.#called = new AbortController();
      await sleep(LOOK_AGAIN_MS, undefined, { signal: this.#called.signal }).catch(() => {});
    }
    this.#isReaching = false;
  }

  #use(socket: Socket, readOnlyTools: readonly string[]): void {
    const splitter = new LineSplitter(Number.POSITIVE_INFINITY);
    this.#hub = socket;
    socket.on('data', (chunk) => {
      for (const line of splitter.push(chunk) as string[]) {
        const message: Message = JSON.parse(line);
        process.stdout.write(lineFor(this.#ledger.fromHub(message), message, line));
      }
    });
    socket.on('error', () => {});
    socket.on('close', () => {
      this.#hub = undefined;
      tellAgent(...this.#ledger.disconnected());
      void this.#reach();
    });
    socket.write(linesOf(this.#ledger.connected(readOnlyTools)));
  }
}

export function runPipe(): void {
  Object.assign(process.env, withheldLocations(process.env, process.ppid));
  const pipe = new Pipe();
  const splitter = new LineSplitter(MAX_LINE_BYTES);
  process.stdin.on('data', (chunk: Buffer) => {
    for (const line of splitter.push(chunk)) pipe.fromAgent(line);
  });
  process.stdin.on('end', () => process.exit(0));
}
