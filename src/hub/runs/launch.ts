/** The launch press: one run for each plan. */

import * as z from 'zod';
import { counted } from '../../core/text.ts';
import type { PlanDetail } from '../../protocol/board.ts';
import type { Run } from '../../protocol/cards.ts';
import { type Action, action, type Call } from '../action.ts';
import type { Caller } from '../caller.ts';
import { HubError } from '../errors.ts';
import { currentBranch } from '../git/repository.ts';
import { gitOrNothing } from '../git/run.ts';
import { MOST_QUOTED } from './evidence.ts';
import type { RunParts } from './parts.ts';
import { ENVIRONMENT_HINT, providerFor } from './providers.ts';
import { nameOf, type RunRecord } from './run-table.ts';
import type { Runs } from './runs.ts';
import { SETTINGS, type Templates, templateName } from './templates.ts';

const input = z.object({
  plans: z.array(z.string().max(100)).min(1).max(10).describe('Plan ids'),
  ...SETTINGS,
  template: templateName.optional(),
  base: z.string().min(1).max(255).optional().describe('Default: the branch that is checked out'),
});

export type Launch = z.output<typeof input>;

/** Where a run that was just set to work could not start, the press has failed. */
export function started(runs: Runs, records: readonly RunRecord[]): Run[] {
  const failures = records
    .filter(({ state }) => state === 'failed')
    .map((run) => `${nameOf(run)} did not start: ${run.cause}`);
  if (failures.length === 0) return records.map((run) => runs.view(run));
  const others = records.length - failures.length;
  throw new HubError(
    'FAILED',
    `${[...failures, ...(others > 0 ? [`${counted(others, 'other run')} started`] : [])].join('; ')}. ${ENVIRONMENT_HINT}`,
  );
}

export function starterOf({ card, caller }: Call): Pick<RunRecord, 'proposer' | 'startedBy'> {
  return { proposer: card?.proposer ?? caller.address, startedBy: card?.pressedBy ?? 'person' };
}

/** The branch named, else the one that is checked out. */
export async function baseIn(root: string, named: string | undefined): Promise<string> {
  const base = named ?? (await currentBranch(root));
  if (!base) throw new HubError('CONFLICT', `${root} is on no branch, so name the one to merge into as the base`);
  if (await gitOrNothing(root, 'show-ref', '--verify', `refs/heads/${base}`)) return base;
  throw new HubError('BAD_INPUT', `${root} has no branch ${base} with a commit to start from`);
}

function obstacleOf({ status, completedAt, problem, content, waitsFor = [], seat }: PlanDetail): string | undefined {
  if (status !== 'active' || completedAt) return 'it is completed';
  if (content === null || problem) return problem ?? 'its file cannot be read';
  if (waitsFor.length > 0) return `it waits for ${waitsFor.join(', ')}`;
  return seat && seat.status !== 'gone' ? `${seat.name} is working on it` : undefined;
}

export function checkLaunchable(plan: PlanDetail): void {
  const obstacle = obstacleOf(plan);
  if (obstacle) throw new HubError('CONFLICT', `"${plan.topic}" cannot be launched: ${obstacle}`);
}

/** Its text is the agent's prompt, and an agent may have written it. */
function describePlan({ topic, planFile, content }: PlanDetail): string[] {
  const lines = (content ?? '').trim().split(/\r?\n/);
  const isShort = lines.length <= MOST_QUOTED.lines && (content ?? '').length <= MOST_QUOTED.characters;
  return [
    `${topic} (${planFile})`,
    ...(isShort ? lines : ['Too long to quote: read it there.']).map((line) => `  ${line}`),
  ];
}

export function runLaunch({ board, workers, runs }: RunParts, templates: Templates): Action {
  function plansOf({ plans: ids }: Launch): [PlanDetail, ...PlanDetail[]] {
    const [first, ...rest] = ids.map((id) => board.plan(id));
    if (!first || rest.some(({ workspaceRoot }) => workspaceRoot !== first.workspaceRoot)) {
      throw new HubError('BAD_INPUT', 'the plans must be of one workspace');
    }
    if (new Set(ids).size < ids.length) throw new HubError('BAD_INPUT', 'a plan is named twice');
    for (const plan of [first, ...rest]) {
      runs.checkFree(plan.planId);
      checkLaunchable(plan);
    }
    return [first, ...rest];
  }

  /** The template is copied in, so that a later change to it changes no card. */
  async function freeze({ template, ...given }: Launch, caller: Caller) {
    const saved = template === undefined ? undefined : templates.get(template);
    const provider = providerFor(workers, given.provider ?? saved?.provider, caller);
    const model = given.model ?? ((saved?.provider ?? provider) === provider ? saved?.model : undefined);
    const instructions = [saved?.instructions, given.instructions].filter(Boolean).join('\n\n') || undefined;
    const [{ workspaceRoot: root }] = plansOf(given);
    const base = await baseIn(root, given.base);
    return { plans: given.plans, provider, model, instructions, base };
  }

  return action({
    name: 'run_launch',
    description: 'Launch runs: for each plan, an agent in a new worktree, whose commits the user then reviews.',
    input,
    readOnly: false,
    access: 'press',
    proposal: {
      kind: 'launch',
      choice: { id: 'go', label: 'Go' },
      freeze,
      subject: (launch) => JSON.stringify(plansOf(launch).map(({ content }) => content)),
      words(launch) {
        const [first, ...rest] = plansOf(launch);
        const what = rest.length > 0 ? counted(rest.length + 1, 'plan') : `"${first.topic}"`;
        const model = launch.model ? ` (${launch.model})` : '';
        return `launch ${launch.provider}${model} on ${what}, from ${launch.base} in ${first.workspaceRoot}`;
      },
      details(launch) {
        const plans = plansOf(launch).flatMap(describePlan);
        return [...plans, ...(launch.instructions ? ['With the instructions:', launch.instructions] : [])].join('\n');
      },
    },
    async run(given, call) {
      const { plans: _, ...settings } = await freeze(given, call.caller);
      const launched = plansOf(given).map(({ planId, topic: title, workspaceRoot }) =>
        runs.launch({ ...settings, ...starterOf(call), planId, title, workspaceRoot }),
      );
      return { runs: started(runs, await Promise.all(launched)) };
    },
  });
}
