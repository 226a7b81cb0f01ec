import { readlinkSync } from 'node:fs';
import { attempt } from '../../process/files.ts';
import type { AgentProcess } from '../agent.ts';
import { codexHome } from './command-line.ts';

/** What it takes to run a session's own Codex again, with its version and its settings. */
export function ownProgram({ pid, environment, cwd }: AgentProcess) {
  const executable = attempt(() => readlinkSync(`/proc/${pid}/exe`));
  const env = { ...environment, CODEX_HOME: codexHome(environment, cwd) };
  return executable ? { executable, options: { cwd: '/', env, killSignal: 'SIGKILL' as const } } : undefined;
}
