import { accessSync, constants } from 'node:fs';
import { join } from 'node:path';
import { codeOf } from '../../protocol/errors.ts';
import { listFolder } from '../process/files.ts';
import { APPEARED, watchFolder } from '../process/folder-watch.ts';
import type { Stop } from '../process/native.ts';
import type { Environment } from '../process/proc.ts';
import { type Backend, type Lookout, type Place, RANKS } from './window-manager.ts';

export interface Candidate extends Place {
  readonly backend: Backend;
  readonly environment: Environment;
}

const MAX_HINTS = 16;

/** Another user's runtime folder, say, in a session started through `su`. Watching it would fall back to polling. */
function isOutOfReach(folder: string): boolean {
  try {
    accessSync(folder, constants.R_OK);
    return false;
  } catch (error) {
    return codeOf(error) !== 'ENOENT';
  }
}

/** Knows where desktops may be, from the daemon's environment and from hints, and says when a new one may be there. */
export class Finder {
  readonly #backends: readonly Backend[];
  readonly #isForced: boolean;
  readonly #appeared: () => void;
  readonly #variables: readonly string[];
  /** The daemon's own comes first. Later ones never outrank earlier ones, so two desktops do not take turns. */
  readonly #environments = new Map<string, Environment>();
  #watches = new Map<string, Stop>();

  constructor(backends: readonly Backend[], isForced: boolean, own: Environment, appeared: () => void) {
    this.#backends = backends;
    this.#isForced = isForced;
    this.#appeared = appeared;
    this.#variables = [...new Set(['XDG_RUNTIME_DIR', ...backends.flatMap(({ variables }) => variables)])];
    this.learn(own);
  }

  /** True if the environment says something new. */
  learn(environment: Environment): boolean {
    const key = this.#variables.map((name) => environment[name]).join('\0');
    if (this.#environments.has(key)) return false;
    const [, oldestHint = ''] = this.#environments.keys();
    if (this.#environments.size > MAX_HINTS) this.#environments.delete(oldestHint);
    this.#environments.set(key, Object.fromEntries(this.#variables.map((name) => [name, environment[name]])));
    return true;
  }

  /** Best first. One socket may come several times, from different environments. */
  candidates(): Candidate[] {
    const earlier = this.#watches;
    this.#watches = new Map();
    const lookout: Lookout = {
      isForced: this.#isForced,
      find: (folder, name) => {
        if (isOutOfReach(folder)) return [];
        const key = `${folder}\0${name}`;
        const matches = (entry: string) => (typeof name === 'string' ? entry === name : name.test(entry));
        // The watch starts before the listing, so that nothing falls between them.
        if (!this.#watches.has(key)) this.#watches.set(key, earlier.get(key) ?? this.#watch(folder, matches));
        earlier.delete(key);
        return listFolder(folder)
          .filter(matches)
          .map((entry) => join(folder, entry));
      },
    };
    const candidates = [...this.#environments.values()].flatMap((environment) =>
      this.#backends.flatMap((backend) =>
        backend.locate(environment, lookout).map((place) => ({ ...place, backend, environment })),
      ),
    );
    for (const stop of earlier.values()) stop();
    return candidates.sort((one, other) => RANKS.indexOf(one.rank) - RANKS.indexOf(other.rank));
  }

  stop(): void {
    for (const stop of this.#watches.values()) stop();
    this.#watches.clear();
  }

  #watch(folder: string, matches: (entry: string) => boolean): Stop {
    return watchFolder(folder, APPEARED, (entry) => {
      if (entry === undefined || matches(entry)) this.#appeared();
    });
  }
}
