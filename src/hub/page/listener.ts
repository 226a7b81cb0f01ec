/** The page's port on loopback. It stays the same across restarts, so that an open page finds the hub again. */
import { once } from 'node:events';
import { createServer, type Server } from 'node:http';
import type { AddressInfo } from 'node:net';
import { getRequestListener } from '@hono/node-server';
import { codeOf, messageOf } from '../../protocol/errors.ts';
import { HubError } from '../errors.ts';
import type { App } from '../http/app.ts';
import type { Store } from '../store.ts';
import { Turns } from '../turns.ts';

const ANY_PORT = 0;

export class PageListener {
  readonly #store: Store;
  readonly #app: App;
  readonly #turns = new Turns();
  #open: { server: Server; port: number } | undefined;

  constructor(store: Store, app: App) {
    this.#store = store;
    this.#app = app;
    store.migrate('page-port', ['CREATE TABLE page_port (id INTEGER PRIMARY KEY, port INTEGER NOT NULL) STRICT']);
  }

  get lastPort(): number | undefined {
    return this.#store.get<{ port: number }>('SELECT port FROM page_port')?.port;
  }

  /** On the port that is wanted; or else on the last one, and on any if that has been taken. */
  listen(wanted?: number): Promise<number> {
    return this.#turns.take('listen', async () => {
      if (this.#open && this.#open.port === (wanted ?? this.#open.port)) return this.#open.port;
      const server = await this.#bind(wanted ?? this.lastPort ?? ANY_PORT).catch((error) => {
        if (wanted === undefined) return this.#bind(ANY_PORT);
        const cause = codeOf(error) === 'EADDRINUSE' ? 'another program has it' : messageOf(error);
        throw new HubError('CONFLICT', `cannot serve the page on port ${wanted}: ${cause}`);
      });
      const { port } = server.address() as AddressInfo;
      this.#open?.server.close().closeAllConnections();
      this.#open = { server, port };
      this.#store.run('INSERT OR REPLACE INTO page_port VALUES (1, ?)', port);
      return port;
    });
  }

  hangUp(): void {
    this.#open?.server.closeAllConnections();
  }

  async #bind(port: number): Promise<Server> {
    const server = createServer(getRequestListener(this.#app.fetch));
    await once(server.listen(port, '127.0.0.1'), 'listening');
    return server;
  }
}
