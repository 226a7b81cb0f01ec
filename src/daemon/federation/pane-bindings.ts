/** What integrations/wezterm/switchboard.lua reports. */
import { type Identity, isSameInstant } from '../../core/selector.ts';
import { parseJsonOrNothing, parseOrNothing } from '../../protocol/json.ts';
import type { Question } from '../../protocol/requests.ts';
import { watchDeath } from '../../seams/process/death.ts';
import { attempt } from '../../seams/process/files.ts';
import type { Seat } from '../../seams/terminal/terminal.ts';
import { type Binding, bindingSchema } from './wire.ts';

/** Panes close without a word, so the oldest are forgotten. */
const MAX_PANES = 256;

/** One wezterm process. */
interface Gui {
  /** By pane, oldest first. */
  readonly bindings: Map<number, Binding>;
  /** By window: its active pane, if it has the focus. */
  readonly focused: Map<number, number | undefined>;
}

export class PaneBindings {
  readonly #changed: () => void;
  readonly #guis = new Map<number, Gui>();

  constructor(changed: () => void) {
    this.#changed = changed;
  }

  /** A binding may come before the frame that lists its session, and outlasts a lost link. */
  hear(news: Question<'pane-bind' | 'pane-state'>): void {
    const { gui_pid, window_id = 0, pane_id = 0 } = news;
    if (news.cmd === 'pane-state') {
      this.#guiAt(gui_pid).focused.set(window_id, news.window_focused ? pane_id : undefined);
    } else {
      const json = typeof news.binding === 'string' ? parseJsonOrNothing(news.binding) : news.binding;
      const binding = parseOrNothing(bindingSchema, json);
      if (!binding) throw new Error('a binding has exactly the keys v (1), host, pid and started_at (in UTC)');
      const { bindings } = this.#guiAt(gui_pid);
      bindings.delete(pane_id);
      bindings.set(pane_id, binding);
      for (const oldest of [...bindings.keys()].slice(0, -MAX_PANES)) bindings.delete(oldest);
    }
    this.#changed();
  }

  seatsOf(host: string, { pid, started_at }: Identity): Seat[] {
    const seats: Seat[] = [];
    for (const [guiPid, { bindings }] of this.#guis) {
      for (const [namedPane, bound] of bindings) {
        const isMeant = bound.pid === pid && bound.host === host && isSameInstant(bound.started_at, started_at);
        if (isMeant) seats.push({ pid: guiPid, tty: `pane ${namedPane}`, namedPane });
      }
    }
    return seats;
  }

  /** Nothing if wezterm has not said. */
  isFocused({ pid, namedPane }: Seat): boolean | undefined {
    const reports = [...(this.#guis.get(pid)?.focused.values() ?? [])];
    return reports.length > 0 ? reports.includes(namedPane) : undefined;
  }

  /** What wezterm said before a jump is out of date, and its next word comes only after the jump has returned. */
  jumpedTo({ pid }: Seat): void {
    this.#guis.get(pid)?.focused.clear();
  }

  #guiAt(pid: number): Gui {
    const known = this.#guis.get(pid);
    if (known) return known;
    const forget = () => {
      this.#guis.delete(pid);
      this.#changed();
    };
    if (!attempt(() => watchDeath(pid, forget))) throw new Error(`no process has the pid ${pid}`);
    const gui: Gui = { bindings: new Map(), focused: new Map() };
    this.#guis.set(pid, gui);
    return gui;
  }
}
