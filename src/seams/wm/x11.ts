/** Any X11 window manager that follows EWMH. */
import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import type { Environment } from '../process/proc.ts';
import { findPath } from './places.ts';
import type { Backend, Connection, Events, Listing, Window } from './window-manager.ts';
import { type AtomName, Display, displaySocket, X11_VARIABLES, type X11Event } from './x11-display.ts';

const STRUCTURE_EVENTS = 0x2_0000;
const PROPERTY_EVENTS = 0x40_0000;
const ALL_DESKTOPS = 0xffff_ffff;
/** Requests from a pager stand for the person's own wish, so focus-stealing prevention lets them through. */
const FROM_PAGER = 2;
const CURRENT_TIME = 0;
const LAYOUT_PROPERTIES: readonly AtomName[] = [
  '_NET_CLIENT_LIST',
  '_NET_DESKTOP_NAMES',
  '_NET_SUPPORTING_WM_CHECK',
  '_NET_WM_DESKTOP',
  '_NET_WM_PID',
];
const TITLE_PROPERTIES: readonly AtomName[] = ['_NET_WM_NAME', 'WM_NAME'];

function addressOf(window: number): string {
  return String(window);
}

class EwmhConnection implements Connection {
  readonly #display: Display;
  readonly #events: Events;
  readonly #layoutAtoms: ReadonlySet<number | undefined>;

  constructor(display: Display, events: Events) {
    this.#display = display;
    this.#events = events;
    this.#layoutAtoms = new Set(LAYOUT_PROPERTIES.map((name) => display.atom(name)));
    display.onEvent((event) => this.#hear(event));
    display.subscribe(display.root, PROPERTY_EVENTS);
  }

  async list(): Promise<Listing | undefined> {
    const display = this.#display;
    const [isManaged, ids, names = '', focused] = await Promise.all([
      this.#isManaged(),
      display.numbers(display.root, '_NET_CLIENT_LIST'),
      display.text(display.root, '_NET_DESKTOP_NAMES'),
      this.askFocused(),
    ]);
    if (!isManaged) return undefined;
    const desktopNames = names.split('\0');
    return { windows: await Promise.all(ids.map((id) => this.#describe(id, desktopNames))), focused };
  }

  async requestFocus(address: string): Promise<void> {
    const display = this.#display;
    const window = Number(address);
    const [[desktop = ALL_DESKTOPS], [shown]] = await Promise.all([
      display.numbers(window, '_NET_WM_DESKTOP'),
      display.numbers(display.root, '_NET_CURRENT_DESKTOP'),
    ]);
    // Left to themselves, some window managers bring the window to the current desktop instead.
    if (desktop !== ALL_DESKTOPS && desktop !== shown) {
      display.sendMessage(display.root, '_NET_CURRENT_DESKTOP', [desktop, CURRENT_TIME]);
    }
    display.sendMessage(window, '_NET_ACTIVE_WINDOW', [FROM_PAGER, CURRENT_TIME]);
  }

  async askFocused(): Promise<string | undefined> {
    const [window] = await this.#display.numbers(this.#display.root, '_NET_ACTIVE_WINDOW');
    return window ? addressOf(window) : undefined;
  }

  #hear({ name, atom, wid }: X11Event): void {
    if (name === 'DestroyNotify' || this.#layoutAtoms.has(atom)) this.#events.stale();
    else if (atom === this.#display.atom('_NET_ACTIVE_WINDOW')) void this.askFocused().then(this.#events.focused);
    else if (
      wid &&
      this.#events.wantsTitles() &&
      TITLE_PROPERTIES.some((title) => atom === this.#display.atom(title))
    ) {
      void this.#titleOf(wid).then((title) => this.#events.retitled(addressOf(wid), title));
    }
  }

  async #titleOf(id: number): Promise<string> {
    return (await this.#display.text(id, '_NET_WM_NAME')) ?? (await this.#display.text(id, 'WM_NAME')) ?? '';
  }

  /** A window manager that crashed leaves its properties on the root, but its check window dies with it. */
  async #isManaged(): Promise<boolean> {
    const [check] = await this.#display.numbers(this.#display.root, '_NET_SUPPORTING_WM_CHECK');
    if (!check) return false;
    this.#display.subscribe(check, STRUCTURE_EVENTS | PROPERTY_EVENTS);
    return (await this.#display.numbers(check, '_NET_SUPPORTING_WM_CHECK'))[0] === check;
  }

  async #describe(id: number, desktopNames: readonly string[]): Promise<Window> {
    const display = this.#display;
    display.subscribe(id, PROPERTY_EVENTS);
    const [pid, title, [desktop = ALL_DESKTOPS]] = await Promise.all([
      display.pidOf(id),
      this.#titleOf(id),
      display.numbers(id, '_NET_WM_DESKTOP'),
    ]);
    // EWMH counts desktops from 0, which here means unknown.
    const workspaceId = desktop === ALL_DESKTOPS ? 0 : desktop + 1;
    const workspace = workspaceId ? desktopNames[desktop] || String(workspaceId) : '';
    return { address: addressOf(id), pid, title, workspace, workspaceId, x11Id: id };
  }
}

/** Xwayland knows only some of the windows, and merely connecting to it can make the compositor start it. */
function isUnderWayland({ XDG_RUNTIME_DIR = '/', WAYLAND_DISPLAY }: Environment): boolean {
  return !!WAYLAND_DISPLAY && existsSync(resolve(XDG_RUNTIME_DIR, WAYLAND_DISPLAY));
}

export const x11: Backend = {
  name: 'x11',
  variables: [...X11_VARIABLES, 'WAYLAND_DISPLAY'],
  locate(environment, lookout) {
    if (!lookout.isForced && isUnderWayland(environment)) return [];
    return findPath(lookout, displaySocket(environment)).map((socket) => ({ socket, rank: 'fallback' }));
  },
  connect: async (link) => new EwmhConnection(await Display.open(link), link.events),
};
