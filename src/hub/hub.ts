/** Puts the hub's parts together. Each adds its own tables and actions. */
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { readConfig } from '../protocol/config.ts';
import { log } from '../protocol/log.ts';
import { checkSocketPath, hubFolder } from '../protocol/paths.ts';
import { Lock, LockHeldError } from '../seams/process/lock.ts';
import { startCards } from './cards/start.ts';
import type { HubContext } from './context.ts';
import { DaemonLink } from './daemon-link.ts';
import { createApp } from './http/app.ts';
import { serveChanges } from './http/changes.ts';
import { listenOnSocket, peerPidOf } from './http/socket.ts';
import { identifier } from './identify.ts';
import { Registry } from './registry.ts';
import { Signal } from './signal.ts';
import { Store } from './store.ts';

export interface HubOptions {
  readonly socketPath: string;
  readonly daemonSocketPath: string;
}

function becomeSoleWriter(folder: string): void {
  try {
    new Lock(join(folder, 'lock')).hold();
  } catch (error) {
    throw error instanceof LockHeldError ? new Error(`another hub is already running (${error.message})`) : error;
  }
}

/** Returns what to call before exiting. */
export async function startHub({ socketPath, daemonSocketPath }: HubOptions): Promise<() => void> {
  checkSocketPath(socketPath);
  const folder = hubFolder();
  becomeSoleWriter(folder);
  const { config, path, problems } = await readConfig();
  for (const problem of problems) log(`${path}: ${problem}`);
  const stopping = new AbortController();
  const hub: HubContext = {
    store: new Store(join(folder, 'hub.db')),
    registry: new Registry(),
    daemon: new DaemonLink(daemonSocketPath),
    stale: new Signal(),
    stopping: stopping.signal,
    config,
    folder,
  };
  await hub.daemon.start();
  startCards(hub, { notify() {} });

  const identify = identifier(hub.daemon);
  const app = createApp(hub.registry, ({ env }) => identify({ pid: peerPidOf(env.incoming.socket), isMcp: false }));
  serveChanges(app, hub);
  await listenOnSocket(app, socketPath);
  return () => {
    rmSync(socketPath, { force: true });
    stopping.abort();
    hub.store.close();
  };
}
