import { readFileSync } from 'node:fs';

/** Page faults of the children that a process has reaped. It grows with every subprocess, however brief. */
export function subprocessFootprint(pid: number): number {
  const stat = readFileSync(`/proc/${pid}/stat`, 'utf8');
  return Number(stat.slice(stat.lastIndexOf(')') + 2).split(' ')[11 - 3]);
}
