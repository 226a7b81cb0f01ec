/** kitty's tabs and splits, through its remote control. Without that it is a terminal like any other. */
import * as v from 'valibot';
import { lenient, parseJsonOrNothing, parseOrNothing } from '../../protocol/json.ts';
import { readStat } from '../process/proc.ts';
import type { Window } from '../wm/tracker.ts';
import { exchange } from './calls.ts';
import { listenersOf } from './descriptors.ts';
import { open as openPlain } from './pty.ts';
import type { Pane, Reading, Seat, Terminal, TerminalContext } from './terminal.ts';
import { watchInput } from './watches.ts';
import { WindowBinder } from './window-binder.ts';

const START = '\x1bP@kitty-cmd';
const END = '\x1b\\';
/** kitty refuses a version newer than its own. */
const VERSION = [0, 14, 2];
/** A listing holds up kitty's own thread, so cues that come together share one. */
const CUE_DELAY_MS = 30;

const replySchema = v.object({ ok: v.boolean(), data: v.optional(v.unknown()), error: lenient(v.string()) });
/** Older releases have only `is_focused`, which newer ones set only while the OS window has the focus. */
const activity = { is_active: lenient(v.boolean()), is_focused: lenient(v.boolean()) };
const listSchema = v.array(
  v.object({
    id: v.number(),
    platform_window_id: lenient(v.number()),
    tabs: v.array(
      v.object({
        ...activity,
        is_active_tab: lenient(v.boolean()),
        windows: v.array(
          v.object({ id: v.number(), pid: lenient(v.number()), ...activity, is_active_window: lenient(v.boolean()) }),
        ),
      }),
    ),
  }),
);

interface Split {
  readonly id: number;
  readonly pid: number;
  readonly osWindow: string;
  readonly x11Id?: number;
  readonly isActive: boolean;
}

export function parseSplits(json: unknown): Split[] | undefined {
  return parseOrNothing(listSchema, json)?.flatMap(({ id: osWindow, platform_window_id: x11Id, tabs }) =>
    tabs.flatMap((tab) =>
      tab.windows.map(({ id, pid = 0, ...split }) => ({
        id,
        pid,
        osWindow: String(osWindow),
        x11Id,
        isActive: Boolean(
          (tab.is_active ?? tab.is_active_tab ?? tab.is_focused) &&
            (split.is_active ?? split.is_active_window ?? split.is_focused),
        ),
      })),
    ),
  );
}

class RefusedError extends Error {}

async function command(path: string, cmd: string, payload: object): Promise<unknown> {
  const chunks: Buffer[] = [];
  const text = await exchange({
    program: 'kitty',
    path,
    request: START + JSON.stringify({ cmd, version: VERSION, payload }) + END,
    receive(chunk) {
      chunks.push(chunk);
      const isWhole = Buffer.concat(chunks.slice(-2)).subarray(-END.length).toString() === END;
      return isWhole ? Buffer.concat(chunks).toString() : undefined;
    },
  });
  const reply = parseOrNothing(replySchema, parseJsonOrNothing(text.slice(START.length, -END.length)));
  if (!reply?.ok) throw new RefusedError(`kitty: ${reply?.error ?? 'unreadable reply'}`);
  return reply.data;
}

class Kitty implements Terminal {
  readonly readsCheaply = false;
  readonly #context: TerminalContext;
  readonly #socket: string;
  readonly #binder: WindowBinder;
  readonly #hiddenInput = watchInput(() => this.#cue());
  /** By tty. */
  #splits = new Map<string, Split>();
  /** Serves in our place while kitty wants a password. */
  #plain: Terminal | undefined;
  #selections = 0;

  constructor(context: TerminalContext, socket: string) {
    this.#context = context;
    this.#socket = socket;
    this.#binder = new WindowBinder(context);
  }

  async read(reading: Reading): Promise<void> {
    const selections = this.#selections;
    const splits = this.#plain ? undefined : await this.#list();
    if (!splits) {
      this.#plain ??= openPlain(this.#context);
      return this.#plain.read(reading);
    }
    if (selections === this.#selections) this.#remember(splits.map((split) => [readStat(split.pid)?.tty ?? '', split]));
    else this.#cue();
    const wanted = new Set(reading.seats.map(({ tty }) => this.#splits.get(tty)?.osWindow));
    const fronts = [...this.#splits].filter(([, { isActive, osWindow }]) => isActive && wanted.has(osWindow));
    const surfaces = fronts.map(([tty, { pid, osWindow, x11Id }]) => ({ key: osWindow, seat: { pid, tty }, x11Id }));
    await this.#binder.bind(
      surfaces,
      new Set(splits.map(({ osWindow }) => osWindow)).size,
      this.#splits.get(reading.jumpTo?.tty ?? '')?.osWindow,
    );
  }

  paneOf(seat: Seat): Pane | undefined {
    const split = this.#splits.get(seat.tty);
    if (this.#plain || !split) return this.#plain?.paneOf(seat);
    const select = () => this.#select(split);
    return { outlets: [{ to: this.#binder.endOf(split.osWindow), showing: split.isActive, select }] };
  }

  windowsChanged(): void {
    this.#cue();
  }

  followsPtys(): boolean {
    return this.#context.windows().length > 0;
  }

  followsTitles(): boolean {
    return this.#plain?.followsTitles?.() ?? this.#splits.size > this.#context.windows().length;
  }

  retitled(window: Window): void {
    if (this.#plain) this.#plain.retitled?.(window);
    else this.#cue();
  }

  stop(): void {
    this.#hiddenInput.keep([]);
    this.#plain?.stop();
  }

  #cue(): void {
    this.#context.readAfter(CUE_DELAY_MS);
  }

  async #list(): Promise<Split[] | undefined> {
    try {
      const splits = parseSplits(parseJsonOrNothing(String(await command(this.#socket, 'ls', {}))));
      if (!splits) throw new Error("kitty's listing has an unknown shape");
      return splits;
    } catch (error) {
      if (error instanceof RefusedError && this.#splits.size === 0) return undefined;
      throw error;
    }
  }

  #remember(splits: [string, Split][]): void {
    this.#splits = new Map(splits.filter(([tty]) => tty));
    this.#hiddenInput.keep([...this.#splits].filter(([, { isActive }]) => !isActive).map(([tty]) => tty));
  }

  async #select({ id, osWindow }: Split): Promise<void> {
    await command(this.#socket, 'focus-window', { match: `id:${id}` });
    this.#selections++;
    this.#remember(
      [...this.#splits].map(([tty, split]) => [
        tty,
        split.osWindow === osWindow ? { ...split, isActive: split.id === id } : split,
      ]),
    );
  }
}

export function open(context: TerminalContext): Terminal {
  // The other socket is how `--single-instance` finds the first one.
  const socket = listenersOf(context.owner.pid).find((path) => !/kitty-ipc-\d+/.test(path));
  return socket ? new Kitty(context, socket) : openPlain(context);
}
