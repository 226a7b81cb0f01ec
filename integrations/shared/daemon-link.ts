/** A plugin's connection to the daemon. It never throws, never waits, and never keeps its agent alive. */
import { lstatSync } from 'node:fs';
import { createConnection, type Socket } from 'node:net';
import { currentUid, defaultSocketPath } from '../../src/protocol/paths.ts';
import type { Question } from '../../src/protocol/requests.ts';
import type { Result } from '../../src/seams/agents/plugin-channel.ts';
import type { PluginReport } from '../../src/seams/agents/plugin-report.ts';
import { type Obey, pollForOrders } from './orders.ts';

export type Send = (report: PluginReport) => void;

const FIRST_RETRY_MS = 100;
const LAST_RETRY_MS = 2000;
/** At three bytes each, this still fits the daemon's limit on a request. */
const MAX_LINE_LENGTH = 2 * 1024 * 1024;

/** A prompt that is too large to show whole is not shown in part: it is left to the terminal. */
const withoutContent = (key: string, value: unknown) => (key === 'content' ? undefined : value);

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
export function linkToDaemon(agent: string, obey: Obey, path = defaultSocketPath()): Send {
  let socket: Socket | undefined;
  let retry: NodeJS.Timeout | undefined;
  let retryMs = FIRST_RETRY_MS;
  let newest = '';
  let sent = '';
  let awaitsReply = false;
  let isPolling = false;
  let outbox: string[] = [];

  function lineFor(hook: Omit<Question<'agent-hook'>, 'cmd' | 'agent'>, replacer?: typeof withoutContent): string {
    return `${JSON.stringify({ cmd: 'agent-hook', agent, ...hook }, replacer)}\n`;
  }

  function tell(result: Result): void {
    const line = lineFor({ event: 'result', payload: result });
    const refusal: Result = { id: result.id, error: 'that is too much to read at once' };
    // It follows the newest report, so that the status is up to date by the time that the outcome is known.
    outbox.push(newest, line.length > MAX_LINE_LENGTH ? lineFor({ event: 'result', payload: refusal }) : line);
    flush();
  }

  /** Only after a report has been taken, so that a daemon that refuses polls is never asked in a loop. */
  function keepPolling(): void {
    if (isPolling || !isOwnSocket(path)) return;
    isPolling = true;
    const ended = () => {
      isPolling = false;
    };
    pollForOrders({ path, request: lineFor({ event: 'poll', hold: true }), obey, tell, ended });
  }

  function tryAgainLater(): void {
    socket = undefined;
    sent = '';
    outbox = [];
    awaitsReply = false;
    retry = setTimeout(flush, retryMs).unref();
    retryMs = Math.min(2 * retryMs, LAST_RETRY_MS);
  }

  function replied(chunk: Buffer): void {
    if (!chunk.includes('\n')) return;
    awaitsReply = false;
    retryMs = FIRST_RETRY_MS;
    keepPolling();
    flush();
  }

  function flush(): void {
    clearTimeout(retry);
    if (awaitsReply || (sent === newest && outbox.length === 0)) return;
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
    sent = outbox.shift() ?? newest;
    socket.write(sent);
  }

  return (report) => {
    const hook = { event: 'report', payload: { ...report, takesCommands: true } };
    newest = lineFor(hook);
    if (newest.length > MAX_LINE_LENGTH) newest = lineFor(hook, withoutContent);
    flush();
  };
}
