/** From a login on another host to the ssh process here that is its other end. */
import { setTimeout as sleep } from 'node:timers/promises';
import { watchDeath } from '../../seams/process/death.ts';
import { attempt } from '../../seams/process/files.ts';
import type { Stop } from '../../seams/process/native.ts';
import { readStat } from '../../seams/process/proc.ts';
import type { ProcessStat } from '../../seams/process/stat.ts';
import { namedSocketsOf, peerOf, searchProcesses, socketInodesOf } from '../../seams/terminal/descriptors.ts';
import type { Seat } from '../../seams/terminal/terminal.ts';
import { connectionKey, readTcpTable } from './tcp-table.ts';
import type { Login } from './wire.ts';

/** Neither, while it is being looked for. */
export interface Client {
  readonly seat?: Seat;
  readonly obstacle?: string;
}

interface Match extends Client {
  /** The end of any of these changes the answer. */
  readonly pids?: readonly number[];
}

interface Ssh extends ProcessStat {
  readonly sockets: readonly number[];
}

interface Entry {
  readonly login: Login;
  client?: Client;
  stops: Stop[];
}

/** So that a host which keeps naming new logins cannot keep the daemon searching. */
const SEARCH_GAP_MS = 250;
/** The host needs a moment to tell which login has ended, and until then it would be taken for the one that is left. */
const SETTLE_MS = 1000;

const NOT_HERE: Match = {
  obstacle: 'its SSH login comes through NAT or a jump host, or from another machine',
};

const keyOf = ({ connection, terminal }: Login) => `${connection} ${terminal}`;

async function sshProcesses(): Promise<Ssh[]> {
  const found: Ssh[] = [];
  await searchProcesses((pid) => {
    const stat = readStat(pid);
    if (stat?.comm === 'ssh') found.push({ ...stat, sockets: socketInodesOf(pid) });
    return false;
  });
  return found;
}

/** Whoever has a channel on the connection: its holder, and the clients of its control socket. Some may be unknown. */
function usersOf(holder: Ssh, all: readonly Ssh[]): (Ssh | undefined)[] {
  const clients = namedSocketsOf(holder.pid)
    .filter(({ isListening }) => !isListening)
    .map((socket) => attempt(() => peerOf(socket)))
    .filter((peer) => peer !== 0)
    .map((peer) => all.find(({ sockets }) => sockets.includes(peer ?? 0)));
  // A master that persists in the background has no login of its own, and the daemon's links have no terminal.
  return [...(holder.tty ? [holder] : []), ...clients.filter((client) => client?.parent !== process.pid)];
}

function match(inode: number | undefined, all: readonly Ssh[]): Match {
  const holder = all.find(({ sockets }) => sockets.includes(inode ?? 0));
  if (!holder) return NOT_HERE;
  const users = usersOf(holder, all);
  const pids = users.flatMap((user) => user?.pid ?? []);
  if (users.length > 1) {
    return { obstacle: `${users.length} ssh clients share its connection (ControlMaster)`, pids };
  }
  const [user] = users;
  return user?.tty ? { seat: { pid: user.pid, tty: user.tty }, pids } : { obstacle: 'its ssh here has no terminal' };
}

export class SshClients {
  readonly #changed: () => void;
  readonly #entries = new Map<string, Entry>();
  readonly #due = new Set<Entry>();
  #isSearching = false;

  constructor(changed: () => void) {
    this.#changed = changed;
  }

  /** From memory. A login that is new is looked for. */
  find(login: Login): Client {
    const known = this.#entries.get(keyOf(login));
    if (known) return known.client ?? {};
    const entry: Entry = { login, stops: [] };
    this.#entries.set(keyOf(login), entry);
    this.#lookFor(entry);
    return {};
  }

  keep(logins: readonly Login[]): void {
    const wanted = new Set(logins.map(keyOf));
    for (const [key, entry] of this.#entries) {
      if (wanted.has(key)) continue;
      this.#entries.delete(key);
      this.#due.delete(entry);
      for (const stop of entry.stops) stop();
    }
  }

  #lookFor(entry: Entry): void {
    this.#due.add(entry);
    if (!this.#isSearching) void this.#search();
  }

  async #search(): Promise<void> {
    this.#isSearching = true;
    // The rest of the frame has its say first.
    await new Promise(setImmediate);
    for (; this.#due.size > 0; await sleep(SEARCH_GAP_MS)) {
      const entries = [...this.#due];
      this.#due.clear();
      const table = await readTcpTable();
      const inodes = entries.map(({ login }) => table.get(connectionKey(login.connection)));
      const all = inodes.some(Boolean) ? await sshProcesses().catch(() => []) : [];
      const matches = new Map([...new Set(inodes)].map((inode) => [inode, match(inode, all)]));
      for (const [index, entry] of entries.entries()) this.#settle(entry, matches.get(inodes[index]) ?? NOT_HERE);
      this.#changed();
    }
    this.#isSearching = false;
  }

  /** A match stands until its ssh ends, whoever comes to share the connection later. */
  #settle(entry: Entry, { seat, obstacle, pids = [] }: Match): void {
    if (this.#entries.get(keyOf(entry.login)) !== entry) return;
    const ended = () => {
      for (const stop of entry.stops.splice(0)) stop();
      if (!seat) return void setTimeout(() => this.#lookFor(entry), SETTLE_MS);
      entry.client = { obstacle: 'its ssh here has exited' };
      this.#changed();
    };
    const stops = pids.map((pid) => attempt(() => watchDeath(pid, ended)));
    entry.client = { seat, obstacle };
    entry.stops = stops.filter((stop) => stop !== undefined);
    if (entry.stops.length < stops.length) ended();
  }
}
