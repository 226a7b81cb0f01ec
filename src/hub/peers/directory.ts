/** The daemon's sessions and the hub's workers, as one list. */
import { isDeepStrictEqual } from 'node:util';
import { folderNameOf } from '../../core/project.ts';
import { selectorOf } from '../../core/selector.ts';
import { blockOf } from '../../protocol/agent-block.ts';
import type { WireSession } from '../../protocol/snapshot.ts';
import { readStat, startTimeOf } from '../../seams/process/proc.ts';
import { type Caller, PERSON } from '../caller.ts';
import type { DaemonLink } from '../daemon-link.ts';
import { HubError } from '../errors.ts';
import { isGranted } from '../grants.ts';
import { Signal } from '../signal.ts';
import type { Worker, Workers } from '../workers/service.ts';
import type { Peer, PeerChange } from './service.ts';

const CLOCK_DRIFT_MS = 60_000;

export function nameOf({ resolved_name, cwd, pid }: WireSession): string {
  return resolved_name || folderNameOf(cwd) || `pid ${pid}`;
}

/** Its main thread waits for a prompt. */
export function isAtRest({ status }: Peer): boolean {
  return status === 'idle' || status === 'delegating';
}

export function requireLocal(peer: Peer): Peer {
  if (peer.remote)
    throw new HubError('UNSUPPORTED', `${peer.address} is on another host: it can be seen, but not read or messaged`);
  return peer;
}

function sessionPeer(session: WireSession): Peer {
  const { agent: provider = 'unknown', cwd, status, suspended, remote } = session;
  const conversation = blockOf(session)?.session_id;
  const address = selectorOf(session);
  return { address, kind: 'session', provider, name: nameOf(session), cwd, status, conversation, suspended, remote };
}

function workerPeers({ address, provider, name, cwd, status }: Worker): Peer[] {
  return status === 'gone' ? [] : [{ address, kind: 'worker', provider, name, cwd, status }];
}

export class Directory {
  readonly changed = new Signal<PeerChange>();
  readonly #daemon: DaemonLink;
  readonly #workers: Workers;
  #peers = new Map<string, Peer>();
  #sessions = new Map<string, WireSession>();

  constructor(daemon: DaemonLink, workers: Workers) {
    this.#daemon = daemon;
    this.#workers = workers;
    daemon.changed.on(() => this.#refresh());
    workers.changed.on(() => this.#refresh());
    this.#refresh();
  }

  /** With the sessions as last seen, if the daemon is away. */
  known(): Peer[] {
    return [...this.#peers.values()];
  }

  get(address: string): Peer | undefined {
    return this.#peers.get(address);
  }

  sessionAt(address: string): WireSession | undefined {
    return this.#sessions.get(address);
  }

  workerAt(address: string): Worker | undefined {
    return this.#workers.list().find((worker) => worker.address === address);
  }

  /** A session can leave the list and come back, so only its process says that it has ended. */
  hasEnded(address: string): boolean {
    if (address.startsWith('worker:')) return !this.get(address);
    const [, pid, startedAt = ''] = /^host:.*:pid:(\d+):started:(.*)$/.exec(address) ?? [];
    if (!pid || this.get(address)) return false;
    const stat = readStat(Number(pid));
    return !stat || stat.exited || Math.abs(startTimeOf(stat) - Date.parse(startedAt)) > CLOCK_DRIFT_MS;
  }

  list(caller = PERSON): Peer[] {
    this.#daemon.sessions();
    return this.known().filter(({ provider }) => isGranted(caller, provider));
  }

  /** One outside the grants reads as missing, so that a token learns nothing of it. */
  resolve(wanted: string, caller: Caller = PERSON): Peer {
    const peers = wanted.startsWith('worker:')
      ? this.known().filter(({ kind, provider }) => kind === 'worker' && isGranted(caller, provider))
      : this.list(caller);
    const hasPid = ({ address, remote }: Peer) => !remote && wanted === `pid:${this.sessionAt(address)?.pid}`;
    const exact = peers.find((peer) => peer.address === wanted || hasPid(peer));
    // An agent can choose its name, and must not get the mail of an address that has ended.
    const named = /^(host|worker|pid|token|agent):/.test(wanted) ? [] : peers.filter(({ name }) => name === wanted);
    const [found, ...others] = exact ? [exact] : named;
    const shown = JSON.stringify(wanted.slice(0, 200));
    if (!found) throw new HubError('NOT_FOUND', `no live session or worker is ${shown}; agent_sessions lists them`);
    if (others.length === 0) return found;
    const addresses = [found, ...others].map(({ address }) => address);
    throw new HubError('CONFLICT', `several are named ${shown}; use an address: ${addresses.join(', ')}`);
  }

  #refresh(): void {
    const before = this.#peers;
    const sessions = this.#daemon.lastSessions.filter(({ worker }) => !worker);
    const peers = [...sessions.map(sessionPeer), ...this.#workers.list().flatMap(workerPeers)];
    const now = new Map(peers.map((peer) => [peer.address, peer]));
    this.#sessions = new Map(sessions.map((session) => [selectorOf(session), session]));
    this.#peers = now;
    for (const address of new Set([...before.keys(), ...now.keys()])) {
      const change = { before: before.get(address), after: now.get(address) };
      if (!isDeepStrictEqual(change.before, change.after)) this.changed.emit(change);
    }
  }
}
