/** Requests to the hub, over its Unix socket. */
import { once } from 'node:events';
import { type IncomingMessage, request } from 'node:http';
import type { Socket } from 'node:net';
import { json } from 'node:stream/consumers';
import { connect, NoDaemonError } from './client.ts';
import { defaultHubSocketPath } from './paths.ts';

export const MAX_BODY_BYTES = 1024 * 1024;
export const HUB_UNIT = 'switchboard-hub.service';
const ANSWER_TIMEOUT_MS = 15_000;

export interface AboutHub {
  readonly pid: number;
  readonly version: string;
  /** Present while its port is open. */
  readonly url?: string;
  /** Its package or config.json has changed since it started, or the asker's is newer. */
  readonly isOutdated: boolean;
}

export function connectIfRunning(): Promise<Socket | undefined> {
  return connect(defaultHubSocketPath()).catch((error) => {
    if (error instanceof NoDaemonError) return undefined;
    throw error;
  });
}

/** For a request that a working hub answers at once. */
export function withPatience(socket: Socket): Socket {
  return socket.setTimeout(ANSWER_TIMEOUT_MS, () => {
    socket.destroy(
      new Error(`the hub did not answer within ${ANSWER_TIMEOUT_MS / 1000} s; \`switchboard-hub stop\` ends it`),
    );
  });
}

/** One request on a connected socket. The body is JSON text. */
export async function requestOn(socket: Socket, method: string, path: string, body = ''): Promise<IncomingMessage> {
  const headers = { 'content-type': 'application/json', 'content-length': Buffer.byteLength(body) };
  const [response] = await once(
    request({ createConnection: () => socket, method, path, headers }).end(body),
    'response',
  );
  return response;
}

/** Runs one of the hub's actions. Rejects with the hub's error. */
export async function callOn<Output>(socket: Socket, action: string, input: object = {}): Promise<Output> {
  const body = JSON.stringify(input);
  // The hub would hang up in the middle of it, which looks like a crash.
  if (Buffer.byteLength(body) > MAX_BODY_BYTES) {
    socket.destroy();
    throw Object.assign(new Error(`the body is longer than ${MAX_BODY_BYTES} bytes`), { code: 'TOO_LARGE' });
  }
  const response = await requestOn(socket, 'POST', `/actions/${action}`, body);
  const { data, error, code } = (await json(response)) as { data: Output; error?: string; code?: string };
  if (error !== undefined) throw Object.assign(new Error(error), { code });
  return data;
}
