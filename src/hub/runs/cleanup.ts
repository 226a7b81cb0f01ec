/** The press that removes worktrees. Only a card that has listed a loss can cause it. */

import * as z from 'zod';
import { counted } from '../../core/text.ts';
import { type Action, action } from '../action.ts';
import type { PlanWorktree } from '../board/service.ts';
import type { Caller } from '../caller.ts';
import { HubError } from '../errors.ts';
import { PRESS } from './controls.ts';
import { lossesIn } from './evidence.ts';
import type { RunParts } from './parts.ts';
import { LIVE, nameOf, OVER } from './run-table.ts';

const input = z.object({
  workspaceRoot: z.string().max(4096).optional(),
  branches: z.array(z.string().max(255)).min(1).max(100).optional().describe('Default: those of runs that are over'),
});

type Cleanup = z.output<typeof input>;

export function runCleanup({ board, runs }: RunParts): Action {
  function freeze(given: Cleanup, caller: Caller): Cleanup {
    const workspaceRoot = board.rootOf(given.workspaceRoot, caller);
    const isLeftOver = ({ id }: PlanWorktree) => OVER.some((state) => state === runs.table.in(id)?.state);
    const leftOver = board.worktrees(workspaceRoot).filter(isLeftOver);
    const branches = [...new Set(given.branches ?? leftOver.slice(0, 100).map(({ branch }) => branch))];
    if (branches.length === 0) throw new HubError('CONFLICT', `no run has left a worktree in ${workspaceRoot}`);
    return { workspaceRoot, branches };
  }

  function worktreesOf({ workspaceRoot = '', branches = [] }: Cleanup): PlanWorktree[] {
    const all = board.worktrees(workspaceRoot);
    return branches.map((branch) => {
      const worktree = all.find((candidate) => candidate.branch === branch);
      if (!worktree) throw new HubError('NOT_FOUND', `no worktree is on the branch ${branch}`);
      const run = runs.table.in(worktree.id);
      if (run && LIVE.includes(run.state)) throw new HubError('CONFLICT', `${nameOf(run)} is live; stop it first`);
      return worktree;
    });
  }

  const inspect = (cleanup: Cleanup) =>
    Promise.all(worktreesOf(cleanup).map(async (worktree) => ({ ...worktree, ...(await lossesIn(worktree)) })));

  return action({
    ...PRESS,
    name: 'run_cleanup',
    description: 'Remove worktrees and their branches, even with unmerged work.',
    input,
    proposal: {
      choice: { id: 'remove', label: 'Remove' },
      freeze,
      subject: async (cleanup) => (await inspect(cleanup)).map(({ id, fingerprint }) => id + fingerprint).join(),
      async words(cleanup) {
        const trees = await inspect(cleanup);
        const what = trees.length > 1 ? counted(trees.length, 'worktree') : `the worktree of ${trees[0]?.branch}`;
        return `remove ${what}, which loses ${trees.some(({ lines }) => lines.length > 0) ? 'what is listed' : 'nothing'}`;
      },
      details: async (cleanup) =>
        (await inspect(cleanup))
          .flatMap(({ path, lines }) => [
            `${path} loses${lines.length > 0 ? '' : ' nothing'}`,
            ...lines.map((line) => `  ${line}`),
          ])
          .join('\n'),
    },
    async run(given, { caller, card }) {
      const trees = await inspect(freeze(given, caller));
      const unseen = card ? undefined : trees.find(({ lines }) => lines.length > 0);
      if (unseen) throw new HubError('CONFLICT', `removing ${unseen.branch} would lose work; propose it, to see what`);
      for (const { id } of trees) {
        const run = runs.table.in(id);
        const options = { force: card !== undefined };
        await (run ? runs.removeWorktree(run.id, options) : board.removeWorktree(id, options));
      }
      return { removed: trees.map(({ branch }) => branch) };
    },
  });
}
