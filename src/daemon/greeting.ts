/** A new connection. The relay's request has usually arrived whole, and a stream would double what it costs. */
import { closeSync, readSync, writeSync } from 'node:fs';
import { Socket } from 'node:net';
import { parseJsonOrNothing } from '../protocol/json.ts';
import { attempt } from '../seams/process/files.ts';
import { addon, type Stop, whenReadable } from '../seams/process/native.ts';
import { isScarce, SHORTAGE_FIX } from '../seams/process/shortage.ts';
import { HOLDING } from './caller.ts';
import { Connection } from './connection.ts';
import { errorLine, respond, type Service } from './service.ts';

const RELAY_REQUEST_START = '{"cmd":"run",';
const RATION_MS = 500;
const firstChunk = Buffer.allocUnsafeSlow(64 * 1024);

function streamOf(fd: number): Socket {
  // A client may close its side once it has asked, and still expect the reply.
  const socket = new Socket({ fd, allowHalfOpen: true });
  return socket.on('error', () => socket.destroy());
}

/** Clients that stay must not take the descriptors that hooks and state.json need. One question is still answered. */
function rationed(fd: number): Socket {
  const socket = streamOf(fd);
  if (!isScarce(fd)) return socket;
  setTimeout(() => {
    if (socket.writable)
      socket.write(errorLine(`the daemon has too few file descriptors to keep this connection; ${SHORTAGE_FIX}`));
    socket.destroy();
  }, RATION_MS);
  return socket;
}

async function replyAndClose(fd: number, request: unknown, service: Service, pid: number): Promise<void> {
  let stopWatching: Stop | undefined;
  function awaitDeparture(): AbortSignal {
    const departure = new AbortController();
    attempt(() => writeSync(fd, HOLDING));
    // The relay sends nothing more, so readable means closed.
    stopWatching = whenReadable(fd, () => departure.abort());
    return departure.signal;
  }
  const response = await respond(request, service, { pid, awaitDeparture });
  stopWatching?.();
  const reply = Buffer.from('reply' in response ? response.reply : '');
  const written = attempt(() => writeSync(fd, reply)) ?? reply.length;
  if (written === reply.length) closeSync(fd);
  else streamOf(fd).resume().end(reply.subarray(written));
}

export function greet(fd: number, service: Service): void {
  const caller = addon.peerPid(fd);
  const length = attempt(() => readSync(fd, firstChunk, 0, firstChunk.length, null)) ?? 0;
  const text = firstChunk.toString('utf8', 0, length);
  const request = text.startsWith(RELAY_REQUEST_START) && text.endsWith('\n') && parseJsonOrNothing(text);
  if (request) void replyAndClose(fd, request, service, caller);
  else new Connection(rationed(fd), service, caller).receive(Buffer.from(firstChunk.subarray(0, length)));
}
