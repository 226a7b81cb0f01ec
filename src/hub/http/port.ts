/** The hub on a TCP port, where a caller is known only by its token. The web page has a port of its own. */
import { once } from 'node:events';
import { createServer, type ServerResponse } from 'node:http';
import { type AddressInfo, isIPv6 } from 'node:net';
import { getRequestListener } from '@hono/node-server';
import { type Context, Hono } from 'hono';
import { messageOf } from '../../protocol/errors.ts';
import type { HttpSettings } from '../../protocol/http-settings.ts';
import type { Caller } from '../caller.ts';
import { HubError } from '../errors.ts';
import type { Registry } from '../registry.ts';
import type { Tokens } from '../tokens.ts';
import { type App, answerError, createApp, type HttpEnv } from './app.ts';
import { checkHostAndOrigin } from './origin.ts';

export class Port {
  /** Routes added here are reached only by an admitted caller. Add them before the port opens. */
  readonly app: App;
  readonly #tokens: Tokens;
  readonly #settings: HttpSettings;
  readonly #openResponses = new Map<ServerResponse, Caller>();
  #opening: Promise<string> | undefined;
  #url: string | undefined;

  constructor(registry: Registry, tokens: Tokens, settings: HttpSettings) {
    this.#tokens = tokens;
    this.#settings = settings;
    this.app = createApp(registry, async (context) => this.#admit(context));
    tokens.revoked.on((address) => {
      for (const [response, caller] of this.#openResponses) if (caller.address === address) response.destroy();
    });
  }

  /** Like `http://127.0.0.1:4598`, once it is open. */
  get url(): string | undefined {
    return this.#url;
  }

  /** Listens, unless it already does, and returns its URL. With no port here or in the settings, any free one. */
  open(port = this.#settings.port ?? 0): Promise<string> {
    this.#opening ??= this.#listen(port).catch((error) => {
      this.#opening = undefined;
      throw new HubError('FAILED', `cannot listen on port ${port}: ${messageOf(error)}`);
    });
    return this.#opening;
  }

  async #listen(port: number): Promise<string> {
    const { address, hosts } = this.#settings;
    const front: App = new Hono();
    front.onError(answerError);
    front.use(({ req }, next) => {
      checkHostAndOrigin(req.header('host'), req.header('origin'), [hostOf(address), ...hosts]);
      return next();
    });
    front.notFound(({ req, env }) => this.app.fetch(req.raw, env));
    const server = createServer(getRequestListener(front.fetch)).listen(port, address);
    await once(server, 'listening');
    const host = ['0.0.0.0', '::'].includes(address) ? '127.0.0.1' : hostOf(address);
    this.#url = `http://${host}:${(server.address() as AddressInfo).port}`;
    return this.#url;
  }

  #admit(context: Context<HttpEnv>): Caller {
    const credentials = context.req.header('authorization');
    const caller =
      credentials === undefined ? undefined : this.#tokens.holderOf(/^Bearer +(\S+)$/i.exec(credentials)?.[1] ?? '');
    if (!caller) {
      context.header('www-authenticate', 'Bearer realm="switchboard"');
      const fault = credentials === undefined ? 'a bearer token is needed' : 'the token is wrong, or was revoked';
      throw new HubError('UNAUTHORIZED', `${fault}; make one with \`switchboard-hub token create\``);
    }
    const { outgoing } = context.env;
    this.#openResponses.set(outgoing, caller);
    outgoing.once('close', () => this.#openResponses.delete(outgoing));
    return caller;
  }
}

function hostOf(address: string): string {
  return isIPv6(address) ? `[${address}]` : address;
}
