/** A plugin's connection to the daemon. It never throws, never waits, and never keeps its agent alive. */
import { lstatSync } from 'node:fs';
import { createConnection, type Socket } from 'node:net';
import { currentUid, defaultSocketPath } from '../../src/protocol/paths.ts';
import type { Question } from '../../src/protocol/requests.ts';
import type { PluginReport } from '../../src/seams/agents/plugin-report.ts';

export type Send = (report: PluginReport) => void;

const FIRST_RETRY_MS = 100;
const LAST_RETRY_MS = 2000;

/** Anyone can make a socket in /tmp, but nobody else can replace ours there. */
function isOwnSocket(path: string): boolean {
  try {
    const file = lstatSync(path, { throwIfNoEntry: false });
    return !!file?.isSocket() && file.uid === currentUid();
  } catch {
    return false;
  }
}

/** Keeps the daemon supplied with the newest report. One is in flight at most, so nothing piles up behind a frozen daemon. */
export function linkToDaemon(agent: string, path = defaultSocketPath()): Send {
  let socket: Socket | undefined;
  let retry: NodeJS.Timeout | undefined;
  let retryMs = FIRST_RETRY_MS;
  let newest = '';
  let sent = '';
  let awaitsReply = false;

  function tryAgainLater(): void {
    socket = undefined;
    sent = '';
    awaitsReply = false;
    retry = setTimeout(flush, retryMs).unref();
    retryMs = Math.min(2 * retryMs, LAST_RETRY_MS);
  }

  function replied(chunk: Buffer): void {
    if (!chunk.includes('\n')) return;
    awaitsReply = false;
    retryMs = FIRST_RETRY_MS;
    flush();
  }

  function flush(): void {
    clearTimeout(retry);
    if (awaitsReply || sent === newest) return;
    if (!socket && !isOwnSocket(path)) {
      tryAgainLater();
      return;
    }
    // The connection stays open because its closing is the news that the daemon must be told again.
    socket ??= createConnection(path)
      .on('data', replied)
      .on('error', () => {})
      .on('close', tryAgainLater)
      .unref();
    awaitsReply = true;
    sent = newest;
    socket.write(newest);
  }

  return (payload) => {
    const request: Question<'agent-hook'> = { cmd: 'agent-hook', agent, event: 'report', payload };
    newest = `${JSON.stringify(request)}\n`;
    flush();
  };
}
