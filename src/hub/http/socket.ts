/** The hub's Unix socket, on which the kernel says who calls. */
import { once } from 'node:events';
import { rmSync } from 'node:fs';
import { createServer, type Server } from 'node:http';
import type { Socket } from 'node:net';
import { getRequestListener } from '@hono/node-server';
import { addon } from '../../seams/process/native.ts';
import type { App } from './app.ts';

export function peerPidOf(socket: Socket): number {
  // Node has no public way to a socket's descriptor.
  return addon.peerPid((socket as Socket & { _handle: { fd: number } })._handle.fd);
}

/** The caller holds the hub's lock, so a socket that is there is a dead hub's. */
export async function listenOnSocket(app: App, path: string): Promise<Server> {
  rmSync(path, { force: true });
  const server = createServer(getRequestListener(app.fetch));
  const umask = process.umask(0o177);
  server.listen(path);
  process.umask(umask);
  await once(server, 'listening');
  return server;
}
