/** Puts the hub's parts together. Each adds its own tables and actions. */
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { readConfig } from '../protocol/config.ts';
import { UsageError } from '../protocol/errors.ts';
import type { HttpSettings } from '../protocol/http-settings.ts';
import { log } from '../protocol/log.ts';
import { checkSocketPath, hubFolder, hubLockPath } from '../protocol/paths.ts';
import { agentsWith } from '../seams/agents/registry.ts';
import { Lock, LockHeldError } from '../seams/process/lock.ts';
import { peerPidOf } from '../seams/process/native.ts';
import { startBoard } from './board/start.ts';
import { startCards } from './cards/start.ts';
import type { HubContext } from './context.ts';
import { DaemonLink } from './daemon-link.ts';
import { startEvents } from './events/start.ts';
import { createApp } from './http/app.ts';
import { serveChanges } from './http/changes.ts';
import { Port } from './http/port.ts';
import { catalogAction } from './http/routes.ts';
import { listenOnSocket } from './http/socket.ts';
import { identifier } from './identify.ts';
import { serveOverHttp } from './mcp/http.ts';
import { McpParts } from './mcp/parts.ts';
import { serverFactory } from './mcp/server.ts';
import { serveOnSocket } from './mcp/socket.ts';
import { Operations } from './operations.ts';
import { startPage } from './page/start.ts';
import { startPeers } from './peers/start.ts';
import { startProviders } from './providers/start.ts';
import { Registry } from './registry.ts';
import { startRuns } from './runs/start.ts';
import { Signal } from './signal.ts';
import { Store } from './store.ts';
import { foundations, successionRoutes } from './succession.ts';
import { Tokens } from './tokens.ts';
import { startDelegation, startWorkers } from './workers/start.ts';

export interface HubOptions {
  readonly socketPath: string;
  readonly daemonSocketPath: string;
  /** Overrides config.json. */
  readonly http?: Partial<HttpSettings>;
  readonly isOnDemand: boolean;
}

export interface RunningHub {
  readonly url: string | undefined;
  exit(code: number): never;
}

function becomeSoleWriter(): void {
  try {
    new Lock(hubLockPath()).hold();
  } catch (error) {
    if (!(error instanceof LockHeldError)) throw error;
    throw new Error(`another hub is already running (${error.message}); \`switchboard-hub stop\` ends it`);
  }
}

export async function startHub({ socketPath, daemonSocketPath, ...options }: HubOptions): Promise<RunningHub> {
  checkSocketPath(socketPath);
  const folder = hubFolder();
  becomeSoleWriter();
  const startedWith = foundations();
  const { config, path, problems } = await readConfig();
  for (const problem of problems) log(`${path}: ${problem}`);
  const stopping = new AbortController();
  const store = new Store(join(folder, 'hub.db'));
  const registry = new Registry(new Operations(store));
  const tokens = new Tokens(store, registry);
  const http = { ...config.http, ...options.http };
  if (options.http?.address && http.port === undefined) throw new UsageError('--address needs --port');
  const hub: HubContext = {
    store,
    registry,
    tokens,
    port: new Port(registry, tokens, http),
    mcp: new McpParts(),
    daemon: new DaemonLink(daemonSocketPath),
    stale: new Signal(),
    stopping: stopping.signal,
    config,
    folder,
  };
  await hub.daemon.start();
  const agents = agentsWith(config);
  const workers = startWorkers(hub);
  const peers = startPeers(hub, workers, agents);
  const cards = startCards(hub, peers);
  startDelegation(hub, workers, peers);
  await startEvents(hub, peers);
  const board = startBoard(hub, peers, workers);
  startRuns({ hub, board, workers, peers, cards });
  registry.add(catalogAction(registry));
  await startPage(hub, workers);
  startProviders(hub);

  const identify = identifier(hub, workers, agents);
  const app = createApp(hub.registry, ({ env }) => identify({ pid: peerPidOf(env.incoming.socket), isMcp: false }));
  serveChanges(app, hub);
  const createServer = serverFactory(hub);
  serveOverHttp(hub, createServer);
  const url = http.port === undefined ? undefined : await hub.port.open(http.port);
  const exit = (code: number) => {
    rmSync(socketPath, { force: true });
    stopping.abort();
    store.close();
    return process.exit(code);
  };
  const isBusy = () => registry.isMutating || workers.list().length > 0;
  const front = successionRoutes({ isOnDemand: options.isOnDemand, startedWith, url, isBusy, exit });
  front.notFound(({ req, env }) => app.fetch(req.raw, env));
  serveOnSocket(await listenOnSocket(front, socketPath), registry, identify, createServer);
  return { url, exit };
}
