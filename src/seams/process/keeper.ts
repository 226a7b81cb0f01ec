/** keeper-main.ts stands above each of the hub's workers, and above all that the worker starts. */
import { join } from 'node:path';
import { DIST } from '../../protocol/installation.ts';
import { readEnvironment, readStat } from './proc.ts';

export const KEEPER = 'switchboard-keeper';

/** The kernel cuts a name short. */
const KEEPER_COMM = KEEPER.slice(0, 15);

/** For Node, to run a command that does not outlive this process. */
export function keeperArguments(mode: 'keep' | 'tie', command: readonly string[]): string[] {
  return [join(DIST, `${KEEPER}.js`), mode, `${process.pid}`, ...command];
}

/** The keepers at or above a process, nearest first. */
export function keepersAbove(pid: number): number[] {
  const keepers: number[] = [];
  for (let stat = readStat(pid); stat; stat = stat.parent > 0 ? readStat(stat.parent) : undefined) {
    if (stat.comm === KEEPER_COMM) keepers.push(stat.pid);
  }
  return keepers;
}

export function isUnderKeeper(pid: number, scope: string): boolean {
  return keepersAbove(pid).some((keeper) => (readEnvironment(keeper)?.SWITCHBOARD_SCOPE ?? '') === scope);
}
