/** One herdr server: its panes, its clients, and what it reads off each agent's screen. */
import { SCREEN_TRUST_MS, type ScreenReading } from '../../../core/placement.ts';
import type { Stop } from '../../process/native.ts';
import { pidExists, readStat } from '../../process/proc.ts';
import { ClientFinder, ClientWatch, orDetached } from '../clients.ts';
import { listenersOf } from '../descriptors.ts';
import type { Outlet, Pane, Seat, Terminal, TerminalContext } from '../terminal.ts';
import { focusPane, type HerdrPane, listPanes, processesIn, type StatusEvent, subscribe } from './api.ts';

const FIRST_RETRY_MS = 250;
const LAST_RETRY_MS = 5000;
const AFTER_KEY_MS = 100;
const AFTER_LAUNCH_MS = [50, 400, 2000];

const ACTIVITIES: ReadonlyMap<string, ScreenReading['activity']> = new Map([
  ['working', 'working'],
  ['blocked', 'blocked'],
  ['idle', 'idle'],
  ['done', 'idle'],
] as const);

interface KnownPane extends HerdrPane {
  readonly tty: string;
  /** The agent's process. */
  readonly pid?: number;
  readonly reading?: ScreenReading;
}

const isClientSocket = (path: string) => path.endsWith('-client.sock');

function isStillRunning({ agent, pid }: KnownPane, reported: string | undefined): boolean {
  return agent === reported && (pid === undefined || pidExists(pid));
}

/** A reading keeps its time for as long as it says the same. */
function readingOf(
  { agent, agent_status }: Omit<StatusEvent, 'pane_id'>,
  last?: ScreenReading,
): ScreenReading | undefined {
  const activity = ACTIVITIES.get(agent_status);
  if (!activity || !agent) return undefined;
  return activity === last?.activity && agent === last.agent
    ? last
    : { source: 'herdr', agent, activity, at: Date.now() };
}

class Herdr implements Terminal {
  readonly readsCheaply = true;
  readonly #context: TerminalContext;
  readonly #watch: ClientWatch;
  readonly #finder: ClientFinder;
  /** By terminal id, which survives a move. */
  #panes = new Map<string, KnownPane>();
  #clients: readonly Seat[] = [];
  #socket = '';
  #stream: { readonly paneIds: string; readonly stop: Stop } | undefined;
  #retryMs = FIRST_RETRY_MS;
  #distrust: NodeJS.Timeout | undefined;
  #isTrusted = true;
  /** Counts news that is fresher than a listing that was under way. */
  #updates = 0;

