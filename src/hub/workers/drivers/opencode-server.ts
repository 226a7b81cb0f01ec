/** A private `opencode serve` on loopback, behind a password of its own. */
import { once } from 'node:events';
import { type IncomingMessage, request } from 'node:http';
import { type AddressInfo, createServer } from 'node:net';
import { createInterface } from 'node:readline';
import type { Readable } from 'node:stream';
import { text } from 'node:stream/consumers';
import { parseJsonOrNothing } from '../../../protocol/json.ts';
import { LineSplitter } from '../../../protocol/lines.ts';
import type { BusEvent } from '../../../seams/agents/opencode/events.ts';
import type { Environment } from '../../../seams/process/proc.ts';
import { MAX_LINE_BYTES } from './json-lines.ts';

export const HOST = '127.0.0.1';

/** Given port 0, OpenCode would take 4096, which the user's own server expects to have. */
export async function freePort(): Promise<number> {
  const server = createServer().listen(0, HOST);
  await once(server, 'listening');
  const { port } = server.address() as AddressInfo;
  await once(server.close(), 'close');
  return port;
}

export class OpenCodeServer {
  readonly #port: string;
  readonly #auth: string;

  /** Waits for it to say where it listens. */
  static async behind(stdout: Readable, environment: Environment): Promise<OpenCodeServer> {
    const port = await new Promise<string>((resolve) => {
      createInterface(stdout).on('line', (line) => {
        const [, port] = /listening on http:\/\/127\.0\.0\.1:(\d+)/.exec(line) ?? [];
        if (port) resolve(port);
      });
    });
    return new OpenCodeServer(port, `${environment.OPENCODE_SERVER_USERNAME}:${environment.OPENCODE_SERVER_PASSWORD}`);
  }

  constructor(port: string, auth: string) {
    this.#port = port;
    this.#auth = auth;
  }

  async call(method: 'GET' | 'POST', path: string, body?: object): Promise<unknown> {
    return parseJsonOrNothing(await text(await this.#request(method, path, body)));
  }

  /** Resolves with the first event, from when on none is missed. */
  async follow(take: (event: BusEvent) => void, lost: (reason: string) => void): Promise<void> {
    const response = await this.#request('GET', '/event');
    const splitter = new LineSplitter(MAX_LINE_BYTES);
    response.on('close', () => lost('its stream of events ended'));
    response.on('data', (chunk) => {
      for (const line of splitter.push(chunk)) {
        if (line === null) return lost(`it sent an event longer than ${MAX_LINE_BYTES} bytes`);
        const event = line.startsWith('data:') && parseJsonOrNothing(line.slice('data:'.length));
        try {
          if (Object(event).properties) take(event as BusEvent);
        } catch {
          lost(`its ${Object(event).type} event has a shape that this version does not know`);
        }
      }
    });
    await once(response, 'data');
  }

  async #request(method: string, path: string, body?: object): Promise<IncomingMessage> {
    const headers = { 'content-type': 'application/json' };
    const options = { host: HOST, port: this.#port, auth: this.#auth, agent: false, method, path, headers };
    const sent = request(options).end(body && JSON.stringify(body));
    const [response] = (await once(sent, 'response')) as [IncomingMessage];
    // A later failure shows as the response's close.
    sent.on('error', () => {});
    if ((response.statusCode ?? 500) < 300) return response;
    throw new Error(`OpenCode answered ${response.statusCode}: ${(await text(response)).slice(0, 500)}`);
  }
}
