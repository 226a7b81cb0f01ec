/** The activity log while it is on: ties the store and the clock to the recorder. */
import { projectAt } from '../../core/project.ts';
import type { Session, Status } from '../../core/session.ts';
import { defaultHistoryFolder } from '../../history/log/days.ts';
import type { HistoryLine, SessionKeys } from '../../history/log/line.ts';
import type { HistorySettings } from '../../history/log/settings.ts';
import { messageOf } from '../../protocol/errors.ts';
import { log } from '../../protocol/log.ts';
import { projectRootOf, readProjects } from '../../protocol/projects-file.ts';
import { wireTime } from '../../protocol/snapshot.ts';
import { readStat, startTimeOf } from '../../seams/process/proc.ts';
import type { Store } from '../store.ts';
import { Ledger } from './ledger.ts';
import { Recorder } from './recorder.ts';
import { UsageSampler } from './usage.ts';
import { LogWriter } from './writer.ts';

/** How exactly the start of a sleep is known. */
const TICK_MS = 30_000;
const VOUCH_MS = 5 * 60_000;
/** The statuses whose length goes into a figure. */
const COUNTED: readonly Status[] = ['working', 'delegating', 'permission'];

function startOfProcess(pid: number): number | undefined {
  const stat = readStat(pid);
  return stat && !stat.exited ? startTimeOf(stat) : undefined;
}

export class Recording {
  readonly folder: string;
  readonly #store: Store;
  readonly #writer: LogWriter;
  readonly #usage: UsageSampler;
  readonly #ticker = setInterval(() => this.#tick(), TICK_MS);
  readonly #changed = new Set<number>();
  /** By working folder. Forgotten at each tick, so that a renamed project is noticed. */
  readonly #projects = new Map<string, string>();
  #settings: HistorySettings;
  #recorder: Recorder;
  #pending: NodeJS.Immediate | undefined;
  #awakeAt = { wall: Date.now(), running: performance.now() };
  #vouchedAt = Date.now();
  #isStopped = false;

  /** `enabledAt` is when the user last asked for a log. Agents' own logs reach back further, into time that is private. */
  constructor(store: Store, settings: HistorySettings, folder = defaultHistoryFolder(), enabledAt = 0) {
    this.folder = folder;
    this.#store = store;
    this.#settings = settings;
    this.#writer = new LogWriter(folder, settings, () => {
      if (!this.#isStopped) this.#recorder = this.#pickUp();
    });
    this.#writer.prune();
    const append = (line: HistoryLine) => Date.parse(line.ts) >= enabledAt && this.#writer.append(line);
    this.#usage = new UsageSampler({ append }, folder);
    this.#recorder = this.#pickUp();
    log(`history: recording to ${folder}, detail ${settings.detail}`);
  }

  configure(settings: HistorySettings): void {
    this.#settings = settings;
    this.#writer.configure(settings);
    this.#touchAll();
  }

  changed(before: Session | undefined, after: Session | undefined): void {
    const session = after ?? before;
    if (session) this.#touch(session.pid);
  }

  activity(state: 'idle' | 'active'): void {
    this.#writer.append({ ts: wireTime(Date.now()), type: 'activity', to: state });
  }

  /** The sessions stay open, for the next daemon to carry on. */
  close(): void {
    this.#record();
    this.#recorder.vouch(Date.now());
    this.#stop();
  }

  turnOff(): void {
    this.#record();
    this.#recorder.endAll(Date.now(), 'history_disabled');
    this.#stop();
    log('history: off');
  }

  #stop(): void {
    this.#isStopped = true;
    clearInterval(this.#ticker);
    this.#usage.stop();
    this.#writer.flush();
  }

  /** Carries on from wherever the log left off. */
  #pickUp(): Recorder {
    const ledger = new Ledger();
    try {
      ledger.recall(this.folder);
    } catch (error) {
      log(`history: cannot read the earlier log: ${messageOf(error)}`);
    }
    const recorder = new Recorder({
      log: this.#writer,
      ledger,
      keysOf: (session) => this.#keysOf(session),
      withLabels: () => this.#settings.detail === 'full',
    });
    recorder.endDeparted(startOfProcess);
    this.#touchAll();
    return recorder;
  }

  #keysOf({ conversation, pid, agent, cwd }: Session): SessionKeys {
    let project = this.#projects.get(cwd);
    if (project === undefined) {
      const root = projectRootOf(cwd);
      project = projectAt(root, readProjects().entries.get(root)).canonical;
      this.#projects.set(cwd, project);
    }
    return { session_id: conversation?.id, pid, agent, project, cwd };
  }

  /** Waits for the turn of the event loop to end, which leaves out a passing status and keeps hooks from waiting. */
  #touch(pid: number): void {
    this.#changed.add(pid);
    this.#pending ??= setImmediate(() => this.#record());
  }

  #touchAll(): void {
    for (const { pid } of this.#store.rows()) this.#touch(pid);
  }

  #record(): void {
    this.#noticeSleep();
    clearImmediate(this.#pending);
    this.#pending = undefined;
    if (this.#changed.size === 0) return;
    const now = Date.now();
    for (const pid of this.#changed) {
      this.#changed.delete(pid);
      const session = this.#store.get(pid);
      this.#recorder.update(pid, session?.listed ? session : undefined, now);
      this.#usage.update(pid, session?.listed ? session : undefined, (live) => this.#keysOf(live));
    }
    const focused = this.#store.rows().find(({ placement }) => placement.focused);
    this.#recorder.focus(focused, now);
  }

  /** The monotonic clock stands still while the machine sleeps, and the wall clock does not. */
  #noticeSleep(): void {
    const [before, now] = [this.#awakeAt, { wall: Date.now(), running: performance.now() }];
    this.#awakeAt = now;
    if (now.wall - before.wall - (now.running - before.running) < TICK_MS) return;
    this.#recorder.machineSlept(before.wall);
    this.#touchAll();
  }

  #tick(): void {
    this.#projects.clear();
    this.#record();
    // Even with nothing to write, this applies the limits and notices a purge.
    this.#writer.flush();
    const now = Date.now();
    if (Math.abs(now - this.#vouchedAt) < VOUCH_MS) return;
    this.#vouchedAt = now;
    if (this.#store.rows().some(({ decision }) => COUNTED.includes(decision.status))) this.#recorder.vouch(now);
  }
}