  constructor(context: TerminalContext) {
    this.#context = context;
    this.#finder = new ClientFinder(context.owner, isClientSocket);
    this.#watch = new ClientWatch(context.owner, {
      // 0.9.0 sends no event when a client moves to another pane.
      keyTaken: () => context.readAfter(AFTER_KEY_MS),
      launched: () => context.readAfter(...AFTER_LAUNCH_MS),
      left: () => context.readAfter(...AFTER_LAUNCH_MS),
      moved: context.changed,
    });
  }

  async read(): Promise<void> {
    this.#socket ||= listenersOf(this.#context.owner.pid).find((path) => !isClientSocket(path)) ?? '';
    // A client, or a server that has yet to listen.
    if (!this.#socket) return;
    try {
      await this.#list();
      this.#subscribe();
    } catch (error) {
      if (!this.#stream) this.#lost();
      throw error;
    }
    this.#clients = await this.#finder.find();
    this.#followFront();
  }

  paneOf({ tty }: Seat): Pane | undefined {
    const pane = [...this.#panes.values()].find((candidate) => candidate.tty === tty);
    if (!pane) return undefined;
    const select = () => this.#select(pane);
    const outlets = this.#clients.map(
      (seat): Outlet => ({ to: { type: 'seat', seat }, showing: pane.focused, select }),
    );
    const status = this.#isTrusted && pane.agent ? pane.agent_status : undefined;
    return {
      outlets: orDetached(outlets, 'herdr', select),
      details: {
        wire: { herdr: { pane_id: pane.pane_id, socket: this.#socket, agent: pane.agent, status } },
        reading: this.#isTrusted ? pane.reading : undefined,
      },
    };
  }

  stop(): void {
    clearTimeout(this.#distrust);
    this.#stream?.stop();
    this.#watch.stop();
  }

  #followFront(): void {
    const fronts = [...this.#panes.values()].flatMap(({ focused, tty }) => (focused && tty) || []);
    this.#watch.follow(this.#clients, fronts);
  }

  async #list(): Promise<void> {
    const updates = this.#updates;
    const panes = await Promise.all((await listPanes(this.#socket)).map((pane) => this.#describe(pane)));
    if (updates !== this.#updates) return this.#context.readAfter(0);
    this.#panes = new Map(panes.map((pane) => [pane.terminal_id, pane]));
  }

  /** The listing has no tty and no pid. Processes are asked for only when a pane is new, or its agent is. */
  async #describe(pane: HerdrPane): Promise<KnownPane> {
    const known = this.#panes.get(pane.terminal_id);
    const reading = readingOf(pane, known?.reading);
    if (known?.tty && isStillRunning(known, pane.agent)) return { ...pane, tty: known.tty, pid: known.pid, reading };
    // The pane may have closed since it was listed.
    const processes = await processesIn(this.#socket, pane.pane_id).catch(() => undefined);
    const pid = pane.agent ? processes?.foreground_process_group_id : undefined;
    if (pane.agent && pid) this.#context.found({ pid, agent: pane.agent });
    return { ...pane, tty: readStat(processes?.shell_pid ?? 0)?.tty ?? '', pid, reading };
  }

  /** Only when the set of panes has changed: each subscription replays old events, which would ask for the next. */
  #subscribe(): void {
    const paneIds = [...this.#panes.values()].map((pane) => pane.pane_id).sort();
    if (this.#stream?.paneIds === paneIds.join()) return;
    this.#stream?.stop();
    this.#stream = undefined;
    const stop = subscribe(this.#socket, paneIds, {
      cue: () => this.#heard(),
      status: (event) => this.#takeStatus(event),
      lost: () => this.#lost(),
    });
    this.#stream = { paneIds: paneIds.join(), stop };
  }

  #heard(): void {
    clearTimeout(this.#distrust);
    this.#distrust = undefined;
    this.#isTrusted = true;
    this.#retryMs = FIRST_RETRY_MS;
    this.#context.readAfter(0);
  }

  #takeStatus({ pane_id, agent_status, agent }: StatusEvent): void {
    const pane = [...this.#panes.values()].find((candidate) => candidate.pane_id === pane_id);
    if (!pane || !isStillRunning(pane, agent)) {
      this.#context.readAfter(0);
      return;
    }
    this.#updates++;
    this.#panes.set(pane.terminal_id, {
      ...pane,
      agent_status,
      reading: readingOf({ agent, agent_status }, pane.reading),
    });
    this.#context.changed();
  }

  #lost(): void {
    this.#stream = undefined;
    this.#context.readAfter(this.#retryMs);
    this.#retryMs = Math.min(2 * this.#retryMs, LAST_RETRY_MS);
    this.#distrust ??= setTimeout(() => {
      this.#isTrusted = false;
      this.#context.changed();
    }, SCREEN_TRUST_MS);
  }

  /** herdr's own event comes up to 100 ms later, which is after the next key press. */
  async #select({ pane_id, terminal_id }: KnownPane): Promise<void> {
    await focusPane(this.#socket, pane_id);
    this.#updates++;
    for (const [id, pane] of this.#panes) this.#panes.set(id, { ...pane, focused: id === terminal_id });
    this.#followFront();
  }
}

export function open(context: TerminalContext): Terminal {
  return new Herdr(context);
}
