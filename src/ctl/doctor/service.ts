import { existsSync } from 'node:fs';
import { messageOf } from '../../protocol/errors.ts';
import { unitPath } from '../../protocol/paths.ts';
import { attempt } from '../../seams/process/files.ts';
import type { RunningDaemon } from '../setup/running-daemon.ts';
import { DAEMON_UNIT, launcherPath, planServiceFiles, UNITS } from '../setup/service-files.ts';
import { systemctlLine, type UnitState, unitState } from '../setup/systemctl.ts';
import type { Finding } from './finding.ts';

const SETUP = 'switchboard-ctl setup --service';
const subject = 'Service';

const isInstalled = (unit: string) => existsSync(unitPath(unit));

export function startCommand(): string {
  return isInstalled(DAEMON_UNIT) ? systemctlLine(['start', 'switchboard']) : 'switchboard &';
}

export function restartCommand({ pid }: RunningDaemon): string | undefined {
  if (isInstalled(DAEMON_UNIT) && attempt(() => unitState(DAEMON_UNIT))?.isActive) return `${SETUP} --yes`;
  // A new daemon would meet the old one's lock.
  return pid ? `kill ${pid} && sleep 1 && ${startCommand()}` : undefined;
}

function unitFinding(unit: string, { trouble, needsReload, isActive, isEnabled }: UnitState): Finding[] {
  const finding = (state: Finding['state'], what: string, fix?: string) => [
    { subject, state, message: `${unit} ${what}`, fix },
  ];
  if (trouble) return finding('fault', trouble, `journalctl --user -e -u ${unit}`);
  if (needsReload) return finding('note', 'has changed on disk', systemctlLine(['daemon-reload']));
  if (isActive && (isEnabled || unit !== DAEMON_UNIT)) return finding('ok', 'is running');
  if (isEnabled) return finding('note', 'is enabled, but not running', systemctlLine(['start', unit]));
  // Each machine chooses its own renderer, or none, and the hub starts on first use.
  if (unit !== DAEMON_UNIT) return [];
  return finding('note', 'does not start at login', systemctlLine(['enable', unit]));
}

function fileFindings(): Finding[] {
  const plans = planServiceFiles(false);
  // Someone else's unit need not use our files.
  if (plans.some(({ path, obstacle }) => obstacle && path === unitPath(DAEMON_UNIT))) return [];
  const stale = plans.filter(({ path, change }) => change === '~' || (change && path === launcherPath()));
  return stale.map(({ path, change }) => ({
    subject,
    state: path === launcherPath() ? 'fault' : 'note',
    message: `${path} ${change === '+' ? 'is missing' : 'was written for another install'}`,
    fix: SETUP,
  }));
}

export function serviceFindings(): Finding[] {
  if (!isInstalled(DAEMON_UNIT)) {
    return [{ subject, state: 'note', message: 'not installed, so nothing starts the daemon at login', fix: SETUP }];
  }
  try {
    return [...fileFindings(), ...UNITS.filter(isInstalled).flatMap((unit) => unitFinding(unit, unitState(unit)))];
  } catch (error) {
    return [...fileFindings(), { subject, state: 'note', message: `systemd cannot be asked: ${messageOf(error)}` }];
  }
}
