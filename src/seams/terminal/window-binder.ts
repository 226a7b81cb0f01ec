/** Pairs what one process draws with the window manager's windows for that process. */
import { messageOf } from '../../protocol/errors.ts';
import { birthOfTty } from './owner.ts';
import type { End, Seat, TerminalContext } from './terminal.ts';
import { addressesOf } from './windows.ts';

/** Something that a window shows. */
export interface Surface {
  readonly key: string;
  /** A seat whose title the window takes. */
  readonly seat: Seat;
  readonly x11Id?: number;
}

/** A terminal makes a pty before it opens the window for it, and closes it after. */
const WINDOW_OPENS_WITHIN_MS = 1500;

interface Binding {
  readonly address?: string;
  readonly failure?: string;
  /** The windows that there were when it was settled. */
  readonly among?: string;
  /** When its window closed. */
  readonly lostAt?: number;
}

function msUntilSettled({ tty }: Seat, lostAt = 0): number {
  const age = Date.now() - Math.max(lostAt, birthOfTty(tty));
  return age < 0 ? 0 : Math.max(0, WINDOW_OPENS_WITHIN_MS - age);
}

export function noWindow({ owner }: TerminalContext): End {
  return { type: 'elsewhere', reason: `${owner.program} (pid ${owner.pid}) has no window on this desktop` };
}

export class WindowBinder {
  readonly #context: TerminalContext;
  readonly #bindings = new Map<string, Binding>();
  /** Tabs can be dragged to another window. */
  #hasHadTabs = false;

  constructor(context: TerminalContext) {
    this.#context = context;
  }

  endOf(key: string): End {
    const windows = this.#context.windows();
    const { address, failure, lostAt } = this.#bindings.get(key) ?? {};
    const window = windows.find((candidate) => candidate.address === address);
    if (window) return { type: 'window', window };
    if (windows.length === 0) return noWindow(this.#context);
    if (address || lostAt) return { type: 'unknown', reason: 'its window has closed' };
    if (!failure) return { type: 'pending' };
    return { type: 'unknown', reason: `${this.#context.owner.program} has ${windows.length} windows, and ${failure}` };
  }

  /** `total` counts all of the process's surfaces, not only these. A jump waits on the one that `urgent` names. */
  async bind(surfaces: readonly Surface[], total: number, urgent: string | undefined): Promise<void> {
    for (const key of this.#bindings.keys()) {
      if (!surfaces.some((surface) => surface.key === key)) this.#bindings.delete(key);
    }
    const due = surfaces.filter(({ key }) => this.#isDue(key, key === urgent));
    await Promise.all(due.map((surface) => this.#bindOne(surface, total, surface.key === urgent)));
  }

  #isDue(key: string, isUrgent: boolean): boolean {
    const windows = this.#context.windows();
    const haveChanged = this.#bindings.get(key)?.among !== addressesOf(windows);
    if (this.endOf(key).type !== 'window') return windows.length > 0 && (haveChanged || isUrgent);
    return this.#hasHadTabs && (haveChanged || (isUrgent && windows.length > 1));
  }

  async #bindOne({ key, seat, x11Id }: Surface, total: number, isUrgent: boolean): Promise<void> {
    const windows = this.#context.windows();
    const among = addressesOf(windows);
    const known = this.#bindings.get(key);
    const kept = windows.find(({ address }) => address === known?.address)?.address;
    const lostAt = known?.address && !kept ? Date.now() : known?.lostAt;
    // More surfaces than windows means tabs, unless a window is still opening or closing.
    const wait = total > windows.length ? msUntilSettled(seat, lostAt) : 0;
    this.#hasHadTabs ||= total > windows.length && wait === 0;

    const named = x11Id && !this.#hasHadTabs ? windows.find((window) => window.x11Id === x11Id) : undefined;
    const isOnlyPlace = windows.length === 1 && wait === 0 && (total === 1 || !lostAt);
    const certain = named ?? (isOnlyPlace ? windows[0] : undefined);
    if (certain) return void this.#bindings.set(key, { address: certain.address, among });
    if (wait > 0) this.#context.readAfter(wait);
    if (wait > 0 && !isUrgent) return void this.#bindings.set(key, { address: kept, lostAt });

    const { windowShowing } = await import('./marker.ts');
    const born = x11Id ? windows.find((window) => window.x11Id === x11Id)?.address : undefined;
    const outcome = await windowShowing(seat, this.#context).then(
      (address) => ({ address }),
      (error) => ({ address: kept ?? born, failure: messageOf(error) }),
    );
    this.#bindings.set(key, {
      ...outcome,
      lostAt: outcome.address ? undefined : lostAt,
      among: wait > 0 ? undefined : among,
    });
    this.#context.changed();
  }
}
