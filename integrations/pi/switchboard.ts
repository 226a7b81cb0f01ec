/** The pi extension. */
import { linkToDaemon } from '../shared/daemon-link.ts';
import type { ExtensionApi } from './events.ts';
import { PiTracker } from './tracker.ts';

/** pi evaluates this file again for each session, and the process must keep to one connection. */
const TRACKER = Symbol.for('switchboard.pi');
const shared = globalThis as { [TRACKER]?: PiTracker };

export default function switchboard(api: ExtensionApi): void {
  const tracker: PiTracker = shared[TRACKER] ?? new PiTracker(linkToDaemon('pi', (...order) => tracker.obey(...order)));
  shared[TRACKER] = tracker;
  tracker.attach(api);
}
