/** Decides which track each line belongs to. */
import { type LoggedEvent, SAMPLE_SOURCE, textOf } from '../log/line.ts';
import { countOf } from '../usage/tokens.ts';
import { OPEN, Track } from './track.ts';

/** They show that a session is alive now. The rest may trail its end, and then do not bring it back. */
const OPENERS = new Set(['session_start', 'transition', 'suspend', 'resume', 'subagent_spawn', 'workflow_start']);

export class Tracks {
  readonly all: Track[] = [];
  readonly #openByPid = new Map<number, Track>();
  readonly #newestById = new Map<string, Track>();
  readonly #names = new Map<string, string>();

  /** Returns the track that took the line, if any did. */
  take(event: LoggedEvent): Track | undefined {
    const { at, type, keys } = event;
    const [id, pid] = [textOf(keys.session_id), countOf(keys.pid)];
    const track = this.#find(id, pid, event) ?? this.#open(id, pid, event);
    if (track && at <= track.end) track.take(event);
    if (type === 'session_label') this.rememberName(event);
    if (track?.end === OPEN && type === 'session_end') this.#close(track, at);
    return track;
  }

  /** For the tracks that its id has later. */
  rememberName({ keys }: LoggedEvent): void {
    const [id, label] = [textOf(keys.session_id), textOf(keys.label)];
    if (id && label) this.#names.set(id, label);
  }

  newestOf(id: string | undefined): Track | undefined {
    return id ? this.#newestById.get(id) : undefined;
  }

  vouchFor(pid: unknown, at: number): void {
    const track = this.#openByPid.get(countOf(pid));
    if (track) track.lastSeen = Math.max(track.lastSeen, at);
  }

  #find(id: string | undefined, pid: number, event: LoggedEvent): Track | undefined {
    const { type, keys } = event;
    const onPid = this.#openByPid.get(pid);
    if (!id || onPid?.id === id) return onPid;
    const named = this.#newestById.get(id);
    if (onPid && !onPid.id) return this.#identify(onPid, id);
    if (!named) return undefined;
    if (!OPENERS.has(type)) return named.end === OPEN || !pid || named.pid === pid ? named : undefined;
    // A start that dates its process comes from a writer that ends every lane: here two processes share a conversation.
    if (named.end !== OPEN || (type === 'session_start' && keys.started_at)) return undefined;
    return pid ? this.#seat(named, pid, event) : named;
  }

  #open(id: string | undefined, pid: number, event: LoggedEvent): Track | undefined {
    if (event.type === 'session_end' || (!id && !pid)) return undefined;
    // A request is dated by the agent's own log, perhaps to when another conversation had this pid.
    if (event.keys.usage_source === SAMPLE_SOURCE && this.#openByPid.has(pid)) return undefined;
    const track = this.#seat(new Track(pid, event.at), pid, event);
    this.all.push(track);
    return id ? this.#identify(track, id) : track;
  }

  #identify(track: Track, id: string): Track {
    track.id = id;
    track.name(this.#names.get(id), track.start);
    this.#newestById.set(id, track);
    return track;
  }

  /** Gives the track this pid, which ends the track that had it. */
  #seat(track: Track, pid: number, { at, keys }: LoggedEvent): Track {
    const holder = this.#openByPid.get(pid);
    if (holder) {
      this.#close(holder, at);
      holder.isDisplaced = !keys.prev_session_id;
    }
    if (this.#openByPid.get(track.pid) === track) this.#openByPid.delete(track.pid);
    track.pid = pid;
    track.pids.push(pid);
    if (pid) this.#openByPid.set(pid, track);
    return track;
  }

  #close(track: Track, at: number): void {
    track.end = Math.max(at, track.lastSeen);
    if (this.#openByPid.get(track.pid) === track) this.#openByPid.delete(track.pid);
  }
}
