import { tmpdir } from 'node:os';
import { codeOf, messageOf } from '../../protocol/errors.ts';
import type { Snapshot } from '../../protocol/snapshot.ts';
import { watchDeath } from '../../seams/process/death.ts';
import { IN } from '../../seams/process/inotify.ts';
import { addon, checked } from '../../seams/process/native.ts';
import type { Finding } from './finding.ts';

const INOTIFY_FIXES: Readonly<Record<string, string>> = {
  ENOSPC: 'sudo sysctl fs.inotify.max_user_watches=524288',
  EMFILE: 'sudo sysctl fs.inotify.max_user_instances=1024',
};

function probe(
  subject: string,
  purpose: string,
  attempt: () => void,
  fixes: Readonly<Record<string, string>> = {},
): Finding {
  try {
    attempt();
    return { subject, state: 'ok', message: `${purpose} are seen at once` };
  } catch (error) {
    return {
      subject,
      state: 'fault',
      message: `${purpose} are only polled for: ${messageOf(error)}`,
      fix: fixes[codeOf(error) ?? ''],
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
    probe('inotify', 'launches and status changes', watchSomething, INOTIFY_FIXES),
  ];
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
