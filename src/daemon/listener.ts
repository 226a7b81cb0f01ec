import { closeSync, lstatSync, rmSync, unlinkSync } from 'node:fs';
import { connect } from '../protocol/client.ts';
import { codeOf, messageOf } from '../protocol/errors.ts';
import { clearFault, logFault } from '../protocol/log.ts';
import { refuseForeign } from '../protocol/paths.ts';
import { keepListening } from '../seams/process/keep-listening.ts';
import { type Lock, LockHeldError } from '../seams/process/lock.ts';
import { addon, checked, type Stop, whenReadable } from '../seams/process/native.ts';

const RETRY_MS = 100;

/** Removes the socket that a killed daemon left. The lock cannot speak for a daemon of another implementation. */
export async function clearStaleSocket(path: string): Promise<void> {
  const existing = lstatSync(path, { throwIfNoEntry: false });
  if (!existing) return;
  refuseForeign(path, existing);
  if (!existing.isSocket()) throw new Error(`${path} exists and is not a socket`);
  const answered = await connect(path).then(
    (socket) => socket.destroy(),
    () => undefined,
  );
  if (answered) throw new LockHeldError('it answers on the socket');
  unlinkSync(path);
}

function acceptOn(path: string, accepted: (fd: number) => void): Stop {
  const umask = process.umask(0o177);
  const result = addon.listen(path);
  process.umask(umask);
  const fd = checked(result, `listening on ${path}`);
  let stopPolling = whenReadable(fd, acceptOne);

  function acceptOne(): void {
    let client: number;
    try {
      client = checked(addon.accept(fd), 'accept');
    } catch (error) {
      if (codeOf(error) === 'EAGAIN') return;
      // Out of descriptors, the socket stays readable, and polling on would spin.
      logFault(path, `${messageOf(error)}; clients wait until it works again`);
      stopPolling();
      const timer = setTimeout(() => {
        stopPolling = whenReadable(fd, acceptOne);
      }, RETRY_MS);
      stopPolling = () => clearTimeout(timer);
      return;
    }
    clearFault(path);
    accepted(client);
  }

  return () => {
    stopPolling();
    closeSync(fd);
  };
}

/** Listens on the socket, and again if its file is deleted. Returns what removes it. */
export function listen(path: string, lock: Lock, accepted: (fd: number) => void): Stop {
  let stopAccepting = acceptOn(path, accepted);
  const stopWatching = keepListening(path, () => {
    lock.hold();
    const stopOld = stopAccepting;
    stopAccepting = acceptOn(path, accepted);
    stopOld();
  });
  return () => {
    stopWatching();
    rmSync(path, { force: true });
  };
}
