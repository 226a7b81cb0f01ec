/** The hub's view of the daemon, of which it is an ordinary client. */
import { askAt, NoDaemonError } from '../protocol/client.ts';
import type { Ask } from '../protocol/requests.ts';
import type { Snapshot, WireSession } from '../protocol/snapshot.ts';
import { feed } from '../tui/feed.ts';
import { HubError } from './errors.ts';
import { Signal, waitFor } from './signal.ts';

/** Longer than the pause between two attempts to connect. */
const CATCH_UP_MS = 1000;

export class DaemonLink {
  /** Each new snapshot, and nothing when the daemon is lost. */
  readonly changed = new Signal<Snapshot | undefined>();
  readonly socketPath: string;
  #latest: Snapshot | string = 'not connected yet';
  #lastSessions: readonly WireSession[] = [];

  constructor(socketPath: string) {
    this.socketPath = socketPath;
  }

  /** Resolves after the first attempt, and follows the daemon from then on, across its restarts. */
  async start(): Promise<void> {
    const updates = feed(this.socketPath, false);
    this.#take((await updates.next()).value);
    void (async () => {
      for await (const update of updates) this.#take(update);
    })();
  }

  /** Waits until what the daemon knows now has arrived here, or is not going to. */
  async catchUp(): Promise<void> {
    const now = await this.ask({ cmd: 'list-all' }).catch(() => undefined);
    const hasArrived = () => !now || (this.snapshot?.updated_at ?? '') >= now.snapshot.updated_at;
    await waitFor(hasArrived, this.changed, CATCH_UP_MS);
  }

  /** As last told, which they stay while the daemon is away. */
  get lastSessions(): readonly WireSession[] {
    return this.#lastSessions;
  }

  #take(update: Snapshot | string): void {
    if (update === this.#latest) return;
    this.#latest = update;
    this.#lastSessions = this.snapshot?.sessions ?? this.#lastSessions;
    this.changed.emit(this.snapshot);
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
