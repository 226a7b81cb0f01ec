import * as z from 'zod';
import type { RunList } from '../../protocol/cards.ts';
import { type Action, action } from '../action.ts';
import { isGranted, requireGrant } from '../grants.ts';
import { attendToRuns } from './attendant.ts';
import { flyAutopilot } from './autopilot.ts';
import { autopilotSet } from './autopilot-set.ts';
import { AutopilotTable } from './autopilot-table.ts';
import { runCleanup } from './cleanup.ts';
import { runControls } from './controls.ts';
import { gatePresses } from './gate.ts';
import { runLaunch } from './launch.ts';
import type { RunParts } from './parts.ts';
import { installedProviders } from './providers.ts';
import { Runs } from './runs.ts';
import { sessionClear } from './session-clear.ts';
import { Templates, templateSave } from './templates.ts';

const FINISHED_LISTED = 20;

/** A card would tell a token of a run that it may not see, and autopilot might press it. */
function withinGrant({ proposal, ...press }: Action, runs: Runs): Action {
  if (!proposal) return press;
  const freeze: typeof proposal.freeze = (input, caller) => {
    requireGrant(caller, runs.table.get(String(input.run)).provider);
    return proposal.freeze?.(input, caller) ?? input;
  };
  return { ...press, proposal: { ...proposal, freeze } };
}

export function startRuns(others: Omit<RunParts, 'runs'>): void {
  const { hub, board, workers } = others;
  const runs = new Runs(hub, board, workers);
  const parts = { ...others, runs };
  const [templates, autopilot] = [new Templates(hub.store), new AutopilotTable(hub.store)];
  hub.registry.add(
    action({
      name: 'runs_list',
      description: 'Runs (an agent doing a plan in its own worktree), launch templates, and where autopilot is on.',
      input: z.object({}),
      readOnly: true,
      run: (_, { caller }): RunList => ({
        runs: runs.table
          .recent(FINISHED_LISTED)
          .flatMap((run) => (isGranted(caller, run.provider) ? [runs.view(run)] : [])),
        providers: installedProviders(workers, caller),
        templates: templates.list(),
        autopilot: autopilot.active(),
      }),
    }),
    runLaunch(parts, templates),
    ...[...gatePresses(parts), ...runControls(parts)].map((press) => withinGrant(press, runs)),
    runCleanup(parts),
    templateSave(templates, workers),
    sessionClear(parts),
    autopilotSet(parts, autopilot),
  );
  flyAutopilot(parts, autopilot);
  attendToRuns(parts);
}
