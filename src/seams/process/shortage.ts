/** Running out of file descriptors: keeping some in reserve, and catching up on what could not be read. */
import { closeSync, openSync, readFileSync } from 'node:fs';
import { codeOf } from '../../protocol/errors.ts';
import { clearFault, logFault } from '../../protocol/log.ts';

const SUBJECT = 'file descriptors';
export const SHORTAGE_FIX = 'raise the limit (`ulimit -Hn`, or LimitNOFILE in a systemd unit) and restart the daemon';
/** For reading /proc and the agents' files, writing state.json and answering hooks. */
const RESERVE = 24;
/** Node itself holds about this many, so no limit that it runs under is nearer. */
const ALWAYS_AFFORDABLE = 16;
const RETRY_MS = 250;

const listeners = new Set<() => void>();
let retry: NodeJS.Timeout | undefined;

export function isShortage(error: unknown): boolean {
  return codeOf(error) === 'EMFILE' || codeOf(error) === 'ENFILE';
}

let limit = 0;

/** Whether holding the descriptor for long would eat into the reserve. The kernel hands out the lowest free number. */
export function isScarce(fd: number): boolean {
  if (fd < Math.max(ALWAYS_AFFORDABLE, limit - RESERVE)) return false;
  try {
    limit = Number(/^Max open files +(\d+)/m.exec(readFileSync('/proc/self/limits', 'latin1'))?.[1]);
    return fd >= limit - RESERVE;
  } catch (error) {
    return isShortage(error);
  }
}

/** Returns the descriptor, or closes it and throws as if there had been none. */
export function affordable(fd: number): number {
  if (!isScarce(fd)) return fd;
  closeSync(fd);
  throw Object.assign(new Error(`nearly all ${limit} file descriptors are in use`), { code: 'EMFILE' });
}

/** `catchUp` is called when files can be opened again, after a time in which they could not. */
export function afterShortage(catchUp: () => void): () => void {
  listeners.add(catchUp);
  return () => void listeners.delete(catchUp);
}

function recover(): void {
  retry = undefined;
  try {
    closeSync(openSync('/dev/null', 'r'));
  } catch (error) {
    noteFailure(error);
  }
  for (const catchUp of [...listeners]) if (!retry && listeners.has(catchUp)) catchUp();
  if (!retry) clearFault(SUBJECT);
}

/** Hears of every failed read, since its caller will take the file for missing. */
export function noteFailure(error: unknown): void {
  if (retry || !isShortage(error) || !(error as NodeJS.ErrnoException).syscall) return;
  logFault(SUBJECT, `none are left (${codeOf(error)}), so statuses stand still until some are free`, SHORTAGE_FIX);
  retry = setTimeout(recover, RETRY_MS).unref();
}
