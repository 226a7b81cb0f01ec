import { LockHeldError } from '../../seams/process/lock.ts';
import { brokerLock } from './broker.ts';
import { stopRecordedBar } from './split-bar.ts';

/** A running broker has seen every change by itself. With none, a bar that is still up shows stale colours. */
export async function reconcile(): Promise<void> {
  try {
    brokerLock().hold();
  } catch (error) {
    if (error instanceof LockHeldError) return;
    throw error;
  }
  await stopRecordedBar();
}
