/** Ways to end the running hub. */
import { setTimeout as sleep } from 'node:timers/promises';
import { codeOf } from '../../protocol/errors.ts';
import { connectIfRunning, requestOn, withPatience } from '../../protocol/hub-client.ts';
import { hubLockPath } from '../../protocol/paths.ts';
import { VERSION } from '../../protocol/program.ts';
import { attempt, isSameFile, listFolder, readSmallFile } from '../../seams/process/files.ts';
import { peerPidOf } from '../../seams/process/native.ts';
import { readStat } from '../../seams/process/proc.ts';

const EXIT_TIMEOUT_MS = 10_000;
const KILL_AFTER_MS = 3000;
const RETRY_MS = 10;

/** A process shows as exited while its other threads still hold its lock. */
export function isRunning(pid: number): boolean {
  return readStat(pid)?.exited === false || listFolder(`/proc/${pid}/task`).length > 1;
}

export function isHangUp(error: unknown): boolean {
  return codeOf(error) === 'ECONNRESET' || codeOf(error) === 'EPIPE';
}

async function exited(pid: number, timeoutMs = EXIT_TIMEOUT_MS): Promise<void> {
  for (const deadline = Date.now() + timeoutMs; isRunning(pid); await sleep(RETRY_MS)) {
    if (Date.now() > deadline) throw new Error(`the hub (pid ${pid}) has not exited`);
  }
}

/** The hub decides. One that agrees exits without a word, so that nothing can begin in between. */
export async function askToGiveWay(to: 'hand' | 'upgrade'): Promise<void> {
  const socket = await connectIfRunning();
  if (!socket) return;
  const pid = peerPidOf(socket);
  await requestOn(withPatience(socket), 'POST', `/give-way?to=${to}&version=${VERSION}`).catch((error) => {
    if (!isHangUp(error)) throw error;
    return exited(pid);
  });
  socket.destroy();
}

/** One that was started with another XDG_RUNTIME_DIR has another socket, but keeps this user's next hub out. */
function lockHolder(): number | undefined {
  const pid = Number(attempt(() => readSmallFile(hubLockPath())));
  const files = `/proc/${pid}/fd`;
  return listFolder(files).some((fd) => isSameFile(hubLockPath(), `${files}/${fd}`)) ? pid : undefined;
}

export async function stop(): Promise<void> {
  const socket = await connectIfRunning();
  const pid = socket ? peerPidOf(socket) : lockHolder();
  socket?.destroy();
  if (pid === undefined) return console.log('no hub is running');
  // The kernel gives 0, which would name our own process group.
  if (pid <= 0) throw new Error('the hub runs outside this sandbox');
  process.kill(pid, 'SIGTERM');
  // A stuck hub never hears that. Killing it loses nothing that it has acknowledged.
  await exited(pid, KILL_AFTER_MS).catch(() => {
    process.kill(pid, 'SIGKILL');
    return exited(pid);
  });
  console.log(`stopped the hub (pid ${pid})`);
}
