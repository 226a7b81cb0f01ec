import { basename, dirname, join } from 'node:path';
import { readConfig } from '../protocol/config.ts';
import { diskFix, messageOf } from '../protocol/errors.ts';
import { log } from '../protocol/log.ts';
import { checkSocketPath } from '../protocol/paths.ts';
import type { Flags } from '../seams/agents/agent.ts';
import { loadAgents } from '../seams/agents/registry.ts';
import { Lock, LockHeldError } from '../seams/process/lock.ts';
import { Diagnosis } from './diagnosis.ts';
import { type Intervals, startDiscovery } from './discovery.ts';
import { greet } from './greeting.ts';
import { History } from './history/index.ts';
import { clearStaleSocket, listen } from './listener.ts';
import { startMirror } from './mirror.ts';
import { startNavigation } from './navigation/index.ts';
import { adoptOccupant } from './navigation/occupants.ts';
import { startNotifications } from './notifications/index.ts';
import { PromptQueue } from './prompt-queue.ts';
import { Publisher } from './publisher.ts';
import { startFederation } from './remotes.ts';
import { EarlierState } from './restore.ts';
import { Store } from './store.ts';
import { WorkerRows } from './workers.ts';

export interface DaemonOptions extends Intervals {
  readonly socketPath: string;
  readonly statePath: string;
  readonly scope: string;
  readonly flags: Flags;
  readonly wm: string;
  readonly terminal: string;
  readonly remotes: readonly string[];
  readonly historyFolder?: string;
}

function lockFor(path: string): Lock {
  return new Lock(join(dirname(path), `.${basename(path)}.lock`));
}

async function claiming(path: string, claim: () => unknown, failed: (error: unknown) => void): Promise<void> {
  try {
    await claim();
  } catch (error) {
    if (!(error instanceof LockHeldError)) return failed(error);
    throw new Error(`another daemon is already running (${error.message}) and uses ${path}`);
  }
}

function refuseSocket(error: unknown): never {
  throw new Error(`cannot listen: ${messageOf(error)}; point XDG_RUNTIME_DIR or -socket at a folder of your own`);
}

/** The mirror reports it and keeps trying, and every client but a reader of state.json is served meanwhile. */
function bearDiskFault(error: unknown): void {
  if (!diskFix(error)) throw error;
}

function logLifecycle(event: string, { pid, agent }: { pid: number; agent?: string }): void {
  log(`${event} pid=${pid} agent=${agent}`);
}

/** Returns what to call before exiting. state.json stays, for the next daemon to carry on from. */
export async function startDaemon(options: DaemonOptions): Promise<() => void> {
  const { socketPath, statePath, scope, flags } = options;
  checkSocketPath(socketPath);
  const [socketLock, stateLock] = [lockFor(socketPath), lockFor(statePath)];
  await claiming(socketPath, () => socketLock.hold(), refuseSocket);
  await claiming(statePath, () => stateLock.hold(), bearDiskFault);
  await claiming(socketPath, () => clearStaleSocket(socketPath), refuseSocket);

  const agents = await loadAgents();
  const { config } = await readConfig();
  const store = new Store();
  const diagnosis = new Diagnosis(store);
  store.onChange((before, after) => {
    if (!before && after) logLifecycle('session_start', after);
    if (before && !after) logLifecycle('session_end', before);
  });
  const history = new History(store, options.historyFolder);
  const publisher = new Publisher(store);
  const workers = new WorkerRows(store);
  const prompts = new PromptQueue(store, (pid) => roster.get(pid)?.control, workers);
  const { navigator, placements, examined } = startNavigation({
    ...options,
    store,
    publisher,
    remoteLanding: (target) => federation.remotes?.landingOf(target),
    found: (occupant) => adoptOccupant(occupant, roster, store),
  });
  const federation = await startFederation([...options.remotes, ...config.remotes], { store, publisher, placements });
  startNotifications({ settings: config.notifications, store, prompts, navigator, remotes: federation.remotes });

  // Bound first, so that hooks fired during the first scan wait in the backlog. None is accepted before this returns.
  const close = listen(socketPath, socketLock, (fd) =>
    greet(fd, { publisher, roster, prompts, diagnosis, history, workers, navigator, federation }),
  );
  const earlier = new EarlierState(statePath);
  const roster = startDiscovery(
    { agents, flags, scope, store, examined, restore: (found) => earlier.restore(found) },
    options,
  );
  for (const row of earlier.takeUnclaimed()) logLifecycle('session_end', row);
  startMirror(statePath, publisher, stateLock);
  await history.reload();
  return () => {
    // Writes any change that was still waiting for its turn.
    publisher.current();
    history.close();
    federation.remotes?.close();
    close();
  };
}
