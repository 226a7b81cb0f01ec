import { closeSync, openSync, readSync } from 'node:fs';
import { attempt } from './files.ts';
import { affordable } from './shortage.ts';

/** Covers the pid, the name and the state, and ends before the counters that change all the time. */
const head = Buffer.alloc(32);

/** Tells whether a process's name or state may have changed, for a fraction of what reading its stat costs. */
export class StateProbe {
  readonly #fd: number | undefined;
  #last: string | undefined;

  constructor(pid: number) {
    this.#fd = attempt(() => affordable(openSync(`/proc/${pid}/stat`, 'r')));
  }

  hasChanged(): boolean {
    const fd = this.#fd;
    const last = this.#last;
    this.#last =
      fd === undefined ? undefined : attempt(() => head.toString('latin1', 0, readSync(fd, head, 0, head.length, 0)));
    return this.#last === undefined || this.#last !== last;
  }

  close(): void {
    if (this.#fd !== undefined) closeSync(this.#fd);
  }
}
