/** All that is known of one plan, and what a person can do with it. */
import { type ComponentChildren, Fragment } from 'preact';
import { printable } from '../../core/text.ts';
import { type BoardView, COLUMNS, type ColumnId, type PlanDetail } from '../../protocol/board.ts';
import { call } from '../hub.ts';
import { useAttempt } from '../parts/attempt.ts';
import { Problem } from '../parts/empty.tsx';
import { Icon } from '../parts/icon.tsx';
import { tell } from '../parts/notices.tsx';
import { Sheet } from '../parts/sheet.tsx';
import { Quote, sentence, visible } from '../parts/text.tsx';
import { useLoaded } from '../resource.ts';
import type { Move } from './layout.ts';
import { Git, Seat } from './plan-card.tsx';
import { PlanRun } from './plan-run.tsx';
import { isOpen, useRunOf } from './runs.ts';

function Facts({ plan, plans }: { plan: PlanDetail; plans: BoardView }) {
  const { git, seat, complexity, recommendedRole: role } = plan;
  const titleOf = (id: string) => printable(plans.find(({ planId }) => planId === id)?.topic ?? id);
  const titles = (ids: readonly string[] = []) => ids.length > 0 && ids.map((id) => <p key={id}>{titleOf(id)}</p>);
  const facts: Record<string, ComponentChildren> = {
    Seat: seat && <Seat seat={seat} planId={plan.planId} />,
    Git: git && <Git git={git} />,
    Branch: git && printable(`${git.branch}, from ${git.baseBranch}`),
    Worktree: git && <code>{printable(git.path)}</code>,
    Reported: visible([plan.outcome, plan.note].filter(Boolean).join(': ')),
    Complexity: role && `${complexity}, for the ${role}`,
    Project: printable(plan.project),
    Tags: printable(plan.tags),
    Feature: plan.featureId && titleOf(plan.featureId),
    Subtasks: titles(plans.filter(({ featureId }) => featureId === plan.planId).map(({ planId }) => planId)),
    'Waits for': titles(plan.waitsFor),
    File: <code>{printable(plan.planFile)}</code>,
  };
  return (
    <dl class="facts">
      {Object.entries(facts).map(
        ([name, fact]) =>
          fact && (
            <Fragment key={name}>
              <dt>{name}</dt>
              <dd>{fact}</dd>
            </Fragment>
          ),
      )}
    </dl>
  );
}

interface Props {
  planId: string;
  plans: BoardView;
  onMove(move: Move): void;
  onClose(): void;
}

export function PlanSheet({ planId, plans, onMove, onClose }: Props) {
  const { value: plan, error } = useLoaded(() => call<PlanDetail>('kanban_plan', { planId }), [planId], ['board']);
  const { isBusy, failure, start } = useAttempt();
  const hasRun = isOpen(useRunOf(planId));
  const card = plans.find((candidate) => candidate.planId === planId) ?? plan;
  const problem = failure ?? error?.message ?? plan?.problem;
  const dispatch = () =>
    call<{ seat: string }>('kanban_dispatch', { plan: planId }).then(({ seat }) => tell(`Given to ${seat}`));
  return (
    <Sheet title={printable(card?.topic ?? 'Plan')} onClose={onClose}>
      {card && (
        <div class="buttons">
          <select
            aria-label="Column"
            value={card.kanbanColumn}
            onChange={(event) => onMove({ planId, targetColumn: event.currentTarget.value as ColumnId })}
          >
            {COLUMNS.map(({ id, label }) => (
              <option key={id} value={id}>
                {label}
              </option>
            ))}
          </select>
          <button
            type="button"
            aria-pressed={card.starred}
            onClick={() => start(() => call('kanban_priority', { planId, starred: !card.starred }))}
          >
            <Icon name="star" />
            Star
          </button>
          {card.status === 'active' && !card.dispatchedAt && !hasRun && (
            <button
              type="button"
              title="Give it to a live session of the role that its complexity picks"
              aria-disabled={isBusy}
              onClick={() => start(dispatch)}
            >
              Dispatch
            </button>
          )}
        </div>
      )}
      {problem && <Problem>{sentence(visible(problem))}</Problem>}
      {plan && <Facts plan={plan} plans={plans} />}
      {plan && <PlanRun plan={plan} />}
      {plan?.content && <Quote text={plan.content} />}
    </Sheet>
  );
}
