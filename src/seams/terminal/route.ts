/** The ways from a session out to a screen, and the choice among them. */
import type { PaneDetails } from '../../core/placement.ts';
import type { End, Outlet, Seat } from './terminal.ts';

export interface Step {
  /** For `capabilities`. Nothing for a mere wrapper. */
  readonly terminal?: string;
  readonly seat: Seat;
  readonly outlet: Outlet;
  readonly details?: PaneDetails;
}

export interface Route {
  /** Innermost first. */
  readonly steps: readonly Step[];
  readonly end: End;
}

/** A key binding runs its command within this time of the key. */
const JUST_USED_MS = 3000;
const END_RANKS: Record<End['type'], number> = { window: 0, pending: 1, unknown: 2, elsewhere: 3, detached: 4 };

const isShowing = ({ steps }: Route) => steps.every(({ outlet }) => outlet.showing);
const isBorrowed = ({ steps }: Route) => steps.some(({ outlet }) => outlet.isBorrowed);
const usedAt = ({ steps }: Route) => steps.findLast(({ outlet }) => outlet.usedAt !== undefined)?.outlet.usedAt ?? 0;

export function canSelect({ steps }: Route): boolean {
  return steps.some(({ outlet }) => outlet.select);
}

function lastUsed(routes: readonly Route[]): Route | undefined {
  return routes.toSorted((a, b) => usedAt(b) - usedAt(a))[0];
}

function byStandingMerit(a: Route, b: Route): number {
  return END_RANKS[a.end.type] - END_RANKS[b.end.type] || Number(isBorrowed(a)) - Number(isBorrowed(b));
}

/** The route to publish. It ignores who typed last, so that the list's order holds still. */
export function usualRoute(routes: readonly Route[]): Route | undefined {
  return routes.toSorted(byStandingMerit)[0];
}

/** Someone who has no window to be taken to, as over SSH, wants the client that they are typing in to move. */
export function routeForJump(routes: readonly Route[], now: number): Route | undefined {
  const latest = lastUsed(routes);
  const isOnlyWay = routes.every(({ end }) => end.type === 'elsewhere');
  if (latest?.end.type === 'elsewhere' && (isOnlyWay || now - usedAt(latest) < JUST_USED_MS)) return latest;
  return routes.toSorted(
    (a, b) => byStandingMerit(a, b) || Number(isShowing(b)) - Number(isShowing(a)) || usedAt(b) - usedAt(a),
  )[0];
}

export interface Focus {
  readonly hasWindowManager: boolean;
  readonly address: string | undefined;
  /** When someone last typed in a client of any multiplexer. */
  readonly typedAt: number;
}

export function lastTypedAt(routes: readonly Route[]): number {
  return routes.reduce((latest, route) => Math.max(latest, usedAt(route)), 0);
}

/** With no window manager, the multiplexer's client that was last typed in stands for the focused window. */
export function focusedRoute(
  routes: readonly Route[],
  { hasWindowManager, address, typedAt }: Focus,
): Route | undefined {
  if (hasWindowManager) {
    return routes.find(
      (route) => route.end.type === 'window' && route.end.window.address === address && isShowing(route),
    );
  }
  const latest = lastUsed(routes);
  if (latest?.end.type !== 'elsewhere' || !canSelect(latest) || !isShowing(latest)) return undefined;
  // Not every multiplexer can say when it was used.
  return usedAt(latest) === 0 || usedAt(latest) === typedAt ? latest : undefined;
}

/** An unknown window counts, since a jump tries again and can say what is wrong. */
export function isNavigable(route: Route): boolean {
  const { type } = route.end;
  return type === 'window' || type === 'unknown' || (type === 'elsewhere' && canSelect(route));
}
