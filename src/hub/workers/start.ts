import type { HubContext } from '../context.ts';
import { Pool } from './pool.ts';

export function startWorkers(hub: HubContext): Pool {
  const pool = new Pool(hub);
  const recovered = pool.tickets.recover();
  // Once the other parts have started, and listen.
  setImmediate(() => {
    for (const ticket of recovered) pool.settled.emit(ticket);
  });
  return pool;
}
