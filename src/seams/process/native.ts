import { createRequire } from 'node:module';
import type { Socket } from 'node:net';
import { getSystemErrorName } from 'node:util';

/** native/addon.c. A negative number is an errno. */
interface Addon {
  pidfdOpen(pid: number): number;
  processesBetween(first: number, last: number): number[];
  inotifyInit(): number;
  inotifyAdd(fd: number, path: string, mask: number): number;
  inotifyRemove(fd: number, watch: number): number;
  tryLock(fd: number): number;
  peerPid(fd: number): number;
  exchange(path: string, otherPath: string): number;
  listen(path: string): number;
  accept(fd: number): number;
  connect(path: string): number;
  socketPeer(inode: number): number;
  isRawTerminal(fd: number): number;
  signalOnParentDeath(signal: number): number;
  adoptOrphans(): number;
  reapOthers(sparedPid: number): number;
  exec(command: readonly string[]): number;
  bootTime(): number;
  pollStart(fd: number, ready: () => void): object | number;
  pollStop(handle: object): void;
}

// The package's own import map finds it from a bundle and from source alike.
export const addon: Addon = createRequire(import.meta.url)('#addon');

export function checked(result: number, call: string): number {
  if (result >= 0) return result;
  const code = getSystemErrorName(result);
  throw Object.assign(new Error(`${call} failed with ${code}`), { code });
}

export function peerPidOf(socket: Socket): number {
  // Node has no public way to a socket's descriptor.
  return addon.peerPid((socket as Socket & { _handle: { fd: number } })._handle.fd);
}

/** Ends a watch. Safe to call twice. */
export type Stop = () => void;

export function whenReadable(fd: number, ready: () => void): Stop {
  let handle: object | number = addon.pollStart(fd, ready);
  if (typeof handle === 'number') checked(handle, 'uv_poll_init');
  return () => {
    if (typeof handle === 'object') addon.pollStop(handle);
    handle = 0;
  };
}
