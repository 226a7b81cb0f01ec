/** Which window of this machine shows a remote session. */
import { NOWHERE } from '../../core/placement.ts';
import { type Focus, type Route, usualRoute } from '../../seams/terminal/route.ts';
import type { Seat } from '../../seams/terminal/terminal.ts';
import { type Placements, placementAfter } from '../navigation/placements.ts';
import { PaneBindings } from './pane-bindings.ts';
import { type RemoteRow, type Sighting, UNSIGHTED } from './remote-row.ts';
import type { Report } from './report.ts';
import { SshClients } from './ssh-clients.ts';

const NO_LOGIN = 'no SSH login shows it';
const NO_WORD = 'its host does not say which SSH login shows it, and no wezterm pane is bound to it';
const SEVERAL_PANES = 'several wezterm panes are bound to it';

function obstacleOf(routes: readonly Route[]): string | undefined {
  const end = usualRoute(routes)?.end;
  return end && 'reason' in end ? end.reason : undefined;
}

/** Lower is better. */
function rankOf({ placement, showing, seat }: Sighting): number {
  return [placement.focused, placement.navigable && showing, placement.navigable, seat, true].findIndex(Boolean);
}

function isSame(one: Sighting, other: Sighting): boolean {
  const isPlain = one.placement === NOWHERE && other.placement === NOWHERE && !one.seat && !other.seat;
  return isPlain ? one.obstacle === other.obstacle : JSON.stringify(one) === JSON.stringify(other);
}

export class Sightings {
  focus: Focus = { hasWindowManager: false, address: undefined, typedAt: 0 };
  readonly panes: PaneBindings;
  readonly #placements: Placements;
  readonly #clients: SshClients;

  constructor(placements: Placements) {
    const changed = () => placements.updateSoon();
    this.#placements = placements;
    this.panes = new PaneBindings(changed);
    this.#clients = new SshClients(changed);
  }

  /** The seats that these rows show on. What is known of any other login is forgotten. */
  seatsFor(rows: Iterable<RemoteRow>): Seat[] {
    const all = [...rows];
    const logins = all.flatMap(({ report }) => report.logins ?? []);
    this.#clients.keep(logins);
    const ofPanes = all.flatMap(({ host, report }) => this.panes.seatsOf(host, report.row));
    return [...logins.flatMap((login) => this.#clients.find(login).seat ?? []), ...ofPanes];
  }

  /** Returns that of the session's earlier row itself, if it still holds. */
  of(host: string, report: Report, before: RemoteRow | undefined): Sighting {
    const known = before?.sighting ?? UNSIGHTED;
    // The pane of a login that has ended stays bound, and shows something else.
    const isLeftBehind = before?.hasHadLogin && report.logins?.length === 0;
    const found = isLeftBehind ? { placement: NOWHERE, obstacle: NO_LOGIN } : this.#find(host, report, known);
    return isSame(found, known) ? known : found;
  }

  #find(host: string, { row, logins }: Report, known: Sighting): Sighting {
    if (row.headless) return { placement: NOWHERE };
    const ofLogins = (logins ?? []).map((login): Sighting => {
      const { seat, obstacle } = this.#clients.find(login);
      return seat ? this.#at(seat, login.showing, known) : { placement: NOWHERE, obstacle };
    });
    const [best] = ofLogins.sort((a, b) => rankOf(a) - rankOf(b));
    // The kernel's word on a socket outranks a variable that any program can set.
    if (best?.seat) return best;
    return this.#inPane(host, row, known) ?? best ?? { placement: NOWHERE, obstacle: logins ? NO_LOGIN : NO_WORD };
  }

  #inPane(host: string, row: Report['row'], known: Sighting): Sighting | undefined {
    const isListed = (seat: Seat) => this.#placements.locator.routesOf(seat)[0]?.steps[0]?.details?.wire?.wezterm;
    const [seat, another] = this.panes.seatsOf(host, row).filter(isListed);
    if (!seat) return undefined;
    if (another) return { placement: NOWHERE, obstacle: SEVERAL_PANES };
    const sighting = this.#at(seat, true, known);
    const { window } = sighting.placement;
    const isWindowAway = window !== undefined && window.address !== this.focus.address;
    const focused = !isWindowAway && (this.panes.isFocused(seat) ?? sighting.placement.focused);
    return { ...sighting, placement: { ...sighting.placement, focused } };
  }

  #at(seat: Seat, showing: boolean, known: Sighting): Sighting {
    const routes = this.#placements.locator.routesOf(seat);
    const { window, focused, navigable } = placementAfter(known.placement, routes, this.focus);
    const placement = { window, focused: focused && showing, navigable };
    return { placement, seat, showing, obstacle: navigable ? undefined : obstacleOf(routes) };
  }
}
