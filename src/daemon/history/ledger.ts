/** What the log says of the sessions that it has not ended. The log is the only memory, so the two cannot disagree. */
import { listDays } from '../../history/log/days.ts';
import { type LoggedEvent, type SessionKeys, textOf } from '../../history/log/line.ts';
import { readEvents } from '../../history/log/reader.ts';
import { countOf } from '../../history/usage/tokens.ts';

/** Several busy days. A session with no line in this much gets a second start, which readers take as the same lane. */
const RECALL_BYTES = 6 * 1024 * 1024;

export interface LoggedChild {
  readonly runtime: string;
  readonly attention: string;
  readonly lifecycle: string;
  readonly since?: number;
  /** Between its spawn and its stop. */
  readonly isRunning: boolean;
}

export const UNSEEN_CHILD: LoggedChild = {
  runtime: 'unknown',
  attention: 'none',
  lifecycle: 'unknown',
  isRunning: false,
};

export interface LoggedSession {
  keys: SessionKeys;
  readonly openedAt: number;
  /** When it was last known to be alive. */
  seenAt: number;
  /** Empty for unknown, as in the log. */
  status: string;
  statusSince: number;
  suspended: boolean;
  label?: string;
  readonly children: Map<string, LoggedChild>;
  readonly workflows: Set<string>;
}

function changeChild({ children }: LoggedSession, id: unknown, change: Partial<LoggedChild>): void {
  if (typeof id === 'string') children.set(id, { ...(children.get(id) ?? UNSEEN_CHILD), ...change });
}

function fold(session: LoggedSession, { at, type, keys }: LoggedEvent): void {
  switch (type) {
    case 'transition':
      session.status = textOf(keys.to) ?? '';
      session.statusSince = at;
      break;
    case 'suspend':
    case 'resume':
      session.suspended = type === 'suspend';
      break;
    case 'session_label':
      session.label = textOf(keys.label);
      break;
    case 'subagent_spawn':
    case 'subagent_stop':
      changeChild(session, keys.agent_id, { isRunning: type === 'subagent_spawn' });
      break;
    case 'agent_state':
      if (!keys.parent_thread_id) break;
      changeChild(session, keys.thread_id, {
        runtime: textOf(keys.to_runtime) ?? '',
        attention: textOf(keys.to_attention) ?? '',
        lifecycle: textOf(keys.to_lifecycle) ?? '',
        since: at,
      });
      break;
    case 'workflow_start':
      session.workflows.add(textOf(keys.workflow_run_id) ?? '');
      break;
    case 'workflow_stop':
      session.workflows.delete(textOf(keys.workflow_run_id) ?? '');
  }
}

/** Types that say nothing of a session's state, and may trail its end. */
const BYSTANDERS = /^(usage_|vendor_usage_)/;

/** Reads the newest end of the log, in small memory however long it is. */
export function recallEvents(folder: string, take: (event: LoggedEvent) => void): void {
  let room = RECALL_BYTES;
  const newest = listDays(folder)
    .reverse()
    .map(({ path, bytes }) => {
      room -= bytes;
      return { path, bytes, offset: Math.max(0, -room) };
    })
    .filter(({ bytes, offset }) => offset < bytes);
  for (const { path, offset } of newest.reverse()) readEvents(path, take, { offset });
}

export class Ledger {
  readonly sessions = new Map<number, LoggedSession>();
  focus: SessionKeys = {};

  recall(folder: string): void {
    recallEvents(folder, (event) => this.take(event));
  }

  take(event: LoggedEvent): void {
    const { at, type, keys } = event;
    const [pid, id] = [countOf(keys.pid), textOf(keys.session_id)];
    if (type === 'focus') this.focus = { session_id: id, pid: pid || undefined };
    else if (type === 'sessions_alive') this.#vouchFor(keys.pids, at);
    else if (type === 'session_end') this.sessions.delete(pid);
    else if (pid && !BYSTANDERS.test(type)) fold(this.#sessionOf(pid, id, event), event);
  }

  #vouchFor(pids: unknown, at: number): void {
    for (const [pid, session] of this.sessions) {
      if (Array.isArray(pids) && pids.includes(pid)) session.seenAt = at;
    }
  }

  #sessionOf(pid: number, id: string | undefined, { at, keys }: LoggedEvent): LoggedSession {
    const known = this.sessions.get(pid);
    const session: LoggedSession =
      known && (!id || (known.keys.session_id ?? id) === id)
        ? known
        : {
            keys: {},
            openedAt: at,
            seenAt: at,
            status: '',
            statusSince: at,
            suspended: false,
            children: new Map(),
            workflows: new Set(),
          };
    const [agent, project, cwd] = [textOf(keys.agent), textOf(keys.project), textOf(keys.cwd)];
    session.keys = { session_id: id ?? session.keys.session_id, pid, agent, project, cwd };
    session.seenAt = at;
    this.sessions.set(pid, session);
    return session;
  }
}
