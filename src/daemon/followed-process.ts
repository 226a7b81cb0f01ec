import type { Evidence } from '../core/evidence.ts';
import type { Session } from '../core/session.ts';
import { codeOf, messageOf } from '../protocol/errors.ts';
import { clearFault, logFault } from '../protocol/log.ts';
import type { Agent, AgentAdapter, Hook, SessionHandle, SessionObserver } from '../seams/agents/agent.ts';
import type { SessionControl } from '../seams/agents/control.ts';
import { watchDeath } from '../seams/process/death.ts';
import type { Stop } from '../seams/process/native.ts';
import { isGone, readCwd, readStat } from '../seams/process/proc.ts';
import { isShortage, SHORTAGE_FIX } from '../seams/process/shortage.ts';
import type { ProcessStat } from '../seams/process/stat.ts';
import { StateProbe } from '../seams/process/state-probe.ts';
import { watchTerminalOutput } from '../seams/process/terminal-output.ts';
import type { Candidate } from './identify.ts';
import type { Store } from './store.ts';

/** Time for a launcher to start the real agent, so that it never shows as a session itself. */
const LAUNCHER_GRACE_MS = 300;
const DEATH_WATCH = 'death watch';
const unwatched = new Set<FollowedProcess>();

export interface Following {
  readonly agent: Agent;
  readonly candidate: Candidate;
  readonly session: Session;
  readonly store: Store;
  /** The process has a new name, and may be another program now. */
  renamed(stat: ProcessStat): void;
  ended(): void;
}

/** One agent process, from discovery to its end. It ends exactly once, and is deaf afterwards. */
export class FollowedProcess implements SessionHandle {
  readonly agent: Agent;
  readonly pid: number;
  readonly startTicks: string;
  readonly isCertain: boolean;
  comm: string;
  readonly exe: string;
  readonly #following: Following;
  readonly #stops: Stop[] = [];
  readonly #probe: StateProbe;
  #observer: SessionObserver | undefined;
  #grace: NodeJS.Timeout | undefined;
  #hasDeathWatch = false;
  #hasSpoken = false;
  #hasEnded = false;

  constructor(following: Following, { comm, exe }: { comm: string; exe: string }) {
    const { process, certainty } = following.candidate;
    this.agent = following.agent;
    this.pid = process.pid;
    this.startTicks = process.startTicks;
    this.isCertain = certainty === 'certain';
    this.comm = comm;
    this.exe = exe;
    this.#following = following;
    this.#probe = new StateProbe(process.pid);
  }

  /** Whether the agent itself has said anything from this process, which a launcher never does. */
  get hasSpoken(): boolean {
    return this.#hasSpoken;
  }

  get control(): SessionControl | undefined {
    return this.#observer;
  }

  start(adapter: AgentAdapter | undefined): void {
    const { candidate, session, store } = this.#following;
    store.add(session);
    if (candidate.certainty === 'likely') this.#grace = setTimeout(() => this.#setListed(true), LAUNCHER_GRACE_MS);
    if (session.tty) this.#stops.push(watchTerminalOutput(session.tty, () => this.recheck({ cwd: true })));
    this.#observer = adapter?.observe(candidate.process, this);
    // A restored status has yet to be checked against its deadlines.
    this.#apply([]);
    // The pid could have changed hands before the pidfd was opened.
    this.recheck();
  }

  current(): Session {
    return (this.#hasEnded ? undefined : this.#following.store.get(this.pid)) ?? this.#following.session;
  }

  tell(...batch: Evidence[]): void {
    if (batch.some((evidence) => evidence.type !== 'report_withdrawn')) {
      this.#hasSpoken = true;
      clearTimeout(this.#grace);
    }
    this.#apply(batch);
  }

  hook(hook: Hook): void {
    if (!this.#hasEnded) this.#observer?.hook(hook);
  }

  hideAsLauncher(): void {
    clearTimeout(this.#grace);
    this.#setListed(false);
  }

  /** Brings what only /proc can tell up to date, and notices a death that has no watch. */
  recheck({ cwd = false } = {}): void {
    if (this.#hasEnded || (!this.#probe.hasChanged() && this.#hasDeathWatch && !cwd)) return;
    if (!this.#hasDeathWatch) this.#watchDeath();
    const stat = readStat(this.pid);
    if (!stat) {
      if (isGone(this.pid)) this.end();
      return;
    }
    // A leader shows as exited while its other threads still run; the pidfd knows better.
    if (stat.startTicks !== this.startTicks || (stat.exited && !this.#hasDeathWatch)) {
      this.end();
      return;
    }
    const session = this.current();
    const facts = { suspended: stat.stopped, cwd: (cwd && readCwd(this.pid)) || session.cwd };
    if (facts.suspended !== session.suspended || facts.cwd !== session.cwd)
      this.#apply([{ type: 'process_changed', facts }]);
    if (stat.comm !== this.comm && !this.#hasEnded) this.#following.renamed(stat);
  }

  end(): void {
    if (this.#hasEnded) return;
    this.#hasEnded = true;
    this.#following.store.remove(this.pid);
    this.#following.ended();
    clearTimeout(this.#grace);
    this.#probe.close();
    this.#needsNoPolling();
    for (const stop of this.#stops) stop();
    this.#observer?.stop();
  }

  #watchDeath(): void {
    try {
      this.#stops.push(watchDeath(this.pid, () => this.end()));
      this.#hasDeathWatch = true;
      this.#needsNoPolling();
    } catch (error) {
      if (codeOf(error) === 'ESRCH') return;
      unwatched.add(this);
      const fix = isShortage(error) ? SHORTAGE_FIX : undefined;
      logFault(DEATH_WATCH, `${messageOf(error)}, so an exit may show a few seconds late`, fix);
    }
  }

  #needsNoPolling(): void {
    if (unwatched.delete(this) && unwatched.size === 0) clearFault(DEATH_WATCH);
  }

  #setListed(listed: boolean): void {
    this.#apply([{ type: 'process_changed', facts: { listed } }]);
  }

  #apply(batch: Evidence[]): void {
    if (!this.#hasEnded) this.#following.store.apply(this.pid, batch);
  }
}
