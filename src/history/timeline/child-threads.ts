/** A session's child threads, from its `agent_state` lines. */
import { isFinished, isWorking } from '../../core/children.ts';
import type { Lifecycle, Runtime } from '../../core/session.ts';
import { type LoggedEvent, textOf } from '../log/line.ts';

export interface ThreadSpan {
  /** What it waits for, in a span of attention. */
  readonly reason?: string;
  readonly start: number;
  end: number;
}

export interface Thread {
  readonly thread_id: string;
  readonly parent_thread_id: string | undefined;
  readonly nickname: string | undefined;
  readonly role: string | undefined;
  readonly runtime: string;
  readonly attention_state: string;
  readonly lifecycle: string;
  readonly activity: ThreadSpan[];
  readonly attention: ThreadSpan[];
}

/** Ends the open span unless `next` carries it on. */
function turn(spans: ThreadSpan[], at: number, next: { reason?: string } | undefined): void {
  const open = spans.at(-1)?.end === Number.POSITIVE_INFINITY ? spans.at(-1) : undefined;
  if (open && next && open.reason === next.reason) return;
  if (open) open.end = at;
  if (next) spans.push({ ...next, start: at, end: Number.POSITIVE_INFINITY });
}

export class ChildThreads {
  readonly byId = new Map<string, Thread>();

  take(keys: LoggedEvent['keys'], at: number): void {
    const id = textOf(keys.thread_id);
    if (!id) return;
    const known = this.byId.get(id);
    const state = {
      runtime: (textOf(keys.to_runtime) ?? 'unknown') as Runtime,
      lifecycle: (textOf(keys.to_lifecycle) ?? 'unknown') as Lifecycle,
    };
    const reason = textOf(keys.to_attention) ?? 'none';
    const { activity = [], attention = [] } = known ?? {};
    turn(activity, at, isWorking(state) ? {} : undefined);
    turn(attention, at, reason === 'none' || isFinished(state) ? undefined : { reason });
    this.byId.set(id, {
      thread_id: id,
      parent_thread_id: textOf(keys.parent_thread_id),
      nickname: textOf(keys.nickname) ?? known?.nickname,
      role: textOf(keys.role) ?? known?.role,
      ...state,
      attention_state: reason,
      activity,
      attention,
    });
  }

  /** 1 for a child of the main thread. */
  depthOf(thread: Thread): number {
    const line = new Set<Thread>();
    let next: Thread | undefined = thread;
    for (; next && !line.has(next); next = this.byId.get(next.parent_thread_id ?? '')) line.add(next);
    return line.size;
  }
}
