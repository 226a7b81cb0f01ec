/** One zellij session. Its protocol is private, so its own executable is run, and only when something has changed. */
import { statSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { messageOf } from '../../protocol/errors.ts';
import { attempt, listFolder } from '../process/files.ts';
import { readEnvironment } from '../process/proc.ts';
import { runClient } from './calls.ts';
import { ClientFinder, ClientWatch, orDetached } from './clients.ts';
import { listenersOf, mastersOf } from './descriptors.ts';
import type { Outlet, Pane, Reading, Seat, Terminal, TerminalContext } from './terminal.ts';

const AFTER_KEY_MS = 100;
const AFTER_LAUNCH_MS = [300, 1500];
/** Our own client's launch is reported a moment after we start it. */
const OWN_LAUNCH_MS = 20;
const MAX_PANES_PER_TAB = 64;

/** The pane that each client has in front, from the table that `list-clients` prints. */
export function parseFronts(table: string): string[] {
  return [...table.matchAll(/^\d+ +((?:terminal|plugin)_\d+)/gm)].map(([, pane = '']) => pane);
}

class Zellij implements Terminal {
  readonly readsCheaply = false;
  readonly #context: TerminalContext;
  readonly #watch: ClientWatch;
  readonly #finder: ClientFinder;
  /** By tty. No listing names a process, so the join is the pane's environment. */
  #paneIds = new Map<string, string>();
  #clients: readonly Seat[] = [];
  #fronts: readonly string[] = [];
  #socket: string | undefined;
  #socketInode: number | undefined;
  #running = 0;
  #ranAt = 0;
  #selections = 0;
  #canFocusById = true;

  constructor(context: TerminalContext) {
    this.#context = context;
    this.#finder = new ClientFinder(context.owner, () => true);
    this.#watch = new ClientWatch(context.owner, {
      keyTaken: () => context.readAfter(AFTER_KEY_MS),
      launched: () => {
        if (this.#running === 0 && performance.now() - this.#ranAt > OWN_LAUNCH_MS)
          context.readAfter(...AFTER_LAUNCH_MS);
      },
      left: () => context.readAfter(AFTER_KEY_MS),
      moved: context.changed,
    });
  }

  async read({ seats }: Reading): Promise<void> {
    const selections = this.#selections;
    const clients = await this.#finder.find();
    const fronts = clients.length > 0 ? await this.#listFronts() : [];
    this.#clients = clients;
    this.#paneIds = new Map(
      seats.flatMap(({ pid, tty }) => {
        const id = readEnvironment(pid)?.ZELLIJ_PANE_ID ?? '';
        return /^\d+$/.test(id) ? [[tty, `terminal_${id}`]] : [];
      }),
    );
    if (selections === this.#selections) this.#remember(fronts);
  }

  paneOf({ tty }: Seat): Pane | undefined {
    const id = this.#paneIds.get(tty);
    if (!id) return undefined;
    const select = () => this.#select(id);
    // Each client has its own front pane, and a command acts for the one that was last typed in.
    const [lastUsed] = this.#clients.toSorted((a, b) => this.#watch.usedAt(b) - this.#watch.usedAt(a));
    const showing = this.#fronts.length > 0 && this.#fronts.every((front) => front === id);
    const isAmbiguous = this.#clients.length > 1 && !showing && lastUsed && !this.#watch.usedAt(lastUsed);
    const reason = 'zellij has several clients, and would not say which it acts for; type in one first';
    if (isAmbiguous) return { outlets: [{ to: { type: 'unknown', reason }, showing: false }] };
    const outlets = this.#clients
      .filter((seat) => showing || seat === lastUsed)
      .map((seat): Outlet => ({ to: { type: 'seat', seat }, showing, usedAt: this.#watch.usedAt(seat), select }));
    return { outlets: orDetached(outlets, 'zellij', () => Promise.reject(new Error('zellij has no client attached'))) };
  }

  stop(): void {
    this.#watch.stop();
  }

  #remember(fronts: readonly string[]): void {
    this.#fronts = fronts;
    const isHidden = (tty: string) => this.#paneIds.has(tty) && !fronts.includes(this.#paneIds.get(tty) ?? '');
    const mayBeInFront = mastersOf(this.#context.owner.pid).filter((tty) => !isHidden(tty));
    this.#watch.follow(this.#clients, mayBeInFront);
  }

  async #select(id: string): Promise<void> {
    try {
      if (this.#canFocusById) await this.#action('focus-pane-id', id);
    } catch (error) {
      this.#canFocusById = !/wasn't expected|wasn't recognized|unrecognized subcommand/.test(messageOf(error));
      if (this.#canFocusById && !messageOf(error).includes('already focused')) throw error;
    }
    if (!this.#canFocusById) await this.#walkTo(id);
    const fronts = this.#clients.length > 1 ? await this.#listFronts() : [id];
    this.#selections++;
    this.#remember(fronts);
  }

  /** Before 0.44.1 a pane cannot be named. A full round of a tab's panes, or of the tabs, leaves each as it was. */
  async #walkTo(id: string): Promise<void> {
    const visited = new Set<string>();
    for (let fronts = await this.#listFronts(); !fronts.includes(id); ) {
      const start = fronts.join();
      if (visited.has(start)) throw new Error(`zellij has no tiled pane ${id}`);
      visited.add(start);
      for (let step = 0; step < MAX_PANES_PER_TAB && (step === 0 || fronts.join() !== start); step++) {
        await this.#action('focus-next-pane');
        fronts = await this.#listFronts();
        if (fronts.includes(id)) return;
      }
      await this.#action('go-to-next-tab');
      fronts = await this.#listFronts();
    }
  }

  async #listFronts(): Promise<string[]> {
    return parseFronts(await this.#action('list-clients'));
  }

  async #action(...args: string[]): Promise<string> {
    const { pid } = this.#context.owner;
    this.#socket ??= listenersOf(pid)[0];
    if (!this.#socket) throw new Error(`zellij (pid ${pid}) listens on no socket`);
    const { HOME, XDG_CONFIG_HOME, XDG_CACHE_HOME, TMPDIR } = readEnvironment(pid) ?? {};
    const environment = {
      HOME,
      XDG_CONFIG_HOME,
      XDG_CACHE_HOME,
      TMPDIR,
      ZELLIJ_SOCKET_DIR: dirname(dirname(this.#socket)),
    };
    this.#running++;
    try {
      return await runClient(
        'zellij',
        `/proc/${pid}/exe`,
        [`--session=${this.#sessionName(this.#socket)}`, 'action', ...args],
        environment,
      );
    } finally {
      this.#running--;
      this.#ranAt = performance.now();
    }
  }

  /** Renaming a session renames its socket's file, which the kernel's table does not follow. The inode stays. */
  #sessionName(socket: string): string {
    const inodeOf = (path: string) => attempt(() => statSync(path).ino);
    this.#socketInode ??= inodeOf(socket);
    const folder = dirname(socket);
    return listFolder(folder).find((name) => inodeOf(join(folder, name)) === this.#socketInode) ?? basename(socket);
  }
}

export function open(context: TerminalContext): Terminal {
  return new Zellij(context);
}
