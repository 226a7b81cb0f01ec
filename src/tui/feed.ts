import { setTimeout as sleep } from 'node:timers/promises';
import { NoDaemonError, subscribe } from '../protocol/client.ts';
import { keepHeapSmall } from '../protocol/engine.ts';
import { messageOf } from '../protocol/errors.ts';
import type { Snapshot } from '../protocol/snapshot.ts';
import { startOwnDaemon } from './own-daemon.ts';

const RETRY_MS = 500;
const STARTING_RETRY_MS = 20;

/** Every snapshot, across daemon restarts, and the reason whenever there is none to be had. */
export async function* feed(socketPath: string, mayStartDaemon: boolean): AsyncGenerator<Snapshot | string, never> {
  keepHeapSmall();
  let isOwnDaemonRunning = false;
  let complaint = '';
  for (;;) {
    try {
      yield* subscribe(socketPath);
    } catch (error) {
      const willStart = mayStartDaemon && error instanceof NoDaemonError;
      if (complaint || !willStart) yield complaint || messageOf(error);
      if (willStart && !isOwnDaemonRunning) {
        if (complaint) await sleep(RETRY_MS);
        isOwnDaemonRunning = true;
        complaint = '';
        startOwnDaemon(socketPath, (lastWords) => {
          isOwnDaemonRunning = false;
          complaint = lastWords;
        });
      }
      await sleep(willStart ? STARTING_RETRY_MS : RETRY_MS);
    }
  }
}
