/** One tmux server, on whichever socket it listens. */
import { runClient } from '../calls.ts';
import { ClientWatch, orDetached } from '../clients.ts';
import { listenersOf } from '../descriptors.ts';
import type { Outlet, Pane, Seat, Terminal, TerminalContext } from '../terminal.ts';
import { LaunchFilter } from './launches.ts';
import { LIST, type Listing, parseListing, type TmuxClient, type TmuxPane } from './listing.ts';
import { ForeignProtocolError, runOnSocket } from './wire.ts';

/** A binding may act through a script, and a new client needs time to attach. */
const AFTER_KEY_MS = [0, 150];
const AFTER_LAUNCH_MS = [40, 600];
/** A first client that is missed leaves nothing to take the next cue from. */
const AWAITING_CLIENT_MS = [40, 300, 2000];

const drawing = (listing?: Listing) => listing?.clients.filter(({ isSuspended }) => !isSuspended) ?? [];

class Tmux implements Terminal {
  /** False for a server whose protocol is not ours. Its own executable is run instead. */
  readsCheaply = true;
  readonly #context: TerminalContext;
  readonly #watch: ClientWatch;
  readonly #launches: LaunchFilter;
  #socket: string | undefined;
  #listing: Listing | undefined;
  #calls = 0;
  #newestListed = 0;

  constructor(context: TerminalContext) {
    this.#context = context;
    this.#launches = new LaunchFilter(context.owner.pid, () => context.readAfter(0));
    this.#watch = new ClientWatch(context.owner, {
      keyTaken: () => {
        context.readAfter(...AFTER_KEY_MS);
        // Unlocking can take a while after its last key.
        if (this.#listing?.clients.some(({ isSuspended }) => isSuspended)) this.#launches.lookAfter(AWAITING_CLIENT_MS);
      },
      launched: () => {
        // Our own launches would be a cue for the next.
        if (this.readsCheaply)
          this.#launches.lookAfter(this.#listing?.clients.length ? AFTER_LAUNCH_MS : AWAITING_CLIENT_MS);
      },
      left: () => context.readAfter(...AFTER_KEY_MS),
      moved: context.changed,
    });
  }

  read(): Promise<void> {
    return this.#runAndList([]);
  }

  paneOf({ tty }: Seat): Pane | undefined {
    const pane = this.#listing?.panes.get(tty);
    if (!pane) return undefined;
    const outlets = drawing(this.#listing).map((client) => this.#outlet(pane, client));
    const select = () => this.#runAndList(['select-window', '-t', pane.id, ';', 'select-pane', '-t', pane.id, ';']);
    return { outlets: orDetached(outlets, 'tmux', select) };
  }

  stop(): void {
    this.#watch.stop();
    this.#launches.stop();
  }

  #outlet(pane: TmuxPane, client: TmuxClient): Outlet {
    const isBorrowed = !pane.sessions.includes(client.session);
    // Naming the session keeps a client in its own, where several share the window.
    const target = `${isBorrowed ? pane.sessions[0] : client.session}:.${pane.id}`;
    // Without -E the client's variables replace the session's, as they should only when it changes session.
    const flags = isBorrowed ? [] : ['-E'];
    return {
      to: { type: 'seat', seat: client },
      showing: client.paneId === pane.id,
      isBorrowed,
      usedAt: Math.max(client.activityAt, this.#watch.usedAt(client)),
      select: () => this.#runAndList(['switch-client', ...flags, '-c', client.tty, '-t', target, ';']),
    };
  }

  async #runAndList(commands: readonly string[]): Promise<void> {
    const call = ++this.#calls;
    this.#launches.aboutToList();
    const listing = parseListing(await this.#run([...commands, ...LIST]));
    if (call < this.#newestListed) return;
    this.#newestListed = call;
    // A client that was started before this server was known gave no cue, and may still be attaching.
    if (!this.#listing && listing.clients.length === 0) this.#launches.lookAfter(AWAITING_CLIENT_MS);
    this.#listing = listing;
    this.#watch.follow(
      listing.clients,
      drawing(listing).map(({ paneTty }) => paneTty),
      drawing(listing).map(({ panePid }) => panePid),
    );
  }

  async #run(args: readonly string[]): Promise<string> {
    const { pid } = this.#context.owner;
    this.#socket ??= listenersOf(pid)[0];
    if (!this.#socket) throw new Error(`tmux (pid ${pid}) listens on no socket`);
    if (!this.readsCheaply) return runClient('tmux', `/proc/${pid}/exe`, ['-S', this.#socket, ...args], process.env);
    try {
      return await runOnSocket(this.#socket, args);
    } catch (error) {
      if (!(error instanceof ForeignProtocolError)) throw error;
      this.readsCheaply = false;
      return this.#run(args);
    }
  }
}

export function open(context: TerminalContext): Terminal {
  return new Tmux(context);
}
