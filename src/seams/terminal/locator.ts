/** Follows a tty outwards, terminal by terminal, to a window. It answers from memory, and says when to ask again. */
import { readEnvironment } from '../process/proc.ts';
import type { ProcessStat } from '../process/stat.ts';
import type { WindowTracker } from '../wm/tracker.ts';
import { DesktopView } from './desktop-view.ts';
import { findOwner, ownerFrom } from './owner.ts';
import { PtyWatch } from './pty-watch.ts';
import { GENERIC } from './registry.ts';
import { type Route, routeForJump, type Step } from './route.ts';
import { nowhere, Station } from './station.ts';
import type { Occupant, Owner, Pane, Seat, TerminalBackend } from './terminal.ts';

const MAX_DEPTH = 8;
/** A server needs a moment after its exec before it listens. */
const NEW_SERVER_READS_MS = [0, 300, 2000];

/** A seat, and the terminal that draws it once that is known. */
interface Link {
  readonly seat: Seat;
  station?: Station;
  obstacle?: string;
  resolving?: Promise<void>;
  isUsed: boolean;
}

export interface LocatorEvents {
  /** Some route may be different now. */
  changed(): void;
  found(occupant: Occupant): void;
}

export class Locator {
  readonly #backends: readonly TerminalBackend[];
  readonly #tracker: WindowTracker;
  readonly #events: LocatorEvents;
  readonly #desktop: DesktopView;
  readonly #links = new Map<string, Link>();
  readonly #stations = new Map<string, Station>();
  readonly #ptys = new PtyWatch(() => {
    for (const station of this.#ptyFollowers()) station.readIfPtysChanged();
  });
  /** Owners are looked up one to a turn of the event loop, so that two hundred at once hold up no hook. */
  #lookups: Promise<void> = Promise.resolve();

  constructor(backends: readonly TerminalBackend[], tracker: WindowTracker, events: LocatorEvents) {
    this.#backends = backends;
    this.#tracker = tracker;
    this.#events = events;
    this.#desktop = new DesktopView(tracker, () => this.#stations.values(), events.changed);
  }

  /** Never empty. */
  routesOf(seat: Seat, inner: readonly Step[] = []): Route[] {
    const link = this.#linkOf(seat);
    const { outlets, details } = this.#paneOf(link);
    return outlets.flatMap((plain) => {
      const { station } = link;
      const { to, select } = plain;
      const outlet = select && station ? { ...plain, select: () => station.select(select) } : plain;
      const program = to.type === 'window' ? station?.owner.program : undefined;
      const terminal = station?.backend === GENERIC ? program : station?.backend.name;
      const steps = [...inner, { terminal, seat: link.seat, outlet, details }];
      if (to.type !== 'seat') return [{ steps, end: to }];
      const isLoop = steps.length >= MAX_DEPTH || steps.some((step) => step.seat.tty === to.seat.tty);
      if (isLoop) return [{ steps, end: { type: 'detached', reason: 'its terminals are nested in a loop' } }];
      return this.routesOf(to.seat, steps);
    });
  }

  /** The route to jump along, as current as it can be made. Only the terminals on it are waited for. */
  async routeForJump(seat: Seat): Promise<Route> {
    // A search for the desktop may be about to end.
    if (this.#tracker.name() === 'none') await this.#tracker.refresh().catch(() => {});
    const visited = new Set<Link>();
    for (;;) {
      const route = routeForJump(this.routesOf(seat), Date.now()) as Route;
      const step = route.steps.find((candidate) => !visited.has(this.#linkOf(candidate.seat)));
      if (!step) return route;
      const link = this.#linkOf(step.seat);
      visited.add(link);
      await link.resolving;
      const { station } = link;
      if (!station || station.hasEnded) continue;
      const isSettled = step.outlet.to.type === 'seat' || step.outlet.to.type === 'window';
      if (isSettled && (station.isReading || !station.terminal?.readsCheaply)) continue;
      await station.readForJump(link.seat);
      if (station.failure) throw new Error(station.failure);
    }
  }

  /** Starts to follow the process if it is a terminal that finds agents by itself. */
  consider(stat: ProcessStat): void {
    const owner = ownerFrom(stat);
    const backend = this.#backendFor(owner);
    if (!backend?.findsAgents || this.#stations.has(`${owner.pid}:${owner.startTicks}`)) return;
    this.#stationFor(owner, backend).readAfter(...NEW_SERVER_READS_MS);
  }

  /** Lets go of every seat that no route has passed through since the last call. */
  sweep(): void {
    for (const [key, link] of this.#links) {
      if (!link.isUsed && !link.resolving) {
        this.#links.delete(key);
        link.station?.seats.delete(link.seat);
      }
      link.isUsed = false;
    }
    for (const [key, station] of this.#stations) {
      if (station.seats.size > 0 || (station.backend.findsAgents && !station.hasEnded)) continue;
      this.#stations.delete(key);
      station.stop();
    }
    this.#desktop.reviewTitles();
    if (this.#ptyFollowers().length > 0) this.#ptys.start();
    else this.#ptys.stop();
  }

  #paneOf({ seat, station, obstacle }: Link): Pane {
    return station?.paneOf(seat) ?? nowhere(obstacle ? { type: 'elsewhere', reason: obstacle } : { type: 'pending' });
  }

  #linkOf({ pid, tty, namedPane }: Seat): Link {
    const key = `${pid}:${tty}`;
    const known = this.#links.get(key);
    const link = known ?? { seat: { pid, tty, namedPane }, isUsed: true };
    link.isUsed = true;
    if (known) return link;
    this.#links.set(key, link);
    this.#lookups = this.#lookups.then(() => new Promise<void>((resolve) => setImmediate(resolve)));
    link.resolving = this.#lookups.then(() => this.#resolve(link));
    return link;
  }

  async #resolve(link: Link): Promise<void> {
    const { seat } = link;
    this.#tracker.hint(readEnvironment(seat.pid) ?? {});
    const owner = this.#backends.length > 0 ? await findOwner(seat) : undefined;
    const backend = owner && this.#backendFor(owner);
    if (backend) {
      link.station = this.#stationFor(owner, backend);
      link.station.seats.add(seat);
      link.station.readAfter(0);
    } else {
      link.obstacle = owner ? `-terminal rules out ${owner.program}` : `no terminal of this user draws ${seat.tty}`;
    }
    link.resolving = undefined;
    this.#events.changed();
  }

  #backendFor({ program }: Owner): TerminalBackend | undefined {
    const own = this.#backends.find(({ programs }) => programs.includes(program));
    return own ?? this.#backends.find((backend) => backend === GENERIC);
  }

  #stationFor(owner: Owner, backend: TerminalBackend): Station {
    const key = `${owner.pid}:${owner.startTicks}`;
    const station =
      this.#stations.get(key) ??
      new Station(owner, backend, {
        ...this.#events,
        windowsOf: (pid) => this.#desktop.windowsOf(pid),
        refreshWindows: () => this.#tracker.refresh(),
      });
    this.#stations.set(key, station);
    return station;
  }

  /** A tab that opens out of sight is noticed when its window gains the focus. */
  #ptyFollowers(): Station[] {
    return [...this.#stations.values()].filter(
      (station) =>
        station.terminal?.followsPtys?.() && (station.windows().length === 0 || this.#desktop.hasFocus(station)),
    );
  }
}
