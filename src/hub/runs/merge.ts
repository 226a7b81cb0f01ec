/** Merges one commit into a branch. The merge is worked out apart from any checkout, so a refusal leaves no trace. */
import { HubError } from '../errors.ts';
import { commitOf } from '../git/repository.ts';
import { git, gitOrNothing, tryGit } from '../git/run.ts';
import type { Worktree } from '../git/worktree.ts';
import { Turns } from '../turns.ts';
import { listed } from './wording.ts';

const repositories = new Turns();
/** Git's exit code for an option that it does not know. */
const USAGE = 129;
/** Whatever the user's settings say. A squash would succeed without moving the branch. */
const FAST_FORWARD = ['--ff-only', '--no-squash', '--no-autostash', '--no-overwrite-ignore'];

function refusal(folder: string, stderr: string, hint?: string): HubError {
  const words = stderr.replace(/\s+/g, ' ').trim().slice(0, 2000);
  const advice = `Put that right, then sync again${hint ? `. ${hint}` : ''}`;
  return new HubError('CONFLICT', `git refused in ${folder} (${words}). Nothing was merged. ${advice}`);
}

export async function isMerged(root: string, commit: string, base: string): Promise<boolean> {
  return (await tryGit(root, 'merge-base', '--is-ancestor', commit, `refs/heads/${base}`)).code === 0;
}

async function checkoutOf(root: string, branch: string): Promise<string | undefined> {
  const entries = (await git(root, 'worktree', 'list', '--porcelain', '-z')).split('\0\0');
  const fields = entries.map((entry) => entry.split('\0')).find((all) => all.includes(`branch refs/heads/${branch}`));
  return fields?.[0]?.slice('worktree '.length);
}

/** Plans do not count, since they change all the time. Git itself refuses to write over one, or over an untracked file. */
async function checkClean(checkout: string): Promise<void> {
  const flags = ['--porcelain', '-z', '--no-renames', '--untracked-files=no'];
  const entries = (await git(checkout, 'status', ...flags, '--', ':!.switchboard')).split('\0').filter(Boolean);
  if (entries.length === 0) return;
  const paths = listed(entries.map((entry) => entry.slice(3)));
  throw new HubError(
    'CONFLICT',
    `${checkout} has uncommitted changes to ${paths}. Nothing was merged. Commit or stash them, then sync again`,
  );
}

async function mergedTree({ root, path, baseBranch }: Worktree, tip: string, commit: string): Promise<string> {
  const flags = ['--write-tree', '--name-only', '--no-messages', '-z'];
  const { code, stdout, stderr } = await tryGit(root, 'merge-tree', ...flags, tip, commit);
  const [tree, ...conflicts] = stdout.split('\0').filter(Boolean);
  if (code === USAGE) throw new HubError('UNSUPPORTED', `it needs git 2.38 or later; by hand: git merge ${commit}`);
  if (!tree) throw new HubError('CONFLICT', `git merge-tree: ${stderr.trim()}`);
  if (code === 0) return tree;
  throw new HubError(
    'CONFLICT',
    `it conflicts with ${baseBranch} in ${listed(conflicts)}. Nothing was merged. Send it back to have the agent resolve that, or run \`git merge ${baseBranch}\` in ${path} and commit; either way it returns to the gate`,
  );
}

/** Returns the commit that the base is then at. */
export function merge(worktree: Worktree, commit: string, message: string): Promise<string> {
  const { root, baseBranch: base } = worktree;
  return repositories.take(root, async () => {
    const tip = await commitOf(root, `refs/heads/${base}`);
    if (!tip) throw new HubError('CONFLICT', `${root} no longer has a branch ${base}`);
    if (await isMerged(root, commit, base)) return tip;
    const tree = await mergedTree(worktree, tip, commit);
    const checkout = await checkoutOf(root, base);
    if (checkout) await checkClean(checkout);
    const isSigned = (await gitOrNothing(root, 'config', '--type=bool', 'commit.gpgSign')) === 'true';
    const made = await tryGit(
      root,
      'commit-tree',
      ...(isSigned ? ['-S'] : []),
      '-p',
      tip,
      '-p',
      commit,
      '-m',
      message,
      tree,
    );
    if (made.code !== 0) {
      const byHand = `The hub has no terminal and may lack your key agent, so you can also run \`git merge ${commit}\` on ${base}`;
      throw refusal(root, made.stderr, isSigned ? byHand : undefined);
    }
    const result = made.stdout.trim();
    // Both only ever move a branch forward. A fetch also refuses one that is being rebased.
    const { code, stderr } = checkout
      ? await tryGit(checkout, 'merge', '-q', ...FAST_FORWARD, result)
      : await tryGit(
          root,
          'fetch',
          '-q',
          '--no-write-fetch-head',
          '--no-recurse-submodules',
          '.',
          `${result}:refs/heads/${base}`,
        );
    if (code === 0) return result;
    throw refusal(checkout ?? root, stderr);
  });
}
