import { readConfig } from '../../protocol/config.ts';
import { probeServer } from '../../seams/notify/probe.ts';
import type { Finding } from './finding.ts';

/** Never a fault: Switchboard is as useful on a machine with no desktop. */
export async function notificationFinding(): Promise<Finding> {
  const subject = 'Notifications';
  const { desktop, on } = (await readConfig()).config.notifications;
  if (!desktop || on.length === 0)
    return { subject, state: 'ok', message: 'turned off for the desktop in config.json' };
  const probe = await probeServer();
  if ('fault' in probe) return { subject, state: 'note', message: `none can be shown: ${probe.fault}` };
  return probe.hasButtons
    ? { subject, state: 'ok', message: probe.name }
    : { subject, state: 'note', message: `${probe.name}, which has no buttons to jump or answer with` };
}
