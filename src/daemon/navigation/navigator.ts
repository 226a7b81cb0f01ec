/** Takes the person to a session. */
import { attentionTarget, cycleTarget, type Direction } from '../../core/ring.ts';
import { type Identity, isSameInstant } from '../../core/selector.ts';
import { type WireSession, wireTime } from '../../protocol/snapshot.ts';
import { canSelect, type Route } from '../../seams/terminal/route.ts';
import type { WindowTracker } from '../../seams/wm/tracker.ts';
import { HOSTNAME, isElsewhere, type Publisher } from '../publisher.ts';
import type { Landing } from '../remotes.ts';
import type { Store } from '../store.ts';
import type { Placements } from './placements.ts';

/** The relay gives up after 5 s, and the cause should reach it first. */
const JUMP_DEADLINE_MS = 4500;

/** The newest jump. `cycle` and `attention` carry on from it for as long as the focus stays where it left it. */
interface Jump {
  readonly target: Identity;
  giveWay?(): void;
  outcome?: { readonly hasArrived: boolean; readonly focus: string };
}

export interface NavigatorOptions {
  readonly store: Store;
  readonly publisher: Publisher;
  readonly placements: Placements;
  readonly tracker: WindowTracker;
  /** Nothing if no other host is followed. */
  remoteLanding(target: Identity): Landing | undefined;
}

export class Navigator {
  readonly #options: NavigatorOptions;
  #newest: Jump | undefined;

  constructor(options: NavigatorOptions) {
    this.#options = options;
  }

  async cycle(direction: Direction): Promise<void> {
    const { rows, from } = this.#ring();
    const target = cycleTarget(rows, direction, from);
    if (target) await this.focus(target);
  }

  async attention(): Promise<void> {
    const { rows, from } = this.#ring();
    const target = attentionTarget(rows, from);
    if (target) await this.focus(target);
  }

  /** Resolves once the window manager and every terminal on the way have confirmed it, and the state says so. */
  async focus(target: Identity): Promise<void> {
    const landing = this.#landingOf(target);
    const jump: Jump = { target };
    this.#newest?.giveWay?.();
    this.#newest = jump;
    let hasArrived = false;
    let timer: NodeJS.Timeout | undefined;
    const deadline = new Promise<never>((_, reject) => {
      timer = setTimeout(() => reject(new Error(`the jump to session ${target.pid} timed out`)), JUMP_DEADLINE_MS);
    });
    try {
      hasArrived = await Promise.race([this.#travel(landing, jump), deadline]);
    } finally {
      clearTimeout(timer);
      if (hasArrived) landing.arrived();
      this.#options.placements.update();
      jump.outcome = { hasArrived, focus: this.#focusNow() };
    }
  }

  #landingOf(target: Identity): Landing {
    const { hostname, pid, started_at } = target;
    const { store, remoteLanding } = this.#options;
    if (isElsewhere(hostname)) {
      const landing = remoteLanding(target);
      if (!landing) throw new Error(`no host "${hostname}" is known`);
      return landing;
    }
    const session = store.get(pid);
    if (!session?.listed || !isSameInstant(wireTime(session.startedAt), started_at)) {
      throw new Error(`local session ${pid} is no longer live`);
    }
    if (session.headless) throw new Error('headless session (claude -p) has no window to focus');
    return { seat: session, arrived: () => store.apply(pid, [{ type: 'visited' }]) };
  }

  /** Panes first, so that the window never comes up on another session. Gives way to any newer jump. */
  async #travel({ seat }: Landing, jump: Jump): Promise<boolean> {
    const isWanted = () => this.#newest === jump && !jump.outcome;
    const route = await this.#options.placements.locator.routeForJump(seat);
    this.#checkReachable(jump.target, route);
    if (!isWanted()) return false;
    this.#landingOf(jump.target);
    await Promise.all(route.steps.map(({ outlet }) => outlet.select?.()));
    if (route.end.type !== 'window') return route.end.type === 'elsewhere';
    if (!isWanted()) return false;
    const raised = this.#options.tracker.focus(route.end.window.address).then(() => true);
    // The word that this window has the focus may never come, once a newer jump has asked for another.
    const overtaken = new Promise<boolean>((resolve) => {
      jump.giveWay = () => resolve(false);
    });
    return Promise.race([raised, overtaken]);
  }

  #checkReachable({ pid }: Identity, route: Route): void {
    const { end } = route;
    if (end.type === 'window' || ((end.type === 'elsewhere' || end.type === 'detached') && canSelect(route))) return;
    if (end.type === 'elsewhere' && this.#options.tracker.name() === 'none') {
      throw new Error('navigate unsupported on this stack (Observe-only)');
    }
    throw new Error(`session ${pid} has no window or pane to focus yet${'reason' in end ? `: ${end.reason}` : ''}`);
  }

  #focusNow(): string {
    const { store, publisher, tracker } = this.#options;
    const sessions = [...store.rows(), ...publisher.remoteRows.map((row) => row.session)];
    const focused = sessions.filter(({ placement }) => placement.focused);
    return [tracker.focused(), ...focused.map(({ pid, birth }) => `${pid} ${birth}`)].join();
  }

  /** A jump that is still under way counts as made, so that two quick presses are two steps. */
  #ring(): { rows: readonly WireSession[]; from?: WireSession } {
    this.#options.placements.flush();
    const { sessions } = this.#options.publisher.current().snapshot('aggregate');
    const { target, outcome } = this.#newest ?? {};
    const isTarget = (row: WireSession) =>
      row.pid === target?.pid &&
      row.hostname === (target.hostname?.toLowerCase() || HOSTNAME) &&
      isSameInstant(row.started_at, target.started_at);
    if (!sessions.some(isTarget) || (outcome && outcome.focus !== this.#focusNow())) return { rows: sessions };
    const rows = outcome?.hasArrived === false ? sessions : sessions.map((row) => ({ ...row, focused: isTarget(row) }));
    return { rows, from: rows.find(isTarget) };
  }
}
