/** The user's service manager. */
import { spawnSync } from 'node:child_process';
import { codeOf } from '../../protocol/errors.ts';

const TIMEOUT_MS = 30_000;

export interface UnitState {
  readonly isEnabled: boolean;
  readonly isActive: boolean;
  /** Why it does not run although it should. */
  readonly trouble?: string;
  /** Its file has changed since the manager read it. */
  readonly needsReload: boolean;
}

export function systemctlLine(args: readonly string[]): string {
  return ['systemctl', '--user', ...args].join(' ');
}

export function systemctl(args: readonly string[]): string {
  const { status, stdout, stderr, error } = spawnSync('systemctl', ['--user', ...args], {
    encoding: 'utf8',
    timeout: TIMEOUT_MS,
  });
  if (error) throw new Error(codeOf(error) === 'ENOENT' ? 'systemctl is not installed' : error.message);
  if (status !== 0) throw new Error(stderr.trim().split('\n')[0] || `systemctl exited with ${status}`);
  return stdout;
}

/** Throws if there is no manager to ask. */
export function unitState(unit: string): UnitState {
  const names = 'LoadState,ActiveState,SubState,UnitFileState,NeedDaemonReload,Result,ExecMainStatus';
  const lines = systemctl(['show', `--property=${names}`, unit]).split('\n');
  const shown: Record<string, string | undefined> = Object.fromEntries(lines.map((line) => line.split('=')));
  const cause = shown.Result === 'exit-code' ? `exit status ${shown.ExecMainStatus}` : shown.Result;
  const troubles = [
    (shown.LoadState === 'bad-setting' || shown.LoadState === 'error') && 'cannot be loaded',
    shown.ActiveState === 'failed' && `has failed (${cause})`,
    shown.SubState === 'auto-restart' && `keeps restarting (${cause})`,
  ];
  return {
    isEnabled: shown.UnitFileState === 'enabled',
    isActive: shown.ActiveState === 'active',
    trouble: troubles.find(Boolean) || undefined,
    needsReload: shown.NeedDaemonReload === 'yes' || shown.LoadState === 'not-found',
  };
}
