/** Which user is at the other end of a connection to 127.0.0.1. TCP has no SO_PEERCRED, but the kernel lists both ends. */
import { readFile } from 'node:fs/promises';
import type { Socket } from 'node:net';
import { endianness } from 'node:os';

/** A socket that is closing is listed as root's, whoever made it. */
const ESTABLISHED = '01';

const known = new WeakMap<Socket, Promise<number | null>>();

function asListed(address: string, port: number): string {
  const bytes = Buffer.from(address.split('.').map(Number));
  if (endianness() === 'LE') bytes.reverse();
  return `${bytes.toString('hex')}:${port.toString(16).padStart(4, '0')}`.toUpperCase();
}

async function lookUp({ remoteAddress, remotePort, localAddress, localPort }: Socket): Promise<number | null> {
  if (!remoteAddress || !remotePort || !localAddress || !localPort) return null;
  const ends = [asListed(remoteAddress, remotePort), asListed(localAddress, localPort)];
  // An IPv6 socket may connect to an IPv4 address, which then ends its own.
  for (const table of ['/proc/net/tcp', '/proc/net/tcp6']) {
    for (const line of (await readFile(table, 'latin1').catch(() => '')).split('\n')) {
      const [, from = '', to = '', state, , , , uid] = line.trim().split(/ +/);
      const isPeer = [from, to].every((end, index) => end.replace(/^0{16}(FFFF0000|0000FFFF)/, '') === ends[index]);
      if (isPeer && state === ESTABLISHED) return Number(uid);
    }
  }
  return null;
}

export function peerUidOf(socket: Socket): Promise<number | null> {
  const uid = known.get(socket) ?? lookUp(socket);
  known.set(socket, uid);
  return uid;
}
