import { homedir } from 'node:os';
import { type Invocation, socketPathOf } from '../../protocol/command-line.ts';
import { UsageError } from '../../protocol/errors.ts';
import { Projects } from '../../protocol/projects.ts';
import type { WireSession } from '../../protocol/snapshot.ts';
import { feed } from '../../tui/feed.ts';
import { Monitors } from './monitors.ts';
import type { Row, Scene } from './scene.ts';

const MINUTE_MS = 60_000;
const ASSUMED_MONITOR_PX = 1920;
const BAR_MARGINS_PX = 12;

export function rowsOf(sessions: readonly WireSession[], projects: Projects): Row[] {
  return sessions.map((session) => ({ session, status: session.status, ...projects.describe(session) }));
}

function fixedWidthOf({ values: { 'width-px': text } }: Invocation): number | undefined {
  if (text === undefined) return undefined;
  if (!/^\d{1,5}$/.test(text)) throw new UsageError(`--width-px needs a whole number of pixels, not "${text}"`);
  return Number(text) || undefined;
}

/** The scene as it stands: it follows the daemon, projects.json, the monitors and the minute. */
export class LiveScene {
  readonly #socketPath: string;
  readonly #fixedWidth: number | undefined;
  readonly #monitorShare: number;
  readonly #changed: () => void;
  readonly #projects: Projects;
  readonly #monitors: Monitors;
  readonly #home = homedir();
  /** The sessions, or why there are none to be had. */
  #state: readonly WireSession[] | string | undefined;

  constructor(invocation: Invocation, monitorShare: number, changed: () => void) {
    this.#socketPath = socketPathOf(invocation);
    this.#fixedWidth = fixedWidthOf(invocation);
    this.#monitorShare = monitorShare;
    this.#changed = changed;
    this.#projects = new Projects(changed);
    this.#monitors = new Monitors(changed);
  }

  /** Nothing until the daemon has answered or failed to, so that a start does not flash "daemon down". */
  current(): Scene | undefined {
    const state = this.#state;
    if (state === undefined) return undefined;
    const monitorPx = this.#monitors.narrowest ?? ASSUMED_MONITOR_PX;
    return {
      connected: typeof state !== 'string',
      rows: typeof state === 'string' ? [] : rowsOf(state, this.#projects),
      now: Math.floor(Date.now() / MINUTE_MS) * MINUTE_MS,
      home: this.#home,
      widthPx: this.#fixedWidth ?? monitorPx * this.#monitorShare - BAR_MARGINS_PX,
    };
  }

  /** Never returns. */
  async follow(): Promise<void> {
    this.#awaitMinute();
    for await (const state of feed(this.#socketPath, false)) {
      if (state === this.#state) continue;
      this.#state = typeof state === 'string' ? state : state.sessions;
      this.#changed();
    }
  }

  #awaitMinute(): void {
    if (this.#fixedWidth === undefined) this.#monitors.connect();
    const tick = () => {
      this.#awaitMinute();
      this.#changed();
    };
    setTimeout(tick, MINUTE_MS - (Date.now() % MINUTE_MS));
  }
}
