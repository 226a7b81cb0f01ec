import { tmpdir } from 'node:os';
import { askAt } from '../../protocol/client.ts';
import { codeOf, messageOf } from '../../protocol/errors.ts';
import { runtimeHome } from '../../protocol/paths.ts';
import type { Snapshot } from '../../protocol/snapshot.ts';
import { watchDeath } from '../../seams/process/death.ts';
import { IN } from '../../seams/process/inotify.ts';
import { addon, checked } from '../../seams/process/native.ts';
import { INOTIFY_LIMITS } from '../../seams/process/polling.ts';
import type { Finding } from './finding.ts';

function probe(subject: string, purpose: string, attempt: () => void, limits: typeof INOTIFY_LIMITS = {}): Finding {
  try {
    attempt();
    return { subject, state: 'ok', message: `${purpose} are seen at once` };
  } catch (error) {
    return {
      subject,
      state: 'fault',
      message: `${purpose} are only polled for: ${messageOf(error)}`,
      fix: limits[codeOf(error) ?? '']?.fix,
    };
  }
}

export function kernelFindings(): Finding[] {
  const watchSomething = () =>
    checked(
      addon.inotifyAdd(checked(addon.inotifyInit(), 'inotify_init'), tmpdir(), IN.MOVE_SELF),
      'inotify_add_watch',
    );
  return [
    probe('pidfd', 'exits', () => watchDeath(process.pid, () => {})()),
    probe('inotify', 'launches and status changes', watchSomething, INOTIFY_LIMITS),
  ];
}

export function runtimeFindings(): Finding[] {
  if (runtimeHome()) return [];
  const message = "unset or another user's, so Waybar chips are unavailable and the socket may be in /tmp";
  return [{ subject: 'XDG_RUNTIME_DIR', state: 'note', message }];
}

/** What only the daemon can know. One of another version may not answer. */
export async function standingFindings(socketPath: string): Promise<Finding[]> {
  const { faults = [] } = await askAt(socketPath)({ cmd: 'faults' }).catch(() => ({ faults: [] }));
  return faults.map(({ subject, message, fix }) => ({
    subject: 'Daemon',
    state: 'fault',
    message: `${subject}: ${message} (fix: ${fix})`,
  }));
}

export function desktopFindings({ capabilities }: Snapshot): Finding[] {
  const { wm = 'none', terminal = 'none' } = capabilities ?? {};
  const windows = 'none found, so a jump cannot raise a window';
  return [
    { subject: 'Window manager', state: wm === 'none' ? 'note' : 'ok', message: wm === 'none' ? windows : wm },
    {
      subject: 'Terminals',
      state: terminal === 'none' ? 'note' : 'ok',
      message: terminal === 'none' ? 'none found yet' : terminal,
    },
  ];
}
