/** Questions about a repository or one of its checkouts. */
import { basename, dirname } from 'node:path';
import { HubError } from '../errors.ts';
import { git, gitOrNothing, tryGit } from './run.ts';

/** The real path of the repository's main checkout, from any folder in it or in one of its worktrees. */
export async function repositoryRoot(folder: string): Promise<string> {
  const question = ['rev-parse', '--path-format=absolute', '--show-toplevel', '--git-common-dir'];
  const { code, stdout, stderr } = await tryGit(folder, ...question);
  if (code !== 0) throw new HubError('BAD_INPUT', `${folder} is not in a git checkout (${stderr.split('\n')[0]})`);
  const [top = '', common = ''] = stdout.split('\n');
  // A submodule's, or a bare repository's, is somewhere else.
  return basename(common) === '.git' ? dirname(common) : top;
}

/** Nothing on a detached HEAD. */
export async function currentBranch(checkout: string): Promise<string | undefined> {
  return (await gitOrNothing(checkout, 'symbolic-ref', '-q', 'HEAD'))?.replace(/^refs\/heads\//, '');
}

export function commitOf(checkout: string, revision: string): Promise<string | undefined> {
  return gitOrNothing(checkout, 'rev-parse', '-q', '--verify', '--end-of-options', `${revision}^{commit}`);
}

/** Changed, staged and untracked paths, whatever the user's settings hide. An untracked folder counts once. */
export async function dirtyPaths(checkout: string): Promise<string[]> {
  const flags = ['--porcelain', '-z', '--no-renames', '--untracked-files=normal', '--ignore-submodules=none'];
  const entries = (await git(checkout, 'status', ...flags)).split('\0');
  return entries.filter(Boolean).map((entry) => entry.slice(3));
}
