import { type CachedLog, unpack } from './cache.ts';
import { type Request, RequestSet } from './request.ts';

const SLOTS = 2 ** 22;

function slotOf(id: string): number {
  let hash = 0;
  for (let index = 0; index < id.length; index++) hash = Math.imul(hash ^ id.charCodeAt(index), 0x01000193);
  return (hash >>> 4) % SLOTS;
}

/**
 * Each request of these logs once. Nearly all are in one log only, which a table of hashes proves, and these pass
 * straight through: holding every request to compare it took longer than all the rest of a repeat run.
 */
export function* distinctRequests(logs: readonly CachedLog[]): Generator<Request> {
  const sightings = new Uint8ClampedArray(SLOTS);
  const sight = (id: string) => {
    const slot = slotOf(id);
    sightings[slot] = (sightings[slot] ?? 0) + 1;
  };
  const isAlone = (id: string | undefined) => !id || sightings[slotOf(id)] === 1;
  for (const { ids, covers } of logs) {
    for (const id of ids) sight(id);
    for (const id of covers) if (id) sight(id);
  }
  const contested = new RequestSet();
  for (const log of logs) {
    for (const request of unpack(log)) {
      if (isAlone(request.id) && isAlone(request.covers)) yield request;
      else contested.add(request);
    }
  }
  yield* contested.values();
}
