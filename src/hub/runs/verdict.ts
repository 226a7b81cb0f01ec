/** Where a run stands, by git alone. Work is finished when it is committed, ahead of its base, and the tree is clean. */
import { messageOf } from '../../protocol/errors.ts';
import { HubError } from '../errors.ts';
import { commitOf } from '../git/repository.ts';
import { inspectWorktree, type Worktree } from '../git/worktree.ts';
import { isMerged } from './merge.ts';
import { nameOf, type RunRecord } from './run-table.ts';
import { listed } from './wording.ts';

type Verdict = Pick<RunRecord, 'state' | 'cause' | 'gatedCommit' | 'approvedCommit'>;

/** The commit to review, or what stands in the way. */
export async function workIn(worktree: Worktree): Promise<{ head?: string; obstacle?: string }> {
  const { exists, head, ahead, dirty } = await inspectWorktree(worktree);
  if (!head) return { obstacle: `its branch ${worktree.branch} has gone` };
  if (exists && (await commitOf(worktree.path, 'HEAD')) !== head) {
    return { head, obstacle: `its worktree is no longer on ${worktree.branch}` };
  }
  if (dirty.length > 0) return { head, obstacle: `it has uncommitted changes to ${listed(dirty)}` };
  return { head, obstacle: ahead === 0 ? `it has no commit that ${worktree.baseBranch} lacks` : undefined };
}

export async function checkApprovable(run: RunRecord, worktree: Worktree, commit: string): Promise<void> {
  const { head = '', obstacle = head === commit ? undefined : `its branch is now at ${head.slice(0, 12)}` } =
    await workIn(worktree);
  if (obstacle) throw new HubError('CONFLICT', `${nameOf(run)} cannot be approved: ${obstacle}`);
}

async function judge(run: RunRecord, worktree: Worktree | undefined): Promise<Verdict | undefined> {
  const { state, gatedCommit, approvedCommit, reviewedFrom, workspaceRoot, base } = run;
  const { head, obstacle } = worktree ? await workIn(worktree) : {};
  const isUnmoved = gatedCommit && (head ?? gatedCommit) === gatedCommit;
  if (isUnmoved && (await isMerged(workspaceRoot, gatedCommit, base))) return { state: 'merged' };
  if (!worktree) return run.worktreeId ? { state: 'rejected', cause: 'its worktree was removed' } : undefined;
  const isAsApproved = state === 'approved' && head === approvedCommit;
  if (isAsApproved && (!reviewedFrom || (await isMerged(workspaceRoot, reviewedFrom, base)))) return undefined;
  // One that broke off is not finished, however clean its tree.
  if (!['working', 'unfinished', 'gate', 'approved'].includes(state)) return undefined;
  if (obstacle) return { state: 'unfinished', cause: obstacle, approvedCommit: undefined };
  const change = isAsApproved ? 'its base lost commits that it builds on' : 'its branch moved';
  const cause = state === 'approved' ? `${change} after it was approved` : undefined;
  return state === 'gate' && isUnmoved
    ? undefined
    : { state: 'gate', cause, gatedCommit: head, approvedCommit: undefined };
}

/** Nothing if it stands where it did. */
export async function verdictOn(run: RunRecord, worktree: Worktree | undefined): Promise<Verdict | undefined> {
  const verdict = await judge(run, worktree).catch((error): Verdict | undefined =>
    run.state === 'working' ? { state: 'unfinished', cause: messageOf(error) } : undefined,
  );
  return verdict?.state === 'unfinished' && run.state === 'unfinished' && verdict.cause === run.cause
    ? undefined
    : verdict;
}
