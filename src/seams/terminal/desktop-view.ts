/** The window manager as terminals see it: windows by process, and news only for the terminal that it concerns. */
import type { Window, WindowTracker } from '../wm/tracker.ts';
import type { Station } from './station.ts';
import { addressesOf, differsBeyondSpinner } from './windows.ts';

const NO_WINDOWS: readonly Window[] = [];

export class DesktopView {
  readonly #tracker: WindowTracker;
  readonly #stations: () => Iterable<Station>;
  readonly #told = new WeakMap<Station, string>();
  #indexed: readonly Window[] | undefined;
  #byPid = new Map<number | undefined, Window[]>();

  constructor(tracker: WindowTracker, stations: () => Iterable<Station>, changed: () => void) {
    this.#tracker = tracker;
    this.#stations = stations;
    tracker.onChange(() => {
      this.#tellOfWindows();
      changed();
    });
  }

  windowsOf(pid: number): readonly Window[] {
    const windows = this.#tracker.windows();
    if (windows !== this.#indexed) {
      this.#indexed = windows;
      this.#byPid = new Map();
      for (const window of windows) this.#byPid.set(window.pid, [...(this.#byPid.get(window.pid) ?? []), window]);
    }
    return this.#byPid.get(pid) ?? NO_WINDOWS;
  }

  hasFocus(station: Station): boolean {
    return station.windows().some(({ address }) => address === this.#tracker.focused());
  }

  #tellOfWindows(): void {
    for (const station of this.#stations()) {
      const view = addressesOf(station.windows());
      const focus = this.hasFocus(station) ? ` *${this.#tracker.focused()}` : '';
      const told = this.#told.get(station);
      this.#told.set(station, view + focus);
      const hasOnlyLostFocus = !focus && told?.split(' *')[0] === view;
      if (told !== view + focus && !hasOnlyLostFocus) station.terminal?.windowsChanged?.();
    }
  }

  tellOfTitle(window: Window, before: string): void {
    if (!differsBeyondSpinner(window.title, before)) return;
    for (const station of this.#stations()) {
      if (station.windows().some(({ address }) => address === window.address)) station.terminal?.retitled?.(window);
    }
  }
}
