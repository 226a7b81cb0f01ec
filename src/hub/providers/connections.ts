/** The open connections to providers. One opens on first use, and closes when it has gone unused. */
import type { ProviderSettings } from '../../protocol/provider-settings.ts';
import type { Caller } from '../caller.ts';
import { HubError } from '../errors.ts';
import { requireGrant } from '../grants.ts';
import type { Upstream } from './upstream.ts';

const IDLE_MS = 30 * 60_000;
const MAX_CONNECTIONS = 32;

interface Connection {
  readonly key: string;
  readonly upstream: Upstream;
  users: number;
  idle?: NodeJS.Timeout;
}

export class Connections {
  readonly #settings: ReadonlyMap<string, ProviderSettings>;
  /** The one unused for longest comes first. */
  readonly #open = new Set<Connection>();

  constructor(settings: ReadonlyMap<string, ProviderSettings>) {
    this.#settings = settings;
  }

  async use<Result>(provider: string, caller: Caller, work: (upstream: Upstream) => Promise<Result>): Promise<Result> {
    requireGrant(caller, provider);
    const settings = this.#settings.get(provider);
    if (!settings) throw new HubError('NOT_FOUND', `config.json has no provider named ${provider}`);
    const { Upstream } = await import('./upstream.ts');
    const key = `${provider} ${caller.address}`;
    const known = [...this.#open].find((other) => other.key === key && !other.upstream.isBroken);
    if (!known) this.#makeRoom();
    const connection = known ?? { key, upstream: new Upstream(provider, settings), users: 0 };
    this.#open.delete(connection);
    this.#open.add(connection);
    clearTimeout(connection.idle);
    connection.users++;
    try {
      return await work(connection.upstream);
    } finally {
      if (--connection.users === 0) {
        connection.idle = setTimeout(() => this.#close(connection), connection.upstream.isBroken ? 0 : IDLE_MS);
      }
    }
  }

  closeAll(): void {
    for (const connection of this.#open) this.#close(connection);
  }

  #makeRoom(): void {
    if (this.#open.size < MAX_CONNECTIONS) return;
    const unused = [...this.#open].find(({ users }) => users === 0);
    if (!unused) throw new HubError('LIMIT_REACHED', `all ${MAX_CONNECTIONS} connections to providers are in use`);
    this.#close(unused);
  }

  #close(connection: Connection): void {
    clearTimeout(connection.idle);
    this.#open.delete(connection);
    connection.upstream.close();
  }
}
