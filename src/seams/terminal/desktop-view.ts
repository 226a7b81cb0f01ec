/** The window manager as terminals see it: windows by process, and news only for the terminal that it concerns. */
import type { Stop } from '../process/native.ts';
import type { Window, WindowTracker } from '../wm/tracker.ts';
import type { Station } from './station.ts';
import { addressesOf, differsBeyondSpinner } from './windows.ts';

const NO_WINDOWS: readonly Window[] = [];

export class DesktopView {
  readonly #tracker: WindowTracker;
  readonly #stations: () => Iterable<Station>;
  readonly #told = new WeakMap<Station, string>();
  #titles = new Map<string, string>();
  #stopTitles: Stop | undefined;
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

  /** Follows titles only while some terminal has a use for them. */
  reviewTitles(): void {
    const windows = [...this.#stations()].flatMap((station) =>
      station.terminal?.followsTitles?.() ? station.windows() : [],
    );
    this.#titles = new Map(windows.map(({ address, title }) => [address, this.#titles.get(address) ?? title]));
    if (windows.length > 0) {
      this.#stopTitles ??= this.#tracker.onRetitle((address, title) => this.#tellOfTitle(address, title));
    } else {
      this.#stopTitles?.();
      this.#stopTitles = undefined;
    }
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

  #tellOfTitle(address: string, title: string): void {
    // Not the listed title, which may be newer than what the terminal has been told.
    const before = this.#titles.get(address);
    if (before === undefined) return;
    this.#titles.set(address, title);
    if (!differsBeyondSpinner(title, before)) return;
    for (const station of this.#stations()) {
      const window = station.windows().find((candidate) => candidate.address === address);
      if (window) station.terminal?.retitled?.({ ...window, title });
    }
  }
}
