/** How the two plugins talk. OpenCode runs its screen and its server on two threads of one process. */
import { BroadcastChannel } from 'node:worker_threads';
import type { MessageInfo, SessionInfo } from '../../src/seams/agents/opencode/events.ts';
import { harmless } from '../shared/harmless.ts';

/** The open conversation, with what the server's events do not tell of one that was only resumed. */
export interface Shown {
  readonly info: SessionInfo;
  readonly lastReply?: MessageInfo;
  readonly contextWindow?: number;
}

/** `none` is a screen with no conversation, and `unknown` one that is not being watched. */
export type View = Shown | 'none' | 'unknown';

export type ScreenMessage =
  | { readonly type: 'look'; readonly id: number }
  | { readonly type: 'view'; readonly view: View; readonly answers?: number };

export interface ScreenChannel {
  post(message: ScreenMessage): void;
  close(): void;
}

export function openScreenChannel(receive: (message: ScreenMessage) => void): ScreenChannel {
  const channel = new BroadcastChannel('switchboard-screen');
  channel.onmessage = harmless((event: unknown) => receive((event as { data: ScreenMessage }).data));
  channel.unref();
  return { post: harmless((message: ScreenMessage) => channel.postMessage(message)), close: () => channel.close() };
}
