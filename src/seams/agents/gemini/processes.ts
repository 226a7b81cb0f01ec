import { attempt, readSmallFile } from '../../process/files.ts';
import { readEnvironment, readImage, readStat, startTimeOf } from '../../process/proc.ts';
import type { ProcessStat } from '../../process/stat.ts';
import type { AgentProcess } from '../agent.ts';
import { isRelaunched } from './command-line.ts';

/** Node starts every child from its main thread. */
function childrenOf(pid: number): ProcessStat[] {
  const pids = attempt(() => readSmallFile(`/proc/${pid}/task/${pid}/children`))?.match(/\d+/g) ?? [];
  return pids.flatMap((child) => readStat(Number(child)) ?? []).filter(({ exited }) => !exited);
}

/** The process that does the work: the row's relaunched child, unless relaunching is turned off. */
export function workerOf({ pid, environment }: AgentProcess): ProcessStat | undefined {
  if (environment.GEMINI_CLI_NO_RELAUNCH) return readStat(pid);
  return childrenOf(pid).find((child) => isRelaunched(readEnvironment(child.pid) ?? {}));
}

export interface Subprocess {
  readonly startedAt: number;
  readonly commandLine: string;
}

export function subprocessesOf(process: AgentProcess): Subprocess[] | undefined {
  const worker = workerOf(process);
  return (
    worker &&
    childrenOf(worker.pid).map((child) => ({
      startedAt: startTimeOf(child),
      commandLine: readImage(child)?.argv.join(' ') ?? '',
    }))
  );
}
