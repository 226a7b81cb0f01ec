/** The review gate and the sync. Each names its commit, so that what is merged is what was read and approved. */
import * as z from 'zod';
import { messageOf } from '../../protocol/errors.ts';
import { type Action, action } from '../action.ts';
import { noteSchema } from '../cards/choose.ts';
import { HubError } from '../errors.ts';
import { commitOf } from '../git/repository.ts';
import { gitOrNothing } from '../git/run.ts';
import { PRESS, REJECT, runId, standingIn } from './controls.ts';
import { describeWork } from './evidence.ts';
import { started } from './launch.ts';
import { isMerged } from './merge.ts';
import type { RunParts } from './parts.ts';
import { checkState, nameOf, RESTING, type RunRecord, stateWords } from './run-table.ts';
import { checkApprovable } from './verdict.ts';

const atCommit = z.object({
  run: runId,
  commit: z
    .string()
    .regex(/^[0-9a-f]{40,64}$/, 'must be a whole commit id')
    .optional(),
});

type AtCommit = z.output<typeof atCommit>;

const REVIEWED = ['gate', 'approved'] as const;

const SEND_BACK = {
  choice: { id: 'send-back', label: 'Send back', note: 'required' },
  request: ({ run }: AtCommit, note: string | undefined) => ({ action: 'run_send_back', input: { run, note } }),
} as const;

function approvedCommitOf(run: RunRecord): string {
  if (run.state === 'approved' && run.approvedCommit) return run.approvedCommit;
  throw new HubError('CONFLICT', `only an approved run can be synced, and ${nameOf(run)} is ${stateWords(run)}`);
}

export function gatePresses(parts: RunParts): Action[] {
  const { runs } = parts;
  const worktreeOf = (id: string) => runs.existingWorktree(runs.table.get(id));
  const details = ({ run, commit = '' }: AtCommit) => describeWork(worktreeOf(run), commit).catch(messageOf);

  /** The commits too: if the base is wound back, the same tip brings in more than the card showed. */
  async function subjectOf(run: RunRecord, commit: string): Promise<string> {
    const range = [commit, '--not', `refs/heads/${run.base}`, '--'];
    return `${run.turn} ${await gitOrNothing(run.workspaceRoot, 'rev-list', ...range)}`;
  }

  async function headOf(id: string): Promise<string> {
    const { root, branch } = worktreeOf(id);
    return (await commitOf(root, `refs/heads/${branch}`)) ?? '';
  }

  const toApprove = async ({ run, commit }: AtCommit) => ({ run, commit: commit ?? (await headOf(run)) });
  const toSync = ({ run, commit }: AtCommit) => ({
    run,
    commit: commit ?? approvedCommitOf(runs.table.get(run)),
  });

  return [
    action({
      ...PRESS,
      name: 'run_approve',
      description: "Approve a run's commits at the review gate.",
      input: atCommit,
      proposal: {
        kind: 'gate',
        choice: { id: 'approve', label: 'Approve' },
        alternatives: [SEND_BACK, REJECT],
        freeze: toApprove,
        async subject({ run: id, commit = '' }) {
          const run = checkState(runs.table.get(id), RESTING);
          await checkApprovable(run, worktreeOf(id), commit);
          return subjectOf(run, commit);
        },
        words: ({ run, commit = '' }) => `approve ${nameOf(runs.table.get(run))} at ${commit.slice(0, 12)}`,
        details,
      },
      run: async (input) => runs.view(await runs.approve(input.run, (await toApprove(input)).commit)),
    }),
    action({
      ...PRESS,
      name: 'run_send_back',
      description: 'Send a reviewed run back to its agent, with a note.',
      input: z.object({ run: runId, note: noteSchema }),
      proposal: {
        choice: { id: 'send-back', label: 'Send back' },
        subject: standingIn(parts, REVIEWED),
        words: ({ run }) => `send ${nameOf(runs.table.get(run))} back to its agent`,
        details: ({ note }) => note,
      },
      run: async ({ run, note }) => started(runs, [await runs.resume(run, REVIEWED, { note })])[0],
    }),
    action({
      ...PRESS,
      name: 'run_sync',
      description: "Merge an approved run's commits into its base branch.",
      input: atCommit,
      proposal: {
        kind: 'sync',
        choice: { id: 'sync', label: 'Merge' },
        alternatives: [SEND_BACK, REJECT],
        freeze: toSync,
        async subject({ run: id, commit = '' }) {
          const run = checkState(runs.table.get(id), ['approved']);
          if (run.approvedCommit !== commit) throw new HubError('CONFLICT', `${commit} is not what was approved`);
          if ((await headOf(id)) !== commit)
            throw new HubError('CONFLICT', `${nameOf(run)} has moved since it was approved`);
          if (await isMerged(run.workspaceRoot, commit, run.base))
            throw new HubError('CONFLICT', `${nameOf(run)} is merged`);
          return subjectOf(run, commit);
        },
        words({ run: id, commit = '' }) {
          const run = runs.table.get(id);
          return `merge ${nameOf(run)} at ${commit.slice(0, 12)} into ${run.base} in ${run.workspaceRoot}`;
        },
        details,
      },
      run: async (input) => runs.view(await runs.sync(input.run, toSync(input).commit)),
    }),
  ];
}
