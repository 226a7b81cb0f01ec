import { finished, running } from '../../../core/children.ts';
import type { Evidence } from '../../../core/evidence.ts';
import { type Lifecycle, MAIN, type Prompt, RESTORED, type Source } from '../../../core/session.ts';
import { rootFor } from '../../process/proc.ts';
import type { AgentProcess, SessionHandle } from '../agent.ts';
import { codexHome } from './command-line.ts';
import { sharedServerPid } from './host.ts';

const MINUTE_MS = 60_000;
export const WORK_FRESH_MS = 10 * MINUTE_MS;
const WAIT_FRESH_MS = 24 * 60 * MINUTE_MS;
const IDLE_FRESH_MS = 7 * WAIT_FRESH_MS;

/** One Codex TUI, and how long what hooks and rollouts say of it can be believed. */
export class Tui {
  readonly process: AgentProcess;
  readonly session: SessionHandle;
  /** Its CODEX_HOME, as this process reaches it. */
  readonly home: string;
  /** False for what may only be a launcher, like the npm wrapper, which has the same arguments. */
  readonly isCertain: boolean;
  /** It runs its own turns, so none can end unseen while it lives. */
  isEmbedded = false;
  /** The shared server is reporting on its thread. */
  isLinked = false;
  readonly #root: string;

  constructor(process: AgentProcess, session: SessionHandle) {
    const home = codexHome(process.environment, process.cwd);
    this.process = process;
    this.session = session;
    this.isCertain = session.current().listed;
    this.#root = rootFor(process.pid, home);
    this.home = this.reach(home);
  }

  /** One of its paths, which in a sandbox is not ours. */
  reach(path: string): string {
    return path.startsWith(this.#root) ? path : this.#root + path;
  }

  hostPid(): number | undefined {
    return this.isEmbedded ? this.process.pid : sharedServerPid(this.home);
  }

  working(writer: string, source: Source, at: number): Evidence[] {
    if (writer === MAIN) return [this.#turn(true, source, at)];
    const state = { ...running(at), freshUntil: this.#deadline(at, WORK_FRESH_MS) };
    // It would wipe out a wait that the server has reported.
    return this.isLinked ? [] : [{ type: 'child_seen', child: { id: writer }, state }];
  }

  resting(writer: string, source: Source, at: number, outcome: Lifecycle = 'completed'): Evidence {
    return writer === MAIN
      ? this.#turn(false, source, at)
      : { type: 'child_seen', child: { id: writer }, state: finished(outcome, at) };
  }

  waiting(prompt: Prompt): Evidence {
    const freshUntil = this.isLinked ? undefined : this.#deadline(prompt.since, WAIT_FRESH_MS);
    return { type: 'prompt_opened', prompt: { ...prompt, freshUntil } };
  }

  #deadline(at: number, lifetime: number): number | undefined {
    return this.isEmbedded ? undefined : at + lifetime;
  }

  /** Evidence that only agrees keeps the published source, and moves the deadline at most once a minute. */
  #turn(isRunning: boolean, source: Source, at: number): Evidence {
    const { turn: known } = this.session.current();
    const turn = {
      running: isRunning,
      source,
      at,
      freshUntil: this.#deadline(at, isRunning ? WORK_FRESH_MS : IDLE_FRESH_MS),
    };
    if (known?.running !== isRunning || known.source === RESTORED) return { type: 'turn_changed', turn };
    const isNear = Math.abs((turn.freshUntil ?? 0) - (known.freshUntil ?? 0)) < MINUTE_MS;
    return { type: 'turn_changed', turn: { ...known, at, freshUntil: isNear ? known.freshUntil : turn.freshUntil } };
  }
}
