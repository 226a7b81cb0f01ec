/** Everything that the log says of one stretch of one conversation, before it is cut to a window. */
import { type LoggedEvent, textOf } from '../log/line.ts';
import { countOf } from '../usage/tokens.ts';
import { ChildThreads } from './child-threads.ts';

const ROUTE_KEYS = ['gateway', 'execution_provider', 'billing_route', 'route_evidence'] as const;

/** The newest has no end yet. */
export interface Interval {
  /** Empty while unknown. */
  readonly status: string;
  readonly start: number;
  end: number;
  readonly subagents: number;
}

export interface Spawn {
  readonly agent_type: string | undefined;
  readonly background: true | undefined;
  readonly agent_id: string | undefined;
  readonly tool_use_id: string | undefined;
  readonly description: string | undefined;
  readonly start: number;
  end: number;
}

export const OPEN = Number.POSITIVE_INFINITY;

export class Track {
  id: string | undefined;
  pid: number;
  /** Every pid that it has had. */
  readonly pids: number[] = [];
  agent: string | undefined;
  project: string | undefined;
  cwd: string | undefined;
  readonly start: number;
  end = OPEN;
  /** Whether its end is only assumed, from another session taking its pid. */
  isDisplaced = false;
  lastSeen: number;
  readonly intervals: Interval[];
  readonly spawns: Spawn[] = [];
  readonly labels: { readonly label: string; readonly start: number }[] = [];
  readonly route: { [Key in (typeof ROUTE_KEYS)[number]]?: string } = {};
  threads: ChildThreads | undefined;
  readonly #running: Spawn[] = [];
  #current: Interval;
  #status = '';
  #subagents = 0;
  #isSuspended = false;

  constructor(pid: number, start: number) {
    this.pid = pid;
    this.start = start;
    this.lastSeen = start;
    this.#current = { status: '', start, end: OPEN, subagents: 0 };
    this.intervals = [this.#current];
  }

  take(event: LoggedEvent): void {
    const { type, keys } = event;
    // Days can overlap once the time zone has changed.
    const at = Math.max(event.at, this.#current.start);
    this.lastSeen = Math.max(this.lastSeen, at);
    this.agent ??= textOf(keys.agent);
    this.project = textOf(keys.project) ?? this.project;
    this.cwd = textOf(keys.cwd) ?? this.cwd;
    switch (type) {
      case 'transition':
        this.#status = keys.to === 'unknown' ? '' : (textOf(keys.to) ?? '');
        this.#subagents = countOf(keys.subagents);
        this.#startInterval(at);
        break;
      case 'suspend':
      case 'resume':
        this.#isSuspended = type === 'suspend';
        this.#startInterval(at);
        break;
      case 'subagent_spawn':
        this.#spawn(keys, at);
        break;
      case 'subagent_stop':
        this.#stop(keys, at);
        break;
      case 'session_label':
        this.name(textOf(keys.label), at);
        break;
      case 'session_identity':
        for (const key of ROUTE_KEYS) this.route[key] = textOf(keys[key]) ?? this.route[key];
        break;
      case 'agent_state':
        if (!keys.parent_thread_id) break;
        this.threads ??= new ChildThreads();
        this.threads.take(keys, at);
    }
  }

  name(label: string | undefined, start: number): void {
    if (label && label !== this.labels.at(-1)?.label) this.labels.push({ label, start });
  }

  #startInterval(start: number): void {
    const status = this.#isSuspended ? 'suspended' : this.#status;
    if (status === this.#current.status && this.#subagents === this.#current.subagents) return;
    this.#current.end = start;
    this.#current = { status, start, end: OPEN, subagents: this.#subagents };
    this.intervals.push(this.#current);
  }

  /** Old lines have only a `tool_use_id`. */
  #indexOfRunning(keys: LoggedEvent['keys']): number {
    return this.#running.findIndex(({ agent_id: id, tool_use_id: callId }) =>
      id && keys.agent_id ? id === keys.agent_id : callId !== undefined && callId === keys.tool_use_id,
    );
  }

  #spawn(keys: LoggedEvent['keys'], start: number): void {
    if (this.#indexOfRunning(keys) >= 0) return;
    const spawn: Spawn = {
      agent_type: textOf(keys.agent_type),
      background: keys.background === true || undefined,
      agent_id: textOf(keys.agent_id),
      tool_use_id: textOf(keys.tool_use_id),
      description: textOf(keys.description),
      start,
      end: OPEN,
    };
    this.spawns.push(spawn);
    this.#running.push(spawn);
  }

  #stop(keys: LoggedEvent['keys'], end: number): void {
    const index = this.#indexOfRunning(keys);
    for (const spawn of index < 0 ? [] : this.#running.splice(index, 1)) spawn.end = end;
  }
}
