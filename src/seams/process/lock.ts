import { closeSync, constants, fstatSync, ftruncateSync, lstatSync, openSync, writeSync } from 'node:fs';
import { dirname } from 'node:path';
import { codeOf } from '../../protocol/errors.ts';
import { refuseForeign } from '../../protocol/paths.ts';
import { attempt, isSameFile, makeFolder, readSmallFile } from './files.ts';
import { addon, checked } from './native.ts';

export class LockHeldError extends Error {}

/** An flock, which the kernel releases however its holder dies. */
export class Lock {
  readonly #path: string;
  #fd: number | undefined;

  constructor(path: string) {
    this.#path = path;
  }

  /** Takes the lock, again if its file was deleted. Throws LockHeldError, naming the holder's pid. */
  hold(): void {
    if (this.#fd !== undefined && isSameFile(this.#path, `/proc/self/fd/${this.#fd}`)) return;
    makeFolder(dirname(this.#path));
    refuseForeign(this.#path, lstatSync(this.#path, { throwIfNoEntry: false }));
    const fd = openSync(this.#path, constants.O_RDWR | constants.O_CREAT | constants.O_NOFOLLOW, 0o600);
    try {
      refuseForeign(this.#path, fstatSync(fd));
      checked(addon.tryLock(fd), `locking ${this.#path}`);
      ftruncateSync(fd);
      // Only for the message, so a full disk is no obstacle.
      attempt(() => writeSync(fd, String(process.pid)));
    } catch (error) {
      closeSync(fd);
      throw codeOf(error) === 'EAGAIN' ? new LockHeldError(`pid ${readSmallFile(this.#path) || 'unknown'}`) : error;
    }
    if (this.#fd !== undefined) closeSync(this.#fd);
    this.#fd = fd;
  }
}
