/** Reaches the one shared hub, starting it if none runs. */
import type { Socket } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { callOn, connectIfRunning } from '../../protocol/hub-client.ts';
import { launchHub } from './launch.ts';
import { askToGiveWay, isHangUp } from './stop.ts';

const START_TIMEOUT_MS = 20_000;
const RETRY_MS = 15;
const RELAUNCH_MS = 2000;

export async function connectToHub(): Promise<Socket> {
  await askToGiveWay('upgrade');
  const running = await connectIfRunning();
  if (running) return running;

  const deadline = Date.now() + START_TIMEOUT_MS;
  let [launch, launchedAt] = [await launchHub(), Date.now()];
  for (; Date.now() < deadline; await sleep(RETRY_MS)) {
    const hasExited = launch.hasExited();
    const socket = await connectIfRunning();
    if (socket) return socket;
    if (!hasExited) continue;
    // Of several started at once, all but one exit. That one may itself be on its way out.
    if (!/already running| started: /.test(launch.lastWords())) break;
    if (Date.now() > launchedAt + RELAUNCH_MS) [launch, launchedAt] = [await launchHub(), Date.now()];
  }
  throw new Error(`the hub did not start: ${launch.lastWords()}`);
}

export async function callHub<Output>(action: string, input?: object): Promise<Output> {
  return callOn<Output>(await connectToHub(), action, input).catch((error) => {
    if (!isHangUp(error)) throw error;
    throw new Error('the hub stopped before it answered, so this may or may not have taken effect');
  });
}
