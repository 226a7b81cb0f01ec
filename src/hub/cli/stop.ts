/** Ways to end the running hub. */
import { setTimeout as sleep } from 'node:timers/promises';
import { connectIfRunning, requestOn, withPatience } from '../../protocol/hub-client.ts';
import { VERSION } from '../../protocol/program.ts';
import { listFolder } from '../../seams/process/files.ts';
import { peerPidOf } from '../../seams/process/native.ts';
import { readStat } from '../../seams/process/proc.ts';

const EXIT_TIMEOUT_MS = 10_000;
const RETRY_MS = 10;

/** A process shows as exited while its other threads still hold its lock. */
export function isRunning(pid: number): boolean {
  return readStat(pid)?.exited === false || listFolder(`/proc/${pid}/task`).length > 1;
}

async function exited(pid: number): Promise<void> {
  for (const deadline = Date.now() + EXIT_TIMEOUT_MS; isRunning(pid); await sleep(RETRY_MS)) {
    if (Date.now() > deadline) throw new Error(`the hub (pid ${pid}) has not exited`);
  }
}

/** The hub decides. One that agrees exits without a word, so that nothing can begin in between. */
export async function askToGiveWay(to: 'hand' | 'upgrade'): Promise<void> {
  const socket = await connectIfRunning();
  if (!socket) return;
  const pid = peerPidOf(socket);
  await requestOn(withPatience(socket), 'POST', `/give-way?to=${to}&version=${VERSION}`).catch((error) => {
    if (!['ECONNRESET', 'EPIPE'].includes(error.code)) throw error;
    return exited(pid);
  });
  socket.destroy();
}

export async function stop(): Promise<void> {
  const socket = await connectIfRunning();
  if (!socket) return console.log('no hub is running');
  const pid = peerPidOf(socket);
  socket.destroy();
  // The kernel gives 0, which would name our own process group.
  if (pid <= 0) throw new Error('the hub runs outside this sandbox');
  process.kill(pid, 'SIGTERM');
  await exited(pid);
  console.log(`stopped the hub (pid ${pid})`);
}
