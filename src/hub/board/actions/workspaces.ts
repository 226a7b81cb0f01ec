import { isAbsolute, resolve } from 'node:path';
import * as z from 'zod';
import type { Caller } from '../../caller.ts';
import { HubError } from '../../errors.ts';
import { repositoryRoot } from '../../git/repository.ts';
import type { BoardParts } from '../parts.ts';
import { path, routed } from './fields.ts';

function rootAround(folder: string, { cwd }: Pick<Caller, 'cwd'> = {}): Promise<string> {
  if (!cwd && !isAbsolute(folder)) throw new HubError('BAD_INPUT', 'path must be absolute');
  return repositoryRoot(resolve(cwd ?? '/', folder));
}

export function workspaceActions({ workspaces, plans, worktrees }: BoardParts) {
  const refuseKnown = (root: string) => {
    if (workspaces.roots().includes(root)) throw new HubError('CONFLICT', `${root} is a workspace already`, { root });
    return root;
  };
  return {
    list: routed('GET', '/workspaces', {
      name: 'workspace_list',
      description: 'The repositories that have a board. The first is the primary one.',
      input: z.object({}),
      run: () => workspaces.list(),
    }),
    add: routed('POST', '/workspaces', {
      name: 'workspace_add',
      description: 'Gives a git repository a board.',
      input: z.object({ path }),
      access: 'press',
      proposal: {
        freeze: async ({ path }, proposer) => ({ path: await rootAround(path, proposer) }),
        words: async ({ path }) => `add ${refuseKnown(await rootAround(path))} as a workspace`,
        subject: ({ path }) => rootAround(path),
      },
      async run({ path }, { caller }) {
        const root = refuseKnown(await rootAround(path, caller));
        const movedFrom = await workspaces.add(root);
        if (movedFrom) worktrees.forgetWatches();
        return { root, plans: plans.onBoard(root).length, movedFrom };
      },
    }),
    remove: routed('DELETE', '/workspaces', {
      name: 'workspace_remove',
      description: "Takes a repository's board away. Its files and cards are kept, for if it is added again.",
      input: z.object({ workspaceRoot: path }),
      access: 'out',
      run({ workspaceRoot }, { caller }) {
        const root = workspaces.rootOf(workspaceRoot, caller);
        workspaces.remove(root);
        return { root };
      },
    }),
  };
}
