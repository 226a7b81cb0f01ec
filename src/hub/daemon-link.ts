/** The hub's view of the daemon, of which it is an ordinary client. */
import { askAt, NoDaemonError } from '../protocol/client.ts';
import type { Ask } from '../protocol/requests.ts';
import type { Snapshot, WireSession } from '../protocol/snapshot.ts';
import { feed } from '../tui/feed.ts';
import { HubError } from './errors.ts';
import { Signal } from './signal.ts';

export class DaemonLink {
  /** Each new snapshot, and nothing when the daemon is lost. */
  readonly changed = new Signal<Snapshot | undefined>();
  readonly socketPath: string;
  #latest: Snapshot | string = 'not connected yet';

  constructor(socketPath: string) {
    this.socketPath = socketPath;
  }

  /** Resolves after the first attempt, and follows the daemon from then on, across its restarts. */
  async start(): Promise<void> {
    const updates = feed(this.socketPath, false);
    this.#latest = (await updates.next()).value;
    void (async () => {
      for await (const update of updates) {
        if (update === this.#latest) continue;
        this.#latest = update;
        this.changed.emit(this.snapshot);
      }
    })();
  }

  get snapshot(): Snapshot | undefined {
    return typeof this.#latest === 'string' ? undefined : this.#latest;
  }

  /** Throws with no daemon, which is not the same as no sessions. */
  sessions(): WireSession[] {
    if (typeof this.#latest === 'string') throw new HubError('DAEMON_UNAVAILABLE', this.#latest);
    return this.#latest.sessions;
  }

  readonly ask: Ask = (question) =>
    askAt(this.socketPath)(question).catch((error) => {
      throw error instanceof NoDaemonError ? new HubError('DAEMON_UNAVAILABLE', error.message) : error;
    });
}
