/** The bar that runs this program, and how to make sure that it has seen the last change. */
import { readStat } from '../seams/process/proc.ts';
import type { ChipRow } from './chips.ts';
import { identify, type ProcessId } from './display/process-id.ts';

/** This process's parent, or the parent of its shell, if that is the named program. */
export function hostBar(name: string): ProcessId | undefined {
  const parent = readStat(process.ppid);
  const host = [parent, parent && readStat(parent.parent)].find((stat) => stat?.comm.includes(name));
  return host && identify(host.pid);
}

/** Returns what runs the action after each delay. A new call starts the delays over. */
export function delayed(delaysMs: readonly number[], action: () => void): () => void {
  let timers: NodeJS.Timeout[] = [];
  return () => {
    for (const timer of timers) clearTimeout(timer);
    timers = delaysMs.map((delay) => setTimeout(action, delay));
  };
}

/** `echoesMs` is for a bar that can miss the last of several quick lines. */
export function printChanges(render: (row: ChipRow) => string, echoesMs: readonly number[] = []) {
  let current: string | undefined;
  const print = () => process.stdout.write(`${current}\n`);
  const echo = delayed(echoesMs, print);
  return (row: ChipRow): void => {
    const line = render(row);
    if (line === current) return;
    current = line;
    print();
    echo();
  };
}
