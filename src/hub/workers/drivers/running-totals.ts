import type { Billable } from '../../../history/pricing/billable.ts';
import { USAGE_KEYS } from '../../../history/usage/tokens.ts';

/** For an agent that reports what it has spent in all. */
export class RunningTotals {
  readonly #last = new Map<string, Billable>();

  /** What has been added to the total of that name. One that has shrunk was started afresh. */
  since(name: string, total: Billable): Billable {
    const last = this.#last.get(name);
    this.#last.set(name, total);
    const added = (now = 0, before = 0) => (now >= before ? now - before : now);
    return {
      identity: total.identity,
      usage: Object.fromEntries(USAGE_KEYS.map((key) => [key, added(total.usage[key], last?.usage[key])])),
      reportedUsd: added(total.reportedUsd, last?.reportedUsd),
    };
  }
}
