/** Questions about a repository or one of its checkouts. */
import { existsSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { attempt, readSmallFile } from '../../seams/process/files.ts';
import { HubError } from '../errors.ts';
import { git, gitOrNothing, tryGit } from './run.ts';

/** The real path of the repository's main checkout, from any folder in it or in one of its worktrees. */
export async function repositoryRoot(folder: string): Promise<string> {
  const question = ['rev-parse', '--path-format=absolute', '--show-toplevel', '--git-common-dir'];
  const { code, stdout, stderr } = await tryGit(folder, ...question);
  if (code !== 0) throw new HubError('BAD_INPUT', `${folder} is not in a git checkout (${stderr.split('\n')[0]})`);
  const [top = '', common = ''] = stdout.split('\n');
  const main = dirname(common);
  if (main === top) return top;
  if (basename(common) === '.git' && (await gitOrNothing(main, 'rev-parse', '--is-inside-work-tree')) === 'true')
    return main;
  // A submodule or a bare repository has no checkout around its git folder.
  return top.replace(/\/\.switchboard\/worktrees\/[^/]+$/, '');
}

/** For a folder in a linked worktree, by the link that git leaves there. Quick, since git is not run. */
export function mainCheckoutOf(folder: string): string | undefined {
  const link = join(folder, '.git');
  if (!existsSync(link)) return folder === dirname(folder) ? undefined : mainCheckoutOf(dirname(folder));
  const main = /^gitdir: (.+)\/\.git\/worktrees\/[^/]+$/.exec(attempt(() => readSmallFile(link).trim()) ?? '')?.[1];
  return main && resolve(folder, main);
}

/** Nothing on a detached HEAD. */
export async function currentBranch(checkout: string): Promise<string | undefined> {
  return (await gitOrNothing(checkout, 'symbolic-ref', '-q', 'HEAD'))?.replace(/^refs\/heads\//, '');
}

export function commitOf(checkout: string, revision: string): Promise<string | undefined> {
  return gitOrNothing(checkout, 'rev-parse', '-q', '--verify', '--end-of-options', `${revision}^{commit}`);
}

/** By its exact name: `main~1` is no branch. */
export function tipOfBranch(checkout: string, branch: string): Promise<string | undefined> {
  return gitOrNothing(checkout, 'show-ref', '--verify', '--hash', `refs/heads/${branch}`);
}

/** Changed, staged and untracked paths, whatever the user's settings hide. An untracked folder counts once. */
export async function dirtyPaths(checkout: string): Promise<string[]> {
  const flags = ['--porcelain', '-z', '--no-renames', '--untracked-files=normal', '--ignore-submodules=none'];
  const entries = (await git(checkout, 'status', ...flags)).split('\0');
  return entries.filter(Boolean).map((entry) => entry.slice(3));
}
