/** A thread is one conversation with the model: a TUI's root, or a child agent. */
import * as v from 'valibot';
import type { Attention } from '../../../core/session.ts';
import { lenient } from '../../../protocol/json.ts';

export const SERVER = 'codex_app_server';
export const ROLLOUT = 'codex_rollout';

export const threadId = v.pipe(v.string(), v.regex(/^[\w-]{1,128}$/));
export const label = lenient(v.pipe(v.string(), v.nonEmpty(), v.maxLength(256)));
export const filePath = lenient(v.pipe(v.string(), v.startsWith('/'), v.maxLength(4096)));

export interface Thread {
  readonly id: string;
  readonly parentId?: string;
  readonly nickname?: string;
  readonly role?: string;
  /** Its rollout, which need not exist before the first prompt. */
  readonly path?: string;
}

export type ThreadState = 'working' | 'idle' | 'failed' | Attention;

export function isWait(state: ThreadState): state is Attention {
  return state === 'approval' || state === 'user_input';
}

/** A thread as the shared server sees it. */
export interface LiveThread extends Thread {
  readonly state: ThreadState;
  /** Nothing if the state was found, and its start not seen. */
  readonly changedAt?: number;
  readonly name?: string;
  readonly model?: string;
}

/** Thread ids are version 7 UUIDs, which begin with the time. */
export function creationTime(id: string): number | undefined {
  const [, high, low] = /^([\da-f]{8})-([\da-f]{4})-7/.exec(id) ?? [];
  return high ? Number.parseInt(high + low, 16) : undefined;
}

/** Parents come before their children. */
export function descendantsOf<Member extends Thread>(rootId: string, threads: readonly Member[]): Member[] {
  const family = new Map<string, Member | undefined>([[rootId, undefined]]);
  for (const id of family.keys()) {
    for (const thread of threads) if (thread.parentId === id && !family.has(thread.id)) family.set(thread.id, thread);
  }
  return [...family.values()].filter((thread) => thread !== undefined);
}
