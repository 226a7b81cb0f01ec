/** A process named by pid and start time, so that a reused pid is never signalled. */
import { attempt } from '../../seams/process/files.ts';
import { readStat } from '../../seams/process/proc.ts';
import { readNote } from './files.ts';

export interface ProcessId {
  readonly pid: number;
  /** Field 22 of its stat file. */
  readonly started: string;
}

export function identify(pid: number): ProcessId | undefined {
  const stat = readStat(pid);
  return stat && !stat.exited ? { pid, started: stat.startTicks } : undefined;
}

export function isAlive({ pid, started }: ProcessId): boolean {
  return identify(pid)?.started === started;
}

export function formatId({ pid, started }: ProcessId): string {
  return `${pid} ${started}`;
}

export function isSameProcess(one: ProcessId, other: ProcessId | undefined): boolean {
  return one.pid === other?.pid && one.started === other.started;
}

/** Reads `PID START [WORD]`. Nothing unless that process still runs. */
export function readProcessNote(path: string): (ProcessId & { readonly word?: string }) | undefined {
  const [, pid, started = '', word] = /^(\d+) (\d+)(?:\s+(\S+))?/.exec(readNote(path)) ?? [];
  const note = { pid: Number(pid), started, word };
  return pid && isAlive(note) ? note : undefined;
}

export function sendSignals(target: ProcessId, ...signals: (NodeJS.Signals | number)[]): void {
  if (signals.length === 0 || !isAlive(target)) return;
  for (const signal of signals) attempt(() => process.kill(target.pid, signal));
}

/** A signal that a process does not catch would kill it. */
export function catchesSignal({ pid }: ProcessId, signal: number): boolean {
  const mask = /^SigCgt:\s*([0-9a-f]+)/m.exec(readNote(`/proc/${pid}/status`))?.[1] ?? '0';
  return ((BigInt(`0x${mask}`) >> BigInt(signal - 1)) & 1n) === 1n;
}
