import { existsSync, type FSWatcher, readlinkSync, realpathSync, watch } from 'node:fs';
import { basename, dirname, resolve } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { type Description, describeSession, type Labelled } from '../core/label.ts';
import { projectRootOf, projectsPath, readProjects } from './projects-file.ts';

/** An editor saves in several steps. */
const SETTLE_MS = 30;
/** How long a `git init` can go unnoticed. */
const ROOT_LIFETIME_MS = 10_000;

/** Watches from the nearest folder that exists, so that the path may come, go or be replaced. */
function watchEntry(path: string, touched: () => void): FSWatcher[] {
  const folder = dirname(path);
  if (!existsSync(folder)) return watchEntry(folder, touched);
  const ownNames = [basename(path), basename(folder)];
  try {
    const watcher = watch(folder, { persistent: false }, (_, name) => ownNames.includes(name ?? '') && touched());
    return [watcher.on('error', touched)];
  } catch {
    // The user's inotify limits are used up, which `doctor` reports. The names read at the start still hold.
    return [];
  }
}

/** Where a link leads, as with a dotfiles repository, even while nothing is there. */
export function linkTargets(path: string): string[] {
  try {
    return [existsSync(path) ? realpathSync(path) : resolve(realpathSync(dirname(path)), readlinkSync(path))];
  } catch {
    return [];
  }
}

/** Names sessions by the user's projects.json. Given a listener, it follows that file until it is closed. */
export class Projects {
  readonly #roots = new Map<string, string>();
  #rootsExpireAt = 0;
  #entries;
  #watchers: FSWatcher[] = [];
  #settling: NodeJS.Timeout | undefined;

  constructor(changed?: () => void) {
    if (changed) this.#watch(changed);
    this.#entries = readProjects().entries;
  }

  /** The texts are not sanitised. */
  describe(session: Labelled): Description {
    // The same path on another host may be another project.
    if (session.remote) return describeSession(session, session.cwd);
    const root = this.#rootOf(session.cwd);
    return describeSession(session, root, this.#entries.get(root));
  }

  close(): void {
    clearTimeout(this.#settling);
    for (const watcher of this.#watchers.splice(0)) watcher.close();
  }

  #rootOf(cwd: string): string {
    if (performance.now() > this.#rootsExpireAt) {
      this.#roots.clear();
      this.#rootsExpireAt = performance.now() + ROOT_LIFETIME_MS;
    }
    const root = this.#roots.get(cwd) ?? projectRootOf(cwd);
    this.#roots.set(cwd, root);
    return root;
  }

  #watch(changed: () => void): void {
    const touched = () => {
      clearTimeout(this.#settling);
      this.#settling = setTimeout(() => this.#reload(changed), SETTLE_MS).unref();
    };
    const path = projectsPath();
    const paths = new Set([dirname(path), path, ...linkTargets(path)]);
    this.#watchers = [...paths].flatMap((entry) => watchEntry(entry, touched));
  }

  #reload(changed: () => void): void {
    this.close();
    this.#watch(changed);
    const previous = this.#entries;
    this.#entries = readProjects().entries;
    if (!isDeepStrictEqual(previous, this.#entries)) changed();
  }
}
