/** Starts the shared hub so that it belongs to nobody: it outlives whoever needed it, and is not taken for them. */
import { execFile, spawn } from 'node:child_process';
import { closeSync, existsSync, fstatSync, ftruncateSync, openSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { promisify } from 'node:util';
import { HUB_UNIT } from '../../protocol/hub-client.ts';
import { DIST } from '../../protocol/installation.ts';
import { hubFolder, unitPath } from '../../protocol/paths.ts';
import { makeFolder } from '../../seams/process/files.ts';
import { withoutMarkers } from '../workers/environment.ts';
import { isRunning } from './stop.ts';

const MAX_LOG_BYTES = 1024 * 1024;
const SYSTEMCTL_TIMEOUT_MS = 10_000;

export interface Launch {
  hasExited(): boolean;
  /** Why it may not have started. */
  lastWords(): string;
}

/** Under systemd it also escapes the terminal's cgroup, and has the flags of the unit's drop-in. */
async function throughSystemd(): Promise<Launch | undefined> {
  if (!existsSync(unitPath(HUB_UNIT))) return undefined;
  return promisify(execFile)('systemctl', ['--user', 'start', HUB_UNIT], { timeout: SYSTEMCTL_TIMEOUT_MS }).then(
    () => ({ hasExited: () => false, lastWords: () => `see journalctl --user -e -u ${HUB_UNIT}` }),
    () => undefined,
  );
}

async function detached(): Promise<Launch> {
  makeFolder(hubFolder());
  const logPath = join(hubFolder(), 'hub.log');
  const output = openSync(logPath, 'a', 0o600);
  if (fstatSync(output).size > MAX_LOG_BYTES) ftruncateSync(output);
  const logStart = fstatSync(output).size;
  const command = [process.execPath, join(DIST, 'switchboard-hub.js'), 'serve', '--on-demand'];
  // The shell exits at once. Agents end their servers by walking down the process tree, and callers are named by walking up.
  const shell = spawn('/bin/sh', ['-c', '"$@" >&2 & echo $!', 'sh', ...command], {
    cwd: '/',
    detached: true,
    env: withoutMarkers(process.env),
    stdio: ['ignore', 'pipe', output],
  });
  closeSync(output);
  const pid = Number(shell.stdout && (await text(shell.stdout)));
  return {
    hasExited: () => !isRunning(pid),
    lastWords: () => readFileSync(logPath).subarray(logStart).toString().trim().split('\n').at(-1) || `see ${logPath}`,
  };
}

export async function launchHub(): Promise<Launch> {
  return (await throughSystemd()) ?? detached();
}
