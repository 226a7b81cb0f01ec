/** Keeps every session's placement, and the capabilities, true to the present. */
import { NOWHERE, type Placement } from '../../core/placement.ts';
import type { Session } from '../../core/session.ts';
import type { Capabilities } from '../../protocol/snapshot.ts';
import { Locator } from '../../seams/terminal/locator.ts';
import { GENERIC } from '../../seams/terminal/registry.ts';
import {
  type Focus,
  focusedRoute,
  isNavigable,
  lastTypedAt,
  type Route,
  usualRoute,
} from '../../seams/terminal/route.ts';
import type { Occupant, Seat, TerminalBackend } from '../../seams/terminal/terminal.ts';
import type { WindowTracker } from '../../seams/wm/tracker.ts';
import type { Store } from '../store.ts';

/** A new session is published first, and located afterwards. */
const NEW_SESSION_DELAY_MS = 10;

export interface PlacementOptions {
  readonly store: Store;
  readonly tracker: WindowTracker;
  readonly terminals: readonly TerminalBackend[];
  found(occupant: Occupant): void;
  publish(capabilities: Capabilities): void;
}

/** Something else that depends on where things are on the screen. */
export interface Onlooker {
  /** Those that it wants followed, besides the sessions'. */
  seats?(): readonly Seat[];
  look(focus: Focus): void;
}

export function hasSeat(session: Session | undefined): boolean {
  return session !== undefined && session.tty !== '' && !session.headless;
}

function placementFrom(route: Route, focused: boolean): Placement {
  const window = route.end.type === 'window' ? route.end.window : undefined;
  const blocks = route.steps.flatMap(({ details }) => Object.entries(details?.wire ?? {}));
  return {
    window: window && { address: window.address, workspace: window.workspace, workspaceId: window.workspaceId },
    focused,
    navigable: isNavigable(route),
    // The innermost terminal of a kind has the last word.
    wire: blocks.length > 0 ? Object.fromEntries(blocks.toReversed()) : undefined,
    // A terminal further out reads the screen of whatever is in between.
    reading: route.steps.find(({ terminal }) => terminal)?.details?.reading,
  };
}

export function placementAfter(known: Placement, routes: readonly Route[], focus: Focus): Placement {
  const route = usualRoute(routes);
  const found = route ? placementFrom(route, focusedRoute(routes, focus) !== undefined) : NOWHERE;
  if (route?.end.type !== 'pending') return found;
  // What is known stands until the answer is in, unless the focus has plainly gone elsewhere.
  return { ...known, focused: found.focused || (known.focused && known.window?.address === focus.address) };
}

export class Placements {
  readonly locator: Locator;
  readonly #options: PlacementOptions;
  readonly #onlookers: Onlooker[] = [];
  #soon: NodeJS.Immediate | undefined;
  #later: NodeJS.Timeout | undefined;

  constructor(options: PlacementOptions) {
    this.#options = options;
    const changed = () => this.updateSoon();
    this.locator = new Locator(options.terminals, options.tracker, { changed, found: options.found });
    options.store.onChange((before, after) => {
      if (hasSeat(before) !== hasSeat(after)) this.#later ??= setTimeout(() => this.update(), NEW_SESSION_DELAY_MS);
    });
    changed();
  }

  add(onlooker: Onlooker): void {
    this.#onlookers.push(onlooker);
  }

  updateSoon(): void {
    this.#soon ??= setImmediate(() => this.update());
  }

  /** Applies a change that is waiting for its turn. */
  flush(): void {
    if (this.#soon || this.#later) this.update();
  }

  update(): void {
    clearImmediate(this.#soon);
    clearTimeout(this.#later);
    this.#soon = this.#later = undefined;
    const { store, tracker } = this.#options;
    const all = store
      .rows()
      .map((session) => ({ session, routes: hasSeat(session) ? this.locator.routesOf(session) : [] }));
    const otherSeats = this.#onlookers.flatMap((onlooker) => onlooker.seats?.() ?? []);
    const otherRoutes = otherSeats.map((seat) => this.locator.routesOf(seat));
    const typedAt = lastTypedAt([...all.map(({ routes }) => routes), ...otherRoutes].flat());
    const focus = { hasWindowManager: tracker.name() !== 'none', address: tracker.focused(), typedAt };
    const usual = all.flatMap(({ session, routes }) => this.#place(session, routes, focus) ?? []);
    usual.push(...otherRoutes.flatMap((routes) => usualRoute(routes) ?? []));
    for (const onlooker of this.#onlookers) onlooker.look(focus);
    this.locator.sweep();
    this.#options.publish(this.#capabilities(usual.filter(isNavigable)));
  }

  #place(session: Session, routes: readonly Route[], focus: Focus): Route | undefined {
    const known = session.placement;
    const placement = placementAfter(known, routes, focus);
    if (JSON.stringify(placement) !== JSON.stringify(known)) {
      this.#options.store.apply(session.pid, [{ type: 'placed', placement }]);
    }
    return usualRoute(routes);
  }

  #capabilities(routes: readonly Route[]): Capabilities {
    const { tracker, terminals } = this.#options;
    const wm = tracker.name();
    const heights = new Map<string, number>();
    for (const { steps } of routes) {
      steps.forEach(({ terminal }, index) => {
        if (terminal) heights.set(terminal, Math.max(heights.get(terminal) ?? 0, steps.length - index));
      });
    }
    const inUse = [...heights].sort(([a, aHeight], [b, bHeight]) => bHeight - aHeight || (a < b ? -1 : 1));
    const ready = wm === 'none' ? undefined : (terminals.find((backend) => backend === GENERIC) ?? terminals[0]);
    const terminal = inUse.map(([name]) => name).join('+') || (ready?.name ?? 'none');
    return { observe: true, navigate: terminal !== 'none', wm, terminal };
  }
}
