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
import type { Occupant, TerminalBackend } from '../../seams/terminal/terminal.ts';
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

function hasSeat(session: Session | undefined): boolean {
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

export class Placements {
  readonly locator: Locator;
  readonly #options: PlacementOptions;
  #soon: NodeJS.Immediate | undefined;
  #later: NodeJS.Timeout | undefined;

  constructor(options: PlacementOptions) {
    this.#options = options;
    const changed = () => {
      this.#soon ??= setImmediate(() => this.update());
    };
    this.locator = new Locator(options.terminals, options.tracker, { changed, found: options.found });
    options.store.onChange((before, after) => {
      if (hasSeat(before) !== hasSeat(after)) this.#later ??= setTimeout(() => this.update(), NEW_SESSION_DELAY_MS);
    });
    changed();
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
    const typedAt = lastTypedAt(all.flatMap(({ routes }) => routes));
    const focus = { hasWindowManager: tracker.name() !== 'none', address: tracker.focused(), typedAt };
    const usual = all.flatMap(({ session, routes }) => this.#place(session, routes, focus) ?? []);
    this.locator.sweep();
    this.#options.publish(this.#capabilities(usual.filter(isNavigable)));
  }

  #place(session: Session, routes: readonly Route[], focus: Focus): Route | undefined {
    const focused = focusedRoute(routes, focus);
    const route = usualRoute(routes);
    const known = session.placement;
    const found = route ? placementFrom(route, focused !== undefined) : NOWHERE;
    // What is known stands until the answer is in, unless the focus has plainly gone elsewhere.
    const placement =
      route?.end.type === 'pending'
        ? { ...known, focused: found.focused || (known.focused && known.window?.address === focus.address) }
        : found;
    if (JSON.stringify(placement) !== JSON.stringify(known)) {
      this.#options.store.apply(session.pid, [{ type: 'placed', placement }]);
    }
    return route;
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
