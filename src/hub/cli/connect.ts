/** Reaches the one shared hub, starting it if none runs. */
import { spawn } from 'node:child_process';
import { closeSync, openSync, readFileSync, statSync } from 'node:fs';
import type { Socket } from 'node:net';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { connect, NoDaemonError } from '../../protocol/client.ts';
import { callOn } from '../../protocol/hub-client.ts';
import { DIST } from '../../protocol/installation.ts';
import { defaultHubSocketPath, hubFolder } from '../../protocol/paths.ts';
import { makeFolder } from '../../seams/process/files.ts';

const START_TIMEOUT_MS = 20_000;
const RETRY_MS = 15;

export function connectIfRunning(): Promise<Socket | undefined> {
  return connect(defaultHubSocketPath()).catch((error) => {
    if (error instanceof NoDaemonError) return undefined;
    throw error;
  });
}

export async function connectToHub(): Promise<Socket> {
  const running = await connectIfRunning();
  if (running) return running;

  makeFolder(hubFolder());
  const logPath = join(hubFolder(), 'hub.log');
  const output = openSync(logPath, 'a', 0o600);
  const logStart = statSync(logPath).size;
  const lastWords = () => readFileSync(logPath).subarray(logStart).toString().trim().split('\n').at(-1) ?? '';
  const hub = spawn(process.execPath, [join(DIST, 'switchboard-hub.js'), 'serve'], {
    cwd: '/',
    detached: true,
    stdio: ['ignore', output, output],
  });
  hub.unref();
  closeSync(output);
  for (const deadline = Date.now() + START_TIMEOUT_MS; Date.now() < deadline; await sleep(RETRY_MS)) {
    const socket = await connectIfRunning();
    if (socket) return socket;
    // Of several started at once, all but one exit.
    if (hub.exitCode !== null && !/already running| started: /.test(lastWords())) break;
  }
  throw new Error(`the hub did not start: ${lastWords() || `see ${logPath}`}`);
}

export async function callHub<Output>(action: string, input?: object): Promise<Output> {
  return callOn(await connectToHub(), action, input);
}
