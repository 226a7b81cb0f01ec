/** The hub on a TCP port, where a caller is known only by its token. The web page has a port of its own. */
import { once } from 'node:events';
import { createServer, type ServerResponse } from 'node:http';
import { type AddressInfo, isIPv6 } from 'node:net';
import { getRequestListener } from '@hono/node-server';
import type { Context } from 'hono';
import { messageOf } from '../../protocol/errors.ts';
import type { HttpSettings } from '../../protocol/http-settings.ts';
import type { Caller } from '../caller.ts';
import { HubError } from '../errors.ts';
import type { Registry } from '../registry.ts';
import type { Tokens } from '../tokens.ts';
import { type App, createApp, type HttpEnv } from './app.ts';
import { checkHostAndOrigin } from './origin.ts';

/** As a Host header spells it. */
function hostOf(address: string): string {
  const plain = address.replace(/^::ffff:(?=\d+\.)/, '');
  return isIPv6(plain) ? `[${plain}]` : plain;
}

export class Port {
  /** Routes added here are reached only with a token. */
  readonly app: App;
  /** Like `http://127.0.0.1:4598`, once it is open. */
  url: string | undefined;
  readonly #tokens: Tokens;
  readonly #settings: HttpSettings;
  readonly #openResponses = new Map<ServerResponse, Caller>();

  constructor(registry: Registry, tokens: Tokens, settings: HttpSettings) {
    this.#tokens = tokens;
    this.#settings = settings;
    this.app = createApp(registry, async (context) => this.#admit(context));
    tokens.revoked.on((address) => {
      for (const [response, caller] of this.#openResponses) if (caller.address === address) response.destroy();
    });
  }

  /** Returns its URL. Port 0 takes any free one. */
  async open(port: number): Promise<string> {
    const server = createServer(getRequestListener(this.app.fetch)).listen(port, this.#settings.address);
    await once(server, 'listening').catch((error) => {
      throw new Error(`cannot listen on port ${port}: ${messageOf(error)}`);
    });
    const bound = server.address() as AddressInfo;
    this.url = `http://${hostOf(bound.address)}:${bound.port}`;
    return this.url;
  }

  #admit(context: Context<HttpEnv>): Caller {
    const { req, env } = context;
    const reached = hostOf(env.incoming.socket.localAddress ?? this.#settings.address);
    checkHostAndOrigin(req.header('host'), req.header('origin'), [reached, ...this.#settings.hosts]);
    const [, token] = /^Bearer +(\S+)$/i.exec(req.header('authorization') ?? '') ?? [];
    const caller = token && this.#tokens.holderOf(token);
    if (!caller) {
      context.header('www-authenticate', 'Bearer realm="switchboard"');
      const fault = token ? 'the token is wrong, or was revoked' : 'a bearer token is needed';
      throw new HubError('UNAUTHORIZED', `${fault}; make one with \`switchboard-hub token create\``);
    }
    this.#openResponses.set(env.outgoing, caller);
    env.outgoing.once('close', () => this.#openResponses.delete(env.outgoing));
    return caller;
  }
}
