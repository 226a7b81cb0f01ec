/** The processes that were born since the last call, at a cost that does not grow with the older ones. */
import { openSync, readSync } from 'node:fs';
import { attempt } from './files.ts';
import { addon } from './native.ts';
import { listPids } from './proc.ts';

/** Trying a pid takes a tenth of a microsecond, and listing one in /proc ten times that. */
const MAX_PIDS_TO_TRY = 50_000;
/** A pid is counted slightly before its process can be found. */
const PIDS_TO_TRY_TWICE = 4;

const loadBuffer = Buffer.alloc(128);

export class NewPids {
  /** Most of what an idle daemon does is to read it. A /proc that is mounted with `subset=pid` has none. */
  readonly #loadFile = attempt(() => openSync('/proc/loadavg', 'r'));
  #newest = 0;
  #unfound: number[] = [];
  #listed = new Set<number>();

  /** Every process, after which none is new. */
  all(): number[] {
    this.#newest = this.#readNewest();
    const pids = listPids();
    if (!this.#newest) this.#listed = new Set(pids);
    return pids;
  }

  next(): number[] {
    const last = this.#newest;
    const newest = this.#readNewest();
    if (!newest) {
      const listed = this.#listed;
      return this.all().filter((pid) => !listed.has(pid));
    }
    const born = [...this.#unfound, ...pidsAfter(last, newest)];
    const latest = Array.from({ length: Math.min(newest - last, PIDS_TO_TRY_TWICE) }, (_, index) => newest - index);
    this.#unfound = latest.filter((pid) => !born.includes(pid));
    this.#newest = newest;
    return born;
  }

  /** 0 where the kernel does not tell. */
  #readNewest(): number {
    if (this.#loadFile === undefined) return 0;
    const load = loadBuffer.toString('latin1', 0, readSync(this.#loadFile, loadBuffer, 0, loadBuffer.length, 0));
    return Number(load.slice(load.lastIndexOf(' ')));
  }
}

function pidsAfter(last: number, newest: number): number[] {
  if (newest < last) return listPids().filter((pid) => pid > last || pid <= newest);
  if (newest - last > MAX_PIDS_TO_TRY) return listPids().filter((pid) => pid > last && pid <= newest);
  return addon.processesBetween(last + 1, newest);
}
