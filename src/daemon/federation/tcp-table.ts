/** This machine's TCP connections, spelled so that an `SSH_CONNECTION` can be found among them. */
import { readFile } from 'node:fs/promises';
import { isIPv4, SocketAddress } from 'node:net';
import { attempt } from '../../seams/process/files.ts';

const ESTABLISHED = /^ *\d+: (\w+):(\w+) (\w+):(\w+) 01 (?:\S+ +){5}(\d+)/gm;

function canonical(address: string): string {
  if (isIPv4(address)) return address;
  const parsed = attempt(() => new SocketAddress({ address: address.replace(/%.*/, ''), family: 'ipv6' }));
  return parsed?.address.replace(/^::ffff:(?=.*\.)/, '') ?? '';
}

/** The kernel prints an address as 32-bit words, in the machine's byte order. */
function addressOf(hex: string): string {
  const words = Uint32Array.from(hex.match(/.{8}/g) ?? [], (word) => Number.parseInt(word, 16));
  const bytes = Buffer.from(words.buffer);
  return bytes.length === 4 ? bytes.join('.') : canonical(bytes.toString('hex').replace(/.{4}(?!$)/g, '$&:'));
}

/** From `CLIENT PORT SERVER PORT`. */
export function connectionKey(connection: string): string {
  const [client = '', clientPort, server = '', serverPort] = connection.split(' ');
  return `${canonical(client)} ${clientPort} ${canonical(server)} ${serverPort}`;
}

/** Socket inodes, by `connectionKey`. */
export function parseTcpTable(table: string): Map<string, number> {
  const end = (address = '', port = '') => `${addressOf(address)} ${Number.parseInt(port, 16)}`;
  return new Map(
    [...table.matchAll(ESTABLISHED)].map(([, own, ownPort, peer, peerPort, inode]) => [
      `${end(own, ownPort)} ${end(peer, peerPort)}`,
      Number(inode),
    ]),
  );
}

/** Off the main thread, since the kernel walks its whole hash table for each. A kernel may have no IPv6. */
export async function readTcpTable(): Promise<Map<string, number>> {
  const tables = ['tcp', 'tcp6'].map((name) => readFile(`/proc/net/${name}`, 'latin1').catch(() => ''));
  return parseTcpTable((await Promise.all(tables)).join('\n'));
}
