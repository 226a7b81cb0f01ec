/** What a process holds open: pty masters and Unix sockets. */
import { readFileSync, readlinkSync } from 'node:fs';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { attempt, listFolder, readSmallFile } from '../process/files.ts';
import { addon, checked } from '../process/native.ts';
import { listPids } from '../process/proc.ts';

export interface UnixSocket {
  readonly inode: number;
  /** An abstract name starts with `@`. An accepted connection carries its listener's path. */
  readonly path: string;
  readonly isListening: boolean;
}

const ACCEPTS_CONNECTIONS = 0x10000;
const SEARCH_SLICE_MS = 1;

function descriptorsOf(pid: number): { fd: string; target: string }[] {
  const folder = `/proc/${pid}/fd`;
  return listFolder(folder).map((fd) => ({ fd, target: attempt(() => readlinkSync(`${folder}/${fd}`)) ?? '' }));
}

/** The ttys whose master side the process holds. */
export function mastersOf(pid: number): string[] {
  const ttys = descriptorsOf(pid)
    .filter(({ target }) => target.endsWith('/ptmx'))
    .flatMap(
      ({ fd }) => attempt(() => /^tty-index:\s*(\d+)/m.exec(readSmallFile(`/proc/${pid}/fdinfo/${fd}`))?.[1]) ?? [],
    )
    .map((index) => `/dev/pts/${index}`);
  return [...new Set(ttys)];
}

export function socketInodesOf(pid: number): number[] {
  return descriptorsOf(pid).flatMap(({ target }) =>
    target.startsWith('socket:[') ? [Number(target.slice(8, -1))] : [],
  );
}

/** The named rows of /proc/net/unix. */
export function parseSocketTable(table: string): UnixSocket[] {
  return [...table.matchAll(/^\w+: \w+ \w+ (\w+) \w+ \w+ +(\d+) ([^\n]+)/gm)].map(
    ([, flags = '', inode, path = '']) => ({
      inode: Number(inode),
      path,
      isListening: (Number.parseInt(flags, 16) & ACCEPTS_CONNECTIONS) !== 0,
    }),
  );
}

export function namedSocketsOf(pid: number): UnixSocket[] {
  const held = new Set(socketInodesOf(pid));
  const table = attempt(() => readFileSync(`/proc/${pid}/net/unix`, 'utf8')) ?? '';
  return parseSocketTable(table).filter(({ inode }) => held.has(inode));
}

/** Where the process listens, as paths that work from here. */
export function listenersOf(pid: number): string[] {
  return namedSocketsOf(pid)
    .filter(({ isListening }) => isListening)
    .map(({ path }) => (/^[/@]/.test(path) ? path : `/proc/${pid}/cwd/${path}`));
}

/** The inode of the socket at the other end, or 0 if that has closed. */
export function peerOf({ inode }: UnixSocket): number {
  return checked(addon.socketPeer(inode), 'asking the kernel for a socket peer (unix_diag)');
}

/** Visits processes, newest first, until `visit` returns true. It gives way to hooks and jumps as it goes. */
export async function searchProcesses(visit: (pid: number) => boolean): Promise<void> {
  let sliceEnd = performance.now() + SEARCH_SLICE_MS;
  for (const pid of listPids().sort((a, b) => b - a)) {
    if (visit(pid)) return;
    if (performance.now() < sliceEnd) continue;
    await nextTurn();
    sliceEnd = performance.now() + SEARCH_SLICE_MS;
  }
}
