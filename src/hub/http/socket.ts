/** The hub's Unix socket, on which the kernel says who calls. */
import { once } from 'node:events';
import { rmSync } from 'node:fs';
import { createServer, type Server } from 'node:http';
import { getRequestListener } from '@hono/node-server';
import { keepListening } from '../../seams/process/keep-listening.ts';
import type { App } from './app.ts';

/** The caller holds the hub's lock, so a socket that is there is a dead hub's. */
export async function listenOnSocket(app: App, path: string): Promise<Server> {
  rmSync(path, { force: true });
  const server = createServer(getRequestListener(app.fetch));
  const listen = () => {
    const umask = process.umask(0o177);
    server.listen(path);
    process.umask(umask);
    return once(server, 'listening');
  };
  await listen();
  keepListening(path, () => {
    server.close();
    return listen();
  });
  return server;
}
