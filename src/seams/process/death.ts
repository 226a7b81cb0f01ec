import { closeSync } from 'node:fs';
import { addon, checked, type Stop, whenReadable } from './native.ts';
import { affordable } from './shortage.ts';

/** Calls `died` once, when the process exits. Throws if the kernel gives no pidfd, or none can be spared. */
export function watchDeath(pid: number, died: () => void): Stop {
  const pidfd = affordable(checked(addon.pidfdOpen(pid), 'pidfd_open'));
  let isOpen = true;
  const stopPolling = whenReadable(pidfd, () => {
    stop();
    died();
  });
  function stop(): void {
    if (!isOpen) return;
    isOpen = false;
    stopPolling();
    closeSync(pidfd);
  }
  return stop;
}
