/** The presses that stop, continue, retry and reject a run. */
import * as z from 'zod';
import type { RunState } from '../../protocol/cards.ts';
import { type Action, action } from '../action.ts';
import type { Caller } from '../caller.ts';
import { noteSchema } from '../cards/choose.ts';
import { checkLaunchable, started, starterOf } from './launch.ts';
import type { RunParts } from './parts.ts';
import { providerFor } from './providers.ts';
import { checkState, LIVE, nameOf, RESTING } from './run-table.ts';
import { RETRIABLE, UNDECIDED } from './runs.ts';
import { SETTINGS } from './templates.ts';
import { workIn } from './verdict.ts';

export const runId = z.string().max(64);
export const PRESS = { readOnly: false, access: 'press' } as const;

const BROKEN_OFF = RESTING.filter((state) => state !== 'gate');

export function alternative(id: string, label: string, action: string) {
  return { choice: { id, label }, request: ({ run }: { run: string }) => ({ action, input: { run } }) };
}

export const REJECT = alternative('reject', 'Reject', 'run_reject');

/** Another turn, another state or another commit is another subject. */
export function standingIn({ runs }: RunParts, states: readonly RunState[]) {
  return async ({ run: id }: { run: string }): Promise<string> => {
    const run = checkState(runs.table.get(id), states);
    const worktree = runs.worktreeOf(run);
    return JSON.stringify([run.state, run.turn, worktree && (await workIn(worktree))]);
  };
}

export function runControls(parts: RunParts): Action[] {
  const { runs, workers, board } = parts;
  const name = (id: string) => nameOf(runs.table.get(id));
  const withProvider = <Input extends { run: string; provider?: string }>(input: Input, caller: Caller) => ({
    ...input,
    provider: providerFor(workers, input.provider ?? runs.table.get(input.run).provider, caller),
  });
  const agentOf = ({ run, provider }: { run: string; provider?: string }) => provider ?? runs.table.get(run).provider;
  /** A rejected run has given its plan back, and another may have taken or finished it since. */
  function planToRetry(id: string) {
    const run = checkState(runs.table.get(id), RETRIABLE);
    const plan = board.plan(run.planId);
    runs.checkFree(run.planId, id);
    if (run.state === 'rejected') checkLaunchable(plan);
    return plan;
  }
  return [
    action({
      ...PRESS,
      name: 'run_stop',
      description: 'Stop a run. Its work is kept.',
      input: z.object({ run: runId }),
      proposal: {
        choice: { id: 'stop', label: 'Stop' },
        subject: ({ run }) => `${Math.max(1, checkState(runs.table.get(run), LIVE).turn)}`,
        words: ({ run }) => `stop ${name(run)}, and keep its worktree`,
      },
      run: async ({ run }) => runs.view(await runs.stop(run)),
    }),
    action({
      ...PRESS,
      name: 'run_continue',
      description: 'Continue a run that stopped or failed, in its worktree.',
      input: z.object({ run: runId, provider: SETTINGS.provider, note: noteSchema.optional() }),
      proposal: {
        choice: { id: 'continue', label: 'Continue' },
        alternatives: [
          {
            ...alternative('same-agent', 'Use the same agent', 'run_continue'),
            isOffered: ({ run, provider }) => provider !== runs.table.get(run).provider,
          },
          alternative('retry', 'Start again', 'run_retry'),
          REJECT,
        ],
        freeze: withProvider,
        subject: standingIn(parts, BROKEN_OFF),
        words: (input) => `continue ${name(input.run)} with ${agentOf(input)}, in the same worktree`,
      },
      run: async (input, { caller }) =>
        started(runs, [await runs.resume(input.run, BROKEN_OFF, withProvider(input, caller))])[0],
    }),
    action({
      ...PRESS,
      name: 'run_retry',
      description: "Start a run's plan again in a new worktree.",
      input: z.object({ run: runId, provider: SETTINGS.provider }),
      proposal: {
        choice: { id: 'retry', label: 'Start again' },
        freeze: withProvider,
        subject: async (input) => planToRetry(input.run).content + (await standingIn(parts, RETRIABLE)(input)),
        words: (input) => `start ${name(input.run)} again with ${agentOf(input)}, in a new worktree`,
      },
      async run(input, call) {
        const { provider } = withProvider(input, call.caller);
        const old = runs.table.get(input.run);
        const { workspaceRoot, planId, instructions, base, proposer } = old;
        const order = { workspaceRoot, planId, title: planToRetry(old.id).topic, instructions, base, provider };
        await runs.close(old.id, 'retried');
        const model = provider === old.provider ? old.model : undefined;
        return started(runs, [await runs.launch({ ...order, ...starterOf(call), proposer, model })])[0];
      },
    }),
    action({
      ...PRESS,
      name: 'run_reject',
      description: "Reject a run's work.",
      input: z.object({ run: runId }),
      proposal: {
        choice: REJECT.choice,
        subject: standingIn(parts, UNDECIDED),
        words: ({ run }) => `reject ${name(run)}; any work in its worktree stays until you clean that up`,
      },
      run: async ({ run }) => runs.view(await runs.close(run, 'rejected')),
    }),
  ];
}
