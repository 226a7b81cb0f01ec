/** A plan's latest run, or the form that launches one. */

import { useContext } from 'preact/hooks';
import { printable } from '../../core/text.ts';
import type { PlanDetail } from '../../protocol/board.ts';
import type { Run, RunList } from '../../protocol/cards.ts';
import { call } from '../hub.ts';
import { Age } from '../parts/age.tsx';
import { useAttempt } from '../parts/attempt.ts';
import { Problem } from '../parts/empty.tsx';
import { Icon } from '../parts/icon.tsx';
import { Badge } from '../parts/status.tsx';
import { sentence, visible } from '../parts/text.tsx';
import { SteadyButton } from '../queue/steady-button.tsx';
import { isOpen, RUN_STATES, Runs, useRunOf } from './runs.ts';

function Progress({ run }: { run: Run }) {
  const { isBusy, failure, start } = useAttempt();
  const [tone, words, controls] = RUN_STATES[run.state];
  const buttons = Object.entries(controls ?? {}).map(([action, label]) => (
    <SteadyButton key={action} isOff={isBusy} onPress={() => start(() => call(action, { run: run.id }))}>
      {label}
    </SteadyButton>
  ));
  return (
    <>
      <p class="buttons">
        <Badge tone={tone}>{words}</Badge>
        {printable(`${run.provider}${run.model ? ` (${run.model})` : ''}, from ${run.base}`)}
        <Age since={run.createdAt} />
      </p>
      {run.cause && <p class="prose">{sentence(visible(run.cause))}</p>}
      {controls && <p class="buttons">{buttons.length > 0 ? buttons : <a href="#now">Go to the queue</a>}</p>}
      {failure && <Problem>{sentence(visible(failure))}</Problem>}
    </>
  );
}

function Launch({ planId, choices: { providers, templates } }: { planId: string; choices: RunList }) {
  const { isBusy, failure, start } = useAttempt();
  if (providers.length === 0) return <p class="hint">No agent that can do a run is on the hub's PATH.</p>;
  const onSubmit = (event: SubmitEvent) => {
    event.preventDefault();
    const form = new FormData(event.target as HTMLFormElement);
    const model = String(form.get('model')).trim() || undefined;
    start(() => call('run_launch', { plans: [planId], model, ...JSON.parse(String(form.get('agent'))) }));
  };
  return (
    <form onSubmit={onSubmit}>
      <p class="hint">An agent does the plan in a worktree of its own. Nothing is merged until you have reviewed it.</p>
      <div class="buttons">
        <select name="agent" aria-label="Agent">
          {providers.map((provider) => (
            <option key={provider} value={JSON.stringify({ provider })}>
              {provider}
            </option>
          ))}
          {templates.map(({ name }) => (
            <option key={`template ${name}`} value={JSON.stringify({ template: name })}>
              Template: {name}
            </option>
          ))}
        </select>
        <input name="model" aria-label="Model" placeholder="Model" />
        <button type="submit" class="primary" aria-disabled={isBusy}>
          <Icon name="play" />
          Launch
        </button>
      </div>
      {failure && <Problem>{sentence(visible(failure))}</Problem>}
    </form>
  );
}

export function PlanRun({ plan: { planId, status, completedAt, seat } }: { plan: PlanDetail }) {
  const [runs, run] = [useContext(Runs), useRunOf(planId)];
  const isTaken = isOpen(run) || (seat && seat.status !== 'gone');
  const canLaunch = status === 'active' && !completedAt && !isTaken;
  if (!runs || !(run || canLaunch)) return null;
  return (
    <section class="run panel" aria-label="Run">
      <h3>Run</h3>
      {run && <Progress run={run} />}
      {canLaunch && <Launch planId={planId} choices={runs} />}
    </section>
  );
}
