/** What git says of one worktree, kept current by file events. */
import { dirname, join } from 'node:path';
import { messageOf } from '../../protocol/errors.ts';
import { attempt } from '../../seams/process/files.ts';
import { ANY_CHANGE, watchFile } from '../../seams/process/folder-watch.ts';
import { IN, watchInode } from '../../seams/process/inotify.ts';
import type { Stop } from '../../seams/process/native.ts';
import { git, gitOrNothing } from '../git/run.ts';
import { inspectWorktree, type Worktree, type WorktreeTruth } from '../git/worktree.ts';
import { Turns } from '../turns.ts';

/** An agent at work writes all the time, so looks are spaced. */
const SETTLE_MS = 100;
const BETWEEN_LOOKS_MS = 1000;
/** inotify's watches are shared with all the user's programs. Past this, a board that is read asks git again. */
const MAX_FOLDERS = 1000;
const TRUSTED_MS = { watched: 60_000, partly: 3000 };

/** Looks that nobody waits for run one at a time, however many worktrees there are. */
const background = new Turns();

export class WorktreeWatch {
  truth?: WorktreeTruth;
  problem?: string;
  readonly #worktree: Worktree;
  readonly #changed: () => void;
  readonly #looks = new Turns();
  #stops: Stop[] = [];
  #timer?: NodeJS.Timeout;
  #lookedAt = Number.NEGATIVE_INFINITY;
  #trustedMs = 0;
  #isStopped = false;

  constructor(worktree: Worktree, changed: () => void) {
    this.#worktree = worktree;
    this.#changed = changed;
  }

  /** For a reader who does not wait. It hears of any difference as a change. */
  recheckIfOld(): void {
    if (performance.now() - this.#lookedAt > this.#trustedMs) this.lookSoon();
  }

  readonly lookSoon = (): void => {
    if (this.#isStopped) return;
    const look = () => {
      this.#timer = undefined;
      return this.#isStopped ? undefined : this.look().catch(() => {});
    };
    const delay = Math.max(SETTLE_MS, this.#lookedAt + BETWEEN_LOOKS_MS - performance.now());
    this.#timer ??= setTimeout(() => void background.take('', look), delay);
  };

  look(): Promise<WorktreeTruth> {
    return this.#looks.take('', async () => {
      const before = JSON.stringify([this.truth, this.problem]);
      this.#lookedAt = performance.now();
      try {
        // First, so that nothing happens unseen between the answer and the watch.
        await this.#watch();
        this.truth = await inspectWorktree(this.#worktree);
        this.problem = this.truth.exists ? undefined : 'its folder has gone';
        return this.truth;
      } catch (error) {
        [this.truth, this.problem] = [undefined, messageOf(error)];
        throw error;
      } finally {
        if (JSON.stringify([this.truth, this.problem]) !== before) this.#changed();
      }
    });
  }

  stop(): void {
    this.#isStopped = true;
    clearTimeout(this.#timer);
    for (const stop of this.#stops) stop();
  }

  /** Those that git does not ignore, outermost first. */
  async #folders(): Promise<string[]> {
    const { path } = this.#worktree;
    const [tracked = '', untracked = ''] = await Promise.all([
      gitOrNothing(path, 'ls-tree', '-r', '-d', '-z', '--name-only', 'HEAD'),
      gitOrNothing(path, 'ls-files', '-z', '--others', '--exclude-standard', '--directory'),
    ]);
    const names = [...tracked.split('\0'), ...untracked.split('\0').filter((name) => name.endsWith('/'))];
    return [...new Set(['', ...names])].sort((a, b) => a.length - b.length).map((name) => join(path, name));
  }

  async #watch(): Promise<void> {
    const { root, path, branch, baseBranch } = this.#worktree;
    this.#trustedMs = TRUSTED_MS.partly;
    const common = await git(root, 'rev-parse', '--path-format=absolute', '--git-common-dir');
    const own = await gitOrNothing(path, 'rev-parse', '--absolute-git-dir');
    const folders = own && own !== common ? [own, ...(await this.#folders())] : [dirname(path)];
    if (this.#isStopped) return;
    const files = [`refs/heads/${branch}`, `refs/heads/${baseBranch}`].map((ref) => join(common, ref));
    const watches = folders
      .slice(0, MAX_FOLDERS)
      .flatMap(
        (folder) => attempt(() => watchInode(folder, ANY_CHANGE | IN.ATTRIB | IN.MOVE_SELF, this.lookSoon)) ?? [],
      );
    if (watches.length === folders.length) this.#trustedMs = TRUSTED_MS.watched;
    const old = this.#stops;
    this.#stops = [...watches, ...files.map((file) => watchFile(file, ANY_CHANGE, this.lookSoon))];
    for (const stop of old) stop();
  }
}
