/** Worktrees in a repository's `.switchboard/worktrees`, each on a branch of its own. */
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { counted } from '../../core/text.ts';
import { HubError } from '../errors.ts';
import { Turns } from '../turns.ts';
import { keepIgnored, submodulesOf, unpushedSubmodules } from './leftovers.ts';
import { makeIgnoredFolder } from './own-folder.ts';
import { commitOf, currentBranch, dirtyPaths, repositoryRoot, tipOfBranch } from './repository.ts';
import { git, tryGit } from './run.ts';

export interface Worktree {
  /** The repository's main checkout. */
  readonly root: string;
  readonly path: string;
  readonly branch: string;
  /** What it was made from and is merged into. A commit, if that was a detached HEAD. */
  readonly baseBranch: string;
}

export interface WorktreeTruth {
  /** False once its folder has gone. Its branch may still hold commits. */
  readonly exists: boolean;
  /** The commit that its branch is at. */
  readonly head: string | null;
  /** Commits on its branch, or checked out in it, that the base lacks. */
  readonly ahead: number;
  /** Paths with uncommitted changes. */
  readonly dirty: readonly string[];
}

/** Two of git's worktree commands at once can read each other's half-written files. */
const repositories = new Turns();

/** Safe as a file name and as a branch name. Empty if the text has no letter or digit. */
export function slugOf(text: string): string {
  const words =
    text
      .normalize('NFC')
      .toLowerCase()
      .match(/[\p{L}\p{N}][\p{L}\p{M}\p{N}]*/gu) ?? [];
  return [...words.join('-')].slice(0, 48).join('').replace(/-$/, '');
}

/** Branches from what `folder` has checked out, or from `base`. A name that is taken gets a number. */
export async function addWorktree(folder: string, name: string, base?: string): Promise<Worktree> {
  const root = await repositoryRoot(folder);
  const start = await (base === undefined ? commitOf(folder, 'HEAD') : tipOfBranch(folder, base));
  if (!start) throw new HubError('CONFLICT', `${root} has no ${base ? `branch ${base}` : 'commit'} to start from`);
  const baseBranch = base ?? (await currentBranch(folder)) ?? start;
  return repositories.take(root, async () => {
    const parent = makeIgnoredFolder(root, 'worktrees');
    // Git cannot have both a branch and a folder of branches by one name.
    const prefix = (await tipOfBranch(root, 'switchboard')) ? 'switchboard-' : 'switchboard/';
    for (let number = 1; ; number++) {
      const slug = `${slugOf(name) || 'work'}${number > 1 ? `-${number}` : ''}`;
      const [path, branch] = [join(parent, slug), prefix + slug];
      if (existsSync(path) || (await tipOfBranch(root, branch))) continue;
      await git(root, 'worktree', 'add', '-q', '-b', branch, path, start);
      return { root, path, branch, baseBranch };
    }
  });
}

export async function inspectWorktree({ root, path, branch, baseBranch }: Worktree): Promise<WorktreeTruth> {
  // Without this file git would answer for the main checkout above it.
  const exists = existsSync(join(path, '.git'));
  const [checkout, ref, baseRef] = [exists ? path : root, `refs/heads/${branch}`, `refs/heads/${baseBranch}`];
  const [tips, dirty] = await Promise.all([
    git(checkout, 'for-each-ref', '--format=%(refname) %(objectname)', ref, baseRef),
    exists ? dirtyPaths(path) : [],
  ]);
  const tipOf = (name: string) =>
    tips
      .split('\n')
      .find((line) => line.startsWith(`${name} `))
      ?.slice(name.length + 1);
  const [head, base] = [tipOf(ref), tipOf(baseRef)];
  const own = [...(head ? [head] : []), ...(exists ? ['HEAD'] : [])];
  // With no base branch, a commit is safe if anything else holds it.
  const held = base ? [base] : [`--exclude=${branch}`, '--branches', '--tags', 'main-worktree/HEAD'];
  const ahead = own.length > 0 ? Number(await git(checkout, 'rev-list', '--count', ...own, '--not', ...held, '--')) : 0;
  return { exists, head: head ?? null, ahead, dirty };
}

/** What removing it would lose, in words. Empty if nothing would be. */
function lossesOf({ baseBranch }: Pick<Worktree, 'baseBranch'>, { ahead, dirty }: WorktreeTruth): string[] {
  const more = dirty.length > 5 ? ` and ${dirty.length - 5} more` : '';
  return [
    ...(ahead > 0 ? [`${counted(ahead, 'commit')} not in ${baseBranch}`] : []),
    ...(dirty.length > 0 ? [`uncommitted changes to ${dirty.slice(0, 5).join(', ')}${more}`] : []),
  ];
}

/** Removes the folder and the branch. Unless forced, it refuses to lose work, and returns where it kept any ignored files. */
export function removeWorktree(worktree: Worktree, { force = false } = {}): Promise<string | undefined> {
  const { root, path, branch } = worktree;
  return repositories.take(root, async () => {
    const truth = await inspectWorktree(worktree);
    const isGuarded = truth.exists && !force;
    const unpushed = isGuarded ? await unpushedSubmodules(path) : [];
    const losses = [
      ...lossesOf(worktree, truth),
      ...unpushed.map((name) => `unpushed commits in the submodule ${name}`),
    ];
    if (losses.length > 0 && !force) {
      throw new HubError('CONFLICT', `${branch} has ${losses.join(' and ')}; nothing was removed`, { losses });
    }
    // Git removes one that has submodules only by force.
    const needsForce = force || (isGuarded && (await submodulesOf(path)).length > 0);
    const kept = isGuarded ? await keepIgnored(root, path) : undefined;
    const removal = ['worktree', 'remove', ...(needsForce ? ['--force'] : []), path];
    // Someone may have removed it with git already.
    await (existsSync(path) ? git : tryGit)(root, ...removal).catch((error) => {
      kept?.putBack();
      throw error;
    });
    if (truth.head) await git(root, 'branch', '-q', '-D', branch);
    return kept?.folder;
  });
}
