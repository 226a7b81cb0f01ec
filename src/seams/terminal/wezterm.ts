/** One wezterm GUI. Its protocol is private, so its own client is run, and only when something has changed. */
import { existsSync, readlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import * as v from 'valibot';
import { lenient, parseJsonOrNothing, parseOrNothing } from '../../protocol/json.ts';
import { attempt } from '../process/files.ts';
import type { Window } from '../wm/tracker.ts';
import { runClient } from './calls.ts';
import { listenersOf } from './descriptors.ts';
import type { End, Pane, Seat, Terminal, TerminalContext } from './terminal.ts';
import { watchInput } from './watches.ts';
import { noWindow } from './window-binder.ts';
import { addressesOf, differsBeyondSpinner, plainTitle } from './windows.ts';

const CUE_DELAY_MS = 100;

const paneSchema = v.object({
  window_id: v.number(),
  tab_id: v.number(),
  pane_id: v.number(),
  workspace: lenient(v.string()),
  title: v.fallback(v.string(), ''),
  window_title: v.fallback(v.string(), ''),
  tty_name: lenient(v.string()),
  is_active: v.fallback(v.boolean(), false),
});

type ListedPane = v.InferOutput<typeof paneSchema>;

/** Reads the markers that integrations/wezterm/switchboard.lua adds, and drops wezterm's own `[Z] [2/3]`. */
export function parseTitle(title: string): { text: string; pane?: number; window?: string } {
  const [markers = '', pane, window] = /(?:\[sbp:(\d+)\] )?\[sbw:(\d+:\d+)\]\s*$/.exec(title) ?? [];
  const text = title.slice(0, title.length - markers.length).replace(/^(?:\[Z\] )?(?:\[\d+\/\d+\] )?/, '');
  return { text: plainTitle(text), pane: pane === undefined ? undefined : Number(pane), window };
}

function only<Item>(items: readonly Item[]): Item | undefined {
  return items.length === 1 ? items[0] : undefined;
}

/** The desktop shows the front pane's title. `window_title` is the one that any pane set last, even a hidden one. */
function mayShow(window: Window, panes: readonly ListedPane[]): boolean {
  const { text } = parseTitle(window.title);
  const titles = panes.flatMap(({ is_active, title, window_title }) => (is_active ? [title, window_title] : []));
  return titles.some((title) => !differsBeyondSpinner(parseTitle(title).text, text));
}

class Wezterm implements Terminal {
  readonly readsCheaply = false;
  readonly #context: TerminalContext;
  readonly #input = watchInput((tty) => this.#typedAt(tty));
  /** Both by wezterm's window id. */
  readonly #addresses = new Map<number, string>();
  readonly #fronts = new Map<number, number | undefined>();
  #socket = '';
  #panes: readonly ListedPane[] = [];
  #listedAmong = '';
  #selections = 0;

  constructor(context: TerminalContext) {
    this.#context = context;
  }

  async read(): Promise<void> {
    const selections = this.#selections;
    const panes = parseOrNothing(v.array(paneSchema), parseJsonOrNothing(await this.#cli('list', '--format', 'json')));
    if (!panes) throw new Error("wezterm's listing has an unknown shape");
    const windows = await this.#context.freshWindows().catch(() => this.#context.windows());
    this.#panes = panes;
    this.#listedAmong = this.#windowSet();
    for (const id of new Set(panes.map((pane) => pane.window_id))) {
      const window = this.#join(id, windows);
      if (window) this.#bind(id, window);
      if (selections === this.#selections) this.#fronts.set(id, this.#frontOf(id, window) ?? this.#keptFront(id));
    }
    this.#input.keep(panes.flatMap((pane) => pane.tty_name ?? []));
  }

  paneOf({ tty, namedPane }: Seat): Pane | undefined {
    const pane = this.#panes.find((listed) => listed.tty_name === tty || listed.pane_id === namedPane);
    if (!pane) return undefined;
    const { pane_id, tab_id, window_id } = pane;
    const gui = { mux_pid: this.#context.owner.pid, mux_socket: this.#socket };
    const select = async () => {
      await this.#cli('activate-pane', '--pane-id', String(pane_id));
      this.#selections++;
      this.#fronts.set(window_id, pane_id);
    };
    return {
      outlets: [{ to: this.#endOf(window_id), showing: this.#fronts.get(window_id) === pane_id, select }],
      details: {
        wire: { wezterm: { ...gui, pane_id, tab_id, window_id, window_title: plainTitle(pane.window_title) } },
      },
    };
  }

  windowsChanged(): void {
    if (this.#windowSet() !== this.#listedAmong) this.#context.readAfter(CUE_DELAY_MS);
  }

  followsTitles(): boolean {
    return this.#context.windows().length > 0;
  }

  /** Lists again only for a pane that is new to this window, so a title that keeps changing starts no process. */
  retitled(window: Window): void {
    const { pane } = parseTitle(window.title);
    for (const [id, address] of this.#addresses) {
      if (address !== window.address) continue;
      if (this.#showsAnotherWorkspace(id, window)) {
        this.#addresses.delete(id);
        this.#context.readAfter(CUE_DELAY_MS);
      }
      const isListed = this.#panesIn(id).some((listed) => listed.pane_id === pane);
      if (pane !== undefined && !isListed && pane !== this.#fronts.get(id)) this.#context.readAfter(CUE_DELAY_MS);
      this.#fronts.set(id, pane ?? this.#titled(this.#panesIn(id), window) ?? this.#fronts.get(id));
      this.#context.changed();
    }
  }

  stop(): void {
    this.#input.keep([]);
  }

  #windowSet(): string {
    return addressesOf(this.#context.windows());
  }

  #panesIn(id: number): ListedPane[] {
    return this.#panes.filter((pane) => pane.window_id === id);
  }

  #join(id: number, windows: readonly Window[]): Window | undefined {
    const marked = windows.find(({ title }) => parseTitle(title).window === `${this.#context.owner.pid}:${id}`);
    const others = this.#panes.filter((pane) => pane.window_id !== id);
    if (marked || (others.length === 0 && windows.length === 1)) return marked ?? windows[0];
    const isItsOwn = (window: Window) => mayShow(window, this.#panesIn(id)) && !mayShow(window, others);
    return only(windows.filter((window) => !parseTitle(window.title).window && isItsOwn(window)));
  }

  /** A switch of workspace keeps the desktop's windows, and puts other windows of wezterm's into them. */
  #bind(id: number, { address }: Window): void {
    for (const [other, known] of this.#addresses) if (known === address) this.#addresses.delete(other);
    this.#addresses.set(id, address);
  }

  #showsAnotherWorkspace(id: number, window: Window): boolean {
    const own = this.#panesIn(id);
    const elsewhere = this.#panes.filter(({ workspace }) => workspace !== own[0]?.workspace);
    return mayShow(window, elsewhere) && !mayShow(window, own);
  }

  /** `is_active` holds for one pane of every tab, so it does not say which tab is in front. */
  #frontOf(id: number, window: Window | undefined): number | undefined {
    const candidates = this.#panesIn(id).filter((pane) => pane.is_active);
    const marked = window && parseTitle(window.title).pane;
    return marked ?? only(candidates)?.pane_id ?? (window && this.#titled(candidates, window));
  }

  #keptFront(id: number): number | undefined {
    return this.#panesIn(id).find((pane) => pane.is_active && pane.pane_id === this.#fronts.get(id))?.pane_id;
  }

  #titled(panes: readonly ListedPane[], window: Window): number | undefined {
    return only(panes.filter((pane) => plainTitle(pane.title) === parseTitle(window.title).text))?.pane_id;
  }

  #typedAt(tty: string): void {
    const pane = this.#panes.find((candidate) => candidate.tty_name === tty);
    if (!pane || this.#fronts.get(pane.window_id) === pane.pane_id) return;
    const end = this.#endOf(pane.window_id);
    if (end.type === 'window' && parseTitle(end.window.title).pane !== undefined) return;
    this.#fronts.set(pane.window_id, pane.pane_id);
    this.#context.changed();
  }

  #endOf(id: number): End {
    const windows = this.#context.windows();
    const window = windows.find(({ address }) => address === this.#addresses.get(id));
    if (window) return { type: 'window', window };
    if (windows.length === 0) return noWindow(this.#context);
    const workspaceOf = (other: number) => this.#panesIn(other)[0]?.workspace;
    const shown = [...this.#addresses.keys()].flatMap((other) => workspaceOf(other) ?? []);
    if (shown.length > 0 && !shown.includes(workspaceOf(id) ?? '')) {
      return { type: 'unknown', reason: 'its wezterm workspace is not shown, and only wezterm can switch to it' };
    }
    return { type: 'unknown', reason: "no title tells wezterm's windows apart; install its switchboard.lua module" };
  }

  #cli(...args: string[]): Promise<string> {
    const { pid } = this.#context.owner;
    this.#socket ||= listenersOf(pid).find((path) => /gui-sock-\d+$/.test(path)) ?? '';
    if (!this.#socket) throw new Error(`wezterm (pid ${pid}) listens on no socket`);
    // A service's PATH may not have it, and the one beside the GUI is of the same version.
    const beside = join(dirname(attempt(() => readlinkSync(`/proc/${pid}/exe`)) ?? '/'), 'wezterm');
    const environment = { ...process.env, WEZTERM_UNIX_SOCKET: this.#socket };
    return runClient(
      'wezterm',
      existsSync(beside) ? beside : 'wezterm',
      ['cli', '--no-auto-start', ...args],
      environment,
    );
  }
}

export function open(context: TerminalContext): Terminal {
  return new Wezterm(context);
}
