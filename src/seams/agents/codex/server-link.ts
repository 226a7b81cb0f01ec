/** Keeps a client connected to one CODEX_HOME's shared server, for as long as that is safe and of use. */
import { countFault } from '../diagnostics.ts';
import { heldThreads, serverConnections, sharedServerPid } from './host.ts';
import type { ServedThread, ServerClient } from './server-client.ts';

/** Time for a TUI that has connected to give its name. */
const INTRODUCTION_MS = 150;
const FIRST_RETRY_MS = 200;
const LAST_RETRY_MS = 30_000;

export type LinkState = 'waiting' | 'connecting' | 'connected' | 'retrying';

export class ServerLink {
  state: LinkState = 'waiting';
  readonly #home: string;
  readonly #tuis: () => number[];
  readonly #changed: () => void;
  #client: ServerClient | undefined;
  #retry: NodeJS.Timeout | undefined;
  #retryMs = FIRST_RETRY_MS;
  #serverPid: number | undefined;
  /** When each of the TUIs' present connections was first seen. */
  #connections = new Map<string, number>();
  #isStopped = false;

  constructor(home: string, tuis: () => number[], changed: () => void) {
    this.#home = home;
    this.#tuis = tuis;
    this.#changed = changed;
  }

  /** Nothing while there is no complete view. */
  get client(): ServerClient | undefined {
    return this.state === 'connected' ? this.#client : undefined;
  }

  threads(): ServedThread[] | undefined {
    return this.client?.threads();
  }

  /** The server labels all of the user's later threads with the name of its first client, which must not be us. */
  connectIfReady(): void {
    if (this.state === 'connecting' || this.state === 'connected' || this.#isStopped) return;
    const pid = sharedServerPid(this.#home);
    if (pid !== this.#serverPid) this.#retryMs = FIRST_RETRY_MS;
    else if (this.state === 'retrying') return;
    this.#serverPid = pid;
    this.state = 'waiting';
    clearTimeout(this.#retry);
    const tuis = this.#tuis();
    if (!pid || tuis.length === 0 || heldThreads(pid).size === 0) return;
    // A server that is restarted loads its threads before any TUI is back, and a TUI's return causes no event.
    const now = Date.now();
    const seen = serverConnections(pid, this.#home, tuis).map(
      (inode) => [inode, this.#connections.get(inode) ?? now] as const,
    );
    this.#connections = new Map(seen);
    const readyAt = Math.min(...this.#connections.values()) + INTRODUCTION_MS;
    if (readyAt <= now) void this.#run();
    else this.#retryIn(seen.length > 0 ? readyAt - now : this.#backOff());
  }

  stop(): void {
    this.#isStopped = true;
    clearTimeout(this.#retry);
    this.#client?.close();
  }

  async #run(): Promise<void> {
    this.state = 'connecting';
    const fault = await this.#hold().then(
      () => 'server_lost',
      () => 'server_unreachable',
    );
    this.#client?.close();
    this.#client = undefined;
    if (this.#isStopped) return;
    countFault('codex', fault);
    this.state = 'retrying';
    this.#retryIn(this.#backOff());
    this.#changed();
  }

  #backOff(): number {
    const delay = this.#retryMs;
    this.#retryMs = Math.min(2 * delay, LAST_RETRY_MS);
    return delay;
  }

  #retryIn(delay: number): void {
    this.#retry = setTimeout(() => {
      this.state = 'waiting';
      this.connectIfReady();
    }, delay);
  }

  /** Resolves when a link that worked has closed. */
  async #hold(): Promise<void> {
    const { ServerClient } = await import('./server-client.ts');
    if (this.#isStopped) return;
    this.#client = new ServerClient(this.#home, () => this.state === 'connected' && this.#changed());
    await this.#client.start();
    const connectedAt = Date.now();
    this.state = 'connected';
    this.#changed();
    await this.#client.closed;
    if (Date.now() - connectedAt > LAST_RETRY_MS) this.#retryMs = FIRST_RETRY_MS;
  }
}
