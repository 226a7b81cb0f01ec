import { once } from 'node:events';
import { existsSync, lstatSync, unlinkSync } from 'node:fs';
import { createServer, type Server, type Socket } from 'node:net';
import { connect } from '../protocol/client.ts';
import { messageOf } from '../protocol/errors.ts';
import { logFault } from '../protocol/log.ts';
import { VANISHED, watchFile } from '../seams/process/folder-watch.ts';
import { type Lock, LockHeldError } from '../seams/process/lock.ts';

const REBIND_DELAY_MS = 100;

/** Removes the socket that a killed daemon left. The lock cannot speak for a daemon of another implementation. */
export async function clearStaleSocket(path: string): Promise<void> {
  const existing = lstatSync(path, { throwIfNoEntry: false });
  if (!existing) return;
  if (!existing.isSocket()) throw new Error(`${path} exists and is not a socket`);
  const answered = await connect(path).then(
    (socket) => socket.destroy(),
    () => undefined,
  );
  if (answered) throw new LockHeldError('it answers on the socket');
  unlinkSync(path);
}

/** Listens on the socket, and again if its file is deleted. Returns what removes it. */
export async function listen(path: string, lock: Lock, accept: (socket: Socket) => void): Promise<() => void> {
  let server: Server | undefined;
  let rebind: NodeJS.Timeout | undefined;

  async function bind(): Promise<void> {
    server?.close();
    lock.hold();
    // A client may close its side once it has asked, and still expect the reply.
    server = createServer({ allowHalfOpen: true }, accept);
    const umask = process.umask(0o177);
    server.listen({ path });
    process.umask(umask);
    await once(server, 'listening');
    server.on('error', (error) => logFault(path, messageOf(error)));
  }

  await bind();
  watchFile(path, VANISHED, () => {
    clearTimeout(rebind);
    rebind = setTimeout(() => {
      if (!existsSync(path)) bind().catch((error) => logFault(path, `cannot listen again: ${messageOf(error)}`));
    }, REBIND_DELAY_MS);
  });
  return () => void server?.close();
}
