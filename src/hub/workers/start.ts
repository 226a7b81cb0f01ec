import type { HubContext } from '../context.ts';
import type { Peers } from '../peers/service.ts';
import { workerActions } from './actions.ts';
import { reportToDaemon } from './daemon-report.ts';
import { Delegation } from './delegation.ts';
import { Pool } from './pool.ts';
import { Results } from './results.ts';

export function startWorkers(hub: HubContext): Pool {
  const pool = new Pool(hub);
  const recovered = pool.tickets.recover();
  // Once the other parts have started, and listen.
  setImmediate(() => {
    for (const ticket of recovered) pool.settled.emit(ticket);
  });
  reportToDaemon(pool, hub.daemon);
  return pool;
}

/** Apart from the workers themselves, since results travel as messages, which in turn reach workers. */
export function startDelegation(hub: HubContext, pool: Pool, peers: Peers): void {
  const results = new Results(hub.store, pool.tickets, peers);
  hub.registry.add(...workerActions(new Delegation(hub, pool, results)));
}
