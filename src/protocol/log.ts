import { constants, fstatSync, openSync, writeSync } from 'node:fs';
import { Socket } from 'node:net';
import { printable } from '../core/text.ts';
import type { StandingFault } from './diagnosis.ts';

const STDERR = 2;
let sink: number | undefined;

/** A stderr that refuses a line when it is full or stopped with Ctrl-S, where the usual one would freeze the daemon. */
function openSink(): number {
  const stderr = fstatSync(STDERR);
  // Wrapping a socket makes it non-blocking. A terminal or pipe is shared with others, so it is opened afresh.
  if (stderr.isSocket()) new Socket({ fd: STDERR, readable: false }).unref();
  if (stderr.isSocket() || stderr.isFile()) return STDERR;
  return openSync(`/proc/self/fd/${STDERR}`, constants.O_WRONLY | constants.O_NONBLOCK | constants.O_NOCTTY);
}

/** One line on stderr. Never pass it prompts, replies or tool input. */
export function log(message: string): void {
  try {
    sink ??= openSink();
  } catch {
    sink = STDERR;
  }
  try {
    writeSync(sink, `${new Date().toISOString()} ${printable(message)}\n`);
  } catch {
    // Nobody is reading.
  }
}

/** Some are about a process or folder that goes away, and are never cleared. */
const MAX_STANDING = 256;
const standing = new Map<string, { message: string; fix?: string }>();

/** Logs a fault that is retried once, not at every attempt. With a `fix`, `doctor` shows it until it is cleared. */
export function logFault(subject: string, message: string, fix?: string): void {
  if (standing.get(subject)?.message !== message) log(`${subject}: ${message}${fix ? ` (fix: ${fix})` : ''}`);
  standing.set(subject, { message, fix });
  if (standing.size > MAX_STANDING) standing.delete([...standing].find(([, fault]) => !fault.fix)?.[0] ?? subject);
}

export function standingFaults(): StandingFault[] {
  return [...standing].flatMap(([subject, { message, fix }]) => (fix ? [{ subject, message, fix }] : []));
}

export function clearFault(subject: string): void {
  if (standing.delete(subject)) log(`${subject}: working again`);
}
