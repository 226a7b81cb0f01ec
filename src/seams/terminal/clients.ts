/** A multiplexer's clients: who they are, and when what they show may have changed. */
import { readlinkSync } from 'node:fs';
import { watchDeath } from '../process/death.ts';
import { attempt } from '../process/files.ts';
import { IN, watchInode } from '../process/inotify.ts';
import type { Stop } from '../process/native.ts';
import { isGone, readStat } from '../process/proc.ts';
import { namedSocketsOf, peerOf, searchProcesses, socketInodesOf } from './descriptors.ts';
import { ownerFrom } from './owner.ts';
import type { Outlet, Owner, Seat } from './terminal.ts';
import { WatchSet, watchInput } from './watches.ts';

/** Time for a key to pass through the multiplexer to a pane. */
const PASS_THROUGH_MS = 20;

export interface ClientEvents {
  /** A key was for the multiplexer itself, or went to a pane that was not thought active. */
  keyTaken(): void;
  /** The program was started again: to attach, or to run a command. */
  launched(): void;
  /** A client has exited, or the program of a pane that one shows. */
  left(): void;
  /** Another client is now the one most recently typed in. */
  moved(): void;
}

/** Among the clients of all multiplexers. */
let lastUsedTty: string | undefined;

export class ClientWatch {
  readonly #events: ClientEvents;
  readonly #usedAt = new Map<string, number>();
  readonly #clients = watchInput((tty) => this.#typedAtClient(tty));
  readonly #panes = watchInput(() => {
    this.#isKeyAstray = false;
  });
  readonly #deaths = new WatchSet((pid: number) => this.#watchExit(pid));
  readonly #launches = new WatchSet((path: string) => watchInode(path, IN.OPEN, () => this.#events.launched()));
  #isKeyAstray = false;
  #timer: NodeJS.Timeout | undefined;

  constructor({ pid }: Owner, events: ClientEvents) {
    this.#events = events;
    // After an upgrade these are two files.
    const running = `/proc/${pid}/exe`;
    const installed = attempt(() => readlinkSync(running))?.match(/^(.*) \(deleted\)$/)?.[1];
    this.#launches.keep(installed ? [running, installed] : [running]);
  }

  follow(clients: readonly Seat[], activePaneTtys: readonly string[], activePanePids: readonly number[] = []): void {
    this.#clients.keep(clients.map(({ tty }) => tty));
    this.#deaths.keep([...clients.map(({ pid }) => pid), ...activePanePids.filter((pid) => pid > 0)]);
    this.#panes.keep(activePaneTtys);
    for (const tty of this.#usedAt.keys()) if (!clients.some((client) => client.tty === tty)) this.#usedAt.delete(tty);
  }

  usedAt({ tty }: Seat): number {
    return this.#usedAt.get(tty) ?? 0;
  }

  stop(): void {
    clearTimeout(this.#timer);
    this.follow([], []);
    this.#launches.keep([]);
  }

  #watchExit(pid: number): Stop {
    const stop = attempt(() => watchDeath(pid, () => this.#events.left()));
    // It may have gone since it was listed.
    if (!stop && isGone(pid)) this.#events.left();
    return stop ?? (() => {});
  }

  #typedAtClient(tty: string): void {
    this.#usedAt.set(tty, Date.now());
    if (lastUsedTty !== tty) this.#events.moved();
    lastUsedTty = tty;
    this.#isKeyAstray = true;
    this.#timer ??= setTimeout(() => {
      this.#timer = undefined;
      if (this.#isKeyAstray) this.#events.keyTaken();
    }, PASS_THROUGH_MS);
  }
}

/** Finds the clients of a server that does not name them, through the kernel's table of socket peers. */
export class ClientFinder {
  readonly #server: Owner;
  readonly #servesClients: (path: string) => boolean;
  /** By the inode of the client's socket. Nothing for a peer that is no interactive client. */
  #holders = new Map<number, (Seat & { startTicks: number }) | undefined>();

  constructor(server: Owner, servesClients: (path: string) => boolean) {
    this.#server = server;
    this.#servesClients = servesClients;
  }

  /** Newest first. Processes are searched only for a connection that is new. */
  async find(): Promise<Seat[]> {
    const peers = namedSocketsOf(this.#server.pid)
      .filter(({ isListening, path }) => !isListening && this.#servesClients(path))
      .flatMap((socket) => this.#peerOf(socket) || []);
    const missing = new Set(peers.filter((peer) => !this.#holders.has(peer)));
    const holders = new Map(peers.map((peer) => [peer, this.#holders.get(peer)]));
    if (missing.size > 0) {
      await searchProcesses((pid) => {
        const stat = pid === this.#server.pid ? undefined : readStat(pid);
        if (!stat?.tty || ownerFrom(stat).program !== this.#server.program) return false;
        for (const inode of socketInodesOf(pid)) {
          if (missing.delete(inode)) holders.set(inode, { pid, tty: stat.tty, startTicks: Number(stat.startTicks) });
        }
        return missing.size === 0;
      });
    }
    this.#holders = holders;
    const clients = [...holders.values()].filter((client) => client !== undefined);
    return [...new Map(clients.map((client) => [client.pid, client])).values()].sort(
      (a, b) => b.startTicks - a.startTicks || b.pid - a.pid,
    );
  }

  #peerOf(socket: Parameters<typeof peerOf>[0]): number {
    try {
      return peerOf(socket);
    } catch (error) {
      // A socket that closed since the listing gives the same error as a kernel without the module.
      if (socketInodesOf(this.#server.pid).includes(socket.inode)) throw error;
      return 0;
    }
  }
}

/** With no client the pane can still be selected, for whoever attaches next. */
export function orDetached(
  outlets: readonly Outlet[],
  program: string,
  select: () => Promise<void>,
): readonly Outlet[] {
  if (outlets.length > 0) return outlets;
  return [{ to: { type: 'detached', reason: `${program} has no client attached` }, showing: false, select }];
}
