import { counted, printable } from '../../core/text.ts';
import type { CardGit, CardSeat, Plan } from '../../protocol/board.ts';
import { Icon } from '../parts/icon.tsx';
import { Badge, Status } from '../parts/status.tsx';
import { isOpen, RUN_STATES, useRunOf } from './runs.ts';

/** A run's worker is named for its plan, so its agent says more. */
export function Seat({ seat: { address, name, status }, planId }: { seat: CardSeat; planId: string }) {
  const run = useRunOf(planId);
  return (
    <span class="line">
      <Status state={status} />
      <span class="clip">{printable(run?.worker === address ? run.provider : name)}</span>
    </span>
  );
}

export function Git({ git: { ahead, dirty, problem } }: { git: CardGit }) {
  const commits = ahead ? `${counted(ahead, 'commit')} ahead` : 'no commits ahead';
  return (
    <span class={`line ${problem ? 'alarm' : ''}`}>
      <Icon name={problem ? 'warning' : 'branch'} />
      <span class="clip">{problem ? printable(problem) : ahead === null ? 'asking git…' : commits}</span>
      {dirty && <Badge tone="calm">dirty</Badge>}
    </span>
  );
}

/** While its agent works, the seat says more. */
function RunBadge({ plan: { planId, seat } }: { plan: Plan }) {
  const run = useRunOf(planId);
  if (!run || !isOpen(run) || seat) return null;
  const [tone, words] = RUN_STATES[run.state];
  return <Badge tone={tone}>{words}</Badge>;
}

/** One row each for the seat, git and a problem: layout.ts counts on it. */
export function PlanFace({ plan }: { plan: Plan }) {
  const { topic, starred, complexity, tags, project, isFeature, featureId, waitsFor, completedAt } = plan;
  const kind = isFeature ? 'feature' : featureId && 'subtask';
  return (
    <>
      <span class="title">{printable(topic)}</span>
      <span class="line">
        {starred && (
          <span class="star" role="img" aria-label="starred">
            <Icon name="star" />
          </span>
        )}
        {complexity !== 'Unknown' && (
          <span class="weight" title="Complexity">
            <span class="unseen">complexity </span>
            {complexity}
          </span>
        )}
        <RunBadge plan={plan} />
        {completedAt && plan.status === 'active' && (
          <Badge tone="good" icon="check">
            finished
          </Badge>
        )}
        {!!waitsFor?.length && <Badge tone="calm" icon="clock">{`waits for ${waitsFor.length}`}</Badge>}
        <span class="clip">{printable([kind, project, tags].filter(Boolean).join(' · '))}</span>
      </span>
      {plan.seat && <Seat seat={plan.seat} planId={plan.planId} />}
      {plan.git && <Git git={plan.git} />}
      {plan.problem && (
        <span class="line alarm">
          <Icon name="warning" />
          <span class="clip">{printable(plan.problem)}</span>
        </span>
      )}
    </>
  );
}
