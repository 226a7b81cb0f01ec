/** Writes the difference between the sessions as they are and as the log has them. The clock is an argument. */
import type { Session } from '../../core/session.ts';
import type { HistoryLog, SessionKeys } from '../../history/log/line.ts';
import { wireTime } from '../../protocol/snapshot.ts';
import { type Change, changesOf, leftovers, loggedStatusOf } from './changes.ts';
import type { Ledger, LoggedSession } from './ledger.ts';

/** A restart this quick cannot hide anything that a figure would show. */
const BRIEF_GAP_MS = 60_000;
/** A process's start time is worked out from the boot time, which moves as the clock is adjusted. */
const START_SLACK_MS = 2000;

export interface RecorderOptions {
  readonly log: HistoryLog;
  readonly ledger: Ledger;
  keysOf(session: Session): SessionKeys;
  withLabels(): boolean;
}

export class Recorder {
  readonly #options: RecorderOptions;
  readonly #ledger: Ledger;
  /** The logged sessions that this daemon has seen for itself. */
  readonly #births = new Map<number, string>();

  constructor(options: RecorderOptions) {
    this.#options = options;
    this.#ledger = options.ledger;
  }

  /** Ends, as of when they were last seen, the sessions that died unwatched. `startOf` gives a live pid's start. */
  endDeparted(startOf: (pid: number) => number | undefined): void {
    for (const [pid, logged] of this.#ledger.sessions) {
      const isAlive = (startOf(pid) ?? Number.POSITIVE_INFINITY) <= logged.seenAt + START_SLACK_MS;
      if (!isAlive) this.#end(logged, logged.seenAt, 'last_seen');
    }
  }

  /** `session` is missing if the pid no longer has a row. */
  update(pid: number, session: Session | undefined, now: number): void {
    const [logged, birth] = [this.#ledger.sessions.get(pid), this.#births.get(pid)];
    const isSame = session?.agent === logged?.keys.agent && (birth ?? session?.birth) === session?.birth;
    if (logged && !isSame) this.#end(logged, birth ? now : logged.seenAt);
    else if (logged && session && !birth) this.#bridgeGap(logged, session);
    if (!session) return;
    this.#births.set(pid, session.birth);
    const keys = this.#options.keysOf(session);
    const current = this.#laneOf(session, keys, now);
    if (!current) return;
    const dated = changesOf(session, current, this.#options.withLabels()).map((change) => ({
      ...change,
      // Evidence may date a change back, but never to before the session's last line.
      at: Math.min(now, Math.max(change.at ?? now, current.seenAt)),
    }));
    for (const change of dated.sort((a, b) => a.at - b.at)) this.#write(change, keys);
  }

  focus(session: Session | undefined, now: number): void {
    const { session_id: id, pid } = this.#ledger.focus;
    if (pid === session?.pid && id === session?.conversation?.id) return;
    this.#write({ type: 'focus', at: now }, { session_id: session?.conversation?.id, pid: session?.pid });
  }

  /** Bounds what a crash can cost, and tells a long silence from a lost end. */
  vouch(now: number): void {
    if (this.#births.size > 0) this.#write({ type: 'sessions_alive', at: now, pids: [...this.#births.keys()] }, {});
  }

  /** Nothing works or waits while the machine sleeps. The next update resumes each session. */
  machineSlept(at: number): void {
    for (const { keys, suspended, seenAt } of this.#watched()) {
      if (!suspended) this.#write({ type: 'suspend', at: Math.max(at, seenAt), rule: 'machine_asleep' }, keys);
    }
    this.focus(undefined, at);
  }

  endAll(now: number, rule: string): void {
    for (const logged of this.#watched()) this.#end(logged, now, rule);
    this.focus(undefined, now);
  }

  #watched(): LoggedSession[] {
    return [...this.#births.keys()].flatMap((pid) => this.#ledger.sessions.get(pid) ?? []);
  }

  /** Starts a lane for a new process, or for a new conversation in an old one. */
  #laneOf(session: Session, keys: SessionKeys, at: number): LoggedSession | undefined {
    const logged = this.#ledger.sessions.get(session.pid);
    const previous = logged?.keys.session_id;
    if (logged && (!previous || !keys.session_id || previous === keys.session_id)) return logged;
    if (logged) for (const change of leftovers(logged)) this.#write({ ...change, at }, logged.keys);
    this.#write(
      { type: 'session_start', at, prev_session_id: previous, started_at: wireTime(session.startedAt) },
      keys,
    );
    return this.#ledger.sessions.get(session.pid);
  }

  /** If a session moved on while no daemon watched, nobody knows for how long its old status held. */
  #bridgeGap(logged: LoggedSession, session: Session): void {
    const { seenAt: at, status: from, statusSince: previousAt, keys } = logged;
    const hasMovedOn = session.decision.since > at + BRIEF_GAP_MS || (from && !loggedStatusOf(session));
    const isSameConversation = session.conversation?.id === keys.session_id;
    for (const change of leftovers(logged, session)) this.#write({ ...change, at }, keys);
    if (from && (hasMovedOn || (keys.session_id && !isSameConversation))) {
      this.#write({ type: 'transition', at, previousAt, from, rule: 'unwatched' }, keys);
    }
  }

  #end(logged: LoggedSession, at: number, rule?: string): void {
    const { keys } = logged;
    for (const change of [...leftovers(logged), { type: 'session_end', rule }]) this.#write({ ...change, at }, keys);
    this.#births.delete(keys.pid ?? 0);
  }

  #write({ type, at, previousAt, ...details }: Change & { at: number }, keys: SessionKeys): void {
    const duration = typeof previousAt === 'number' ? Math.max(0, Math.round(at - previousAt)) : undefined;
    const line = { ts: wireTime(at), type, ...keys, ...details, dur_prev_ms: duration };
    this.#options.log.append(line);
    this.#ledger.take({ at, type, keys: line });
  }
}
