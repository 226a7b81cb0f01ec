import { writeSync } from 'node:fs';
import { printable } from '../core/text.ts';

/** One line on stderr. Never pass it prompts, replies or tool input. */
export function log(message: string): void {
  try {
    writeSync(2, `${new Date().toISOString()} ${printable(message)}\n`);
  } catch {
    // The terminal that started the daemon may be gone.
  }
}

const standing = new Map<string, string>();

/** Logs a fault that is retried once, not at every attempt. */
export function logFault(subject: string, message: string): void {
  if (standing.get(subject) !== message) log(`${subject}: ${message}`);
  standing.set(subject, message);
}

export function clearFault(subject: string): void {
  if (standing.delete(subject)) log(`${subject}: working again`);
}
