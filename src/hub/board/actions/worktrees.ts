import { basename } from 'node:path';
import * as z from 'zod';
import { HubError } from '../../errors.ts';
import { Turns } from '../../turns.ts';
import { asFeature } from '../features.ts';
import type { BoardParts } from '../parts.ts';
import type { PlanRow } from '../plan-table.ts';
import { type StoredWorktree, worktreeRowOf } from '../worktrees.ts';
import { name, path, routed, title, workspaceRoot } from './fields.ts';

export function worktreeActions({ plans, workspaces, worktrees }: BoardParts) {
  const creations = new Turns();
  /** Of two calls at once, the second finds the first's. */
  const createWorktree = (
    { planId, featureId }: PlanRow,
    name: string | undefined,
    ifThere: (existing: StoredWorktree) => object,
  ) =>
    creations.take(featureId ?? planId, async () => {
      const row = plans.get(planId);
      const existing = worktrees.activeFor(row);
      if (existing) return ifThere(existing);
      const worktree = worktreeRowOf(await worktrees.ensure(row, name));
      return { worktreeId: worktree.id, ...worktree };
    });
  return {
    worktrees: routed('GET', '/worktree/list', {
      name: 'worktree_list',
      description: "The plans' worktrees, each with a fresh look at its commits and changes.",
      input: z.object({ workspaceRoot }),
      async run({ workspaceRoot }, { caller }) {
        const rows = [];
        for (const worktree of worktrees.all(workspaces.rootOf(workspaceRoot, caller))) {
          const git = worktree.status === 'active' ? await worktrees.freshGitOf(worktree) : undefined;
          rows.push({ ...worktreeRowOf(worktree), ahead: git?.ahead, dirty: git?.dirty, problem: git?.problem });
        }
        return rows;
      },
    }),
    addWorktree: routed('POST', '/worktree/create', {
      name: 'worktree_create',
      description: "Gives a plan a worktree, or a subtask its feature's.",
      input: z.object({ planId: name, workspaceRoot }),
      run: ({ planId, workspaceRoot }) =>
        createWorktree(workspaces.plan(planId, workspaceRoot), undefined, ({ path }) => {
          throw new HubError('CONFLICT', `${planId} has the worktree ${path} already`);
        }),
    }),
    addFeatureWorktree: routed('POST', '/worktree/feature', {
      name: 'worktree_feature',
      description: 'Gives a feature the worktree that its subtasks share. `featureTopic` names the branch.',
      input: z.object({ featureId: name, featureTopic: title.optional(), repoName: name.optional(), workspaceRoot }),
      run({ featureId, featureTopic, repoName, workspaceRoot }) {
        const row = asFeature(workspaces.plan(featureId, workspaceRoot));
        if (repoName && repoName !== basename(row.root))
          throw new HubError('BAD_INPUT', `${featureId} is in the repository ${basename(row.root)}, not ${repoName}`);
        // No error status, so that a loop over features goes on.
        return createWorktree(row, featureTopic, ({ branch }) => ({
          success: false,
          error: `Feature already has worktree: ${branch}`,
        }));
      },
    }),
    cleanup: routed('POST', '/worktree/cleanup', {
      name: 'worktree_remove_merged',
      description: 'Removes a worktree and its branch, unless it is unmerged, dirty or in use.',
      input: z.object({ worktreeId: name.optional(), branch: path.optional(), workspaceRoot }),
      async run({ worktreeId, branch, workspaceRoot }, { caller }) {
        if (!worktreeId === !branch) throw new HubError('BAD_INPUT', 'give worktreeId or branch');
        const roots = worktreeId && !workspaceRoot ? workspaces.roots() : [workspaces.rootOf(workspaceRoot, caller)];
        const worktree = roots
          .flatMap((root) => worktrees.all(root))
          .findLast((row) => row.id === worktreeId || row.branch === branch);
        if (!worktree) throw new HubError('NOT_FOUND', `there is no worktree ${worktreeId ?? branch}`);
        const kept = await worktrees.remove(worktree.id, { sparesHeld: true });
        return { worktreeId: worktree.id, branch: worktree.branch, kept };
      },
    }),
  };
}
