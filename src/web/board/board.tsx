import { useMemo, useRef, useState } from 'preact/hooks';
import { printable } from '../../core/text.ts';
import type { BoardView, Workspace } from '../../protocol/board.ts';
import type { RunList } from '../../protocol/cards.ts';
import { call } from '../hub.ts';
import { Empty, Problem } from '../parts/empty.tsx';
import { Icon } from '../parts/icon.tsx';
import { complain } from '../parts/notices.tsx';
import { useLoaded } from '../resource.ts';
import { AutopilotNote } from './autopilot-note.tsx';
import { Lanes } from './lanes.tsx';
import { lanesOf, type Move, matching, withMove } from './layout.ts';
import { NewPlan } from './new-plan.tsx';
import { PlanSheet } from './plan-sheet.tsx';
import { Runs } from './runs.ts';

const STORED_ROOT = 'switchboard-workspace';

/** The plans, with the moves that the hub has yet to confirm already made. */
function usePlans(workspaceRoot: string) {
  const board = useLoaded(() => call<BoardView>('kanban_board', { workspaceRoot }), [workspaceRoot], ['board']);
  const [unconfirmed, setUnconfirmed] = useState<readonly Move[]>([]);
  const sending = useRef<Promise<unknown>>(Promise.resolve());
  const move = (wanted: Move) => {
    setUnconfirmed((moves) => [...moves, wanted]);
    // In turn, or two quick keys could arrive out of order.
    sending.current = sending.current
      .then(() => call('kanban_move', { ...wanted, beforePlanId: wanted.beforePlanId ?? null }))
      .catch((error) => complain(error, 'move it'));
    void sending.current.then(board.reload).then(() => setUnconfirmed((moves) => moves.filter((it) => it !== wanted)));
  };
  const plans = useMemo(() => board.value && unconfirmed.reduce(withMove, board.value), [board.value, unconfirmed]);
  return { plans, error: board.error, move };
}

function BrokenFiles({ plans }: { plans: BoardView }) {
  const broken = plans.filter(({ problem }) => problem);
  if (broken.length === 0) return null;
  const lines = broken.map(({ planId, planFile, problem = '' }) => (
    <li key={planId}>
      <code>{printable(planFile)}</code> {printable(problem)}
    </li>
  ));
  return (
    <Problem>
      {broken.length <= 2 ? (
        <ul>{lines}</ul>
      ) : (
        <details>
          <summary>{broken.length} plan files have a problem</summary>
          <ul>{lines}</ul>
        </details>
      )}
    </Problem>
  );
}

interface Props {
  workspace: Workspace;
  workspaces: readonly Workspace[];
  onSwitch(root: string): void;
}

function WorkspaceBoard({ workspace: { root, problem }, workspaces, onSwitch }: Props) {
  const { plans, error, move } = usePlans(root);
  const [filter, setFilter] = useState('');
  const [openId, open] = useState<string>();
  const [isCreating, setCreating] = useState(false);
  const shown = useMemo(() => matching(plans ?? [], filter), [plans, filter]);
  const lanes = useMemo(() => lanesOf(shown), [shown]);
  const hasTwin = (name: string) => workspaces.filter((other) => other.name === name).length > 1;
  return (
    <div class="board">
      <div class="toolbar">
        <h1 class="unseen">Board</h1>
        <select
          aria-label="Workspace"
          value={root}
          onChange={(event) => {
            setFilter('');
            onSwitch(event.currentTarget.value);
          }}
        >
          {workspaces.map(({ root, name }) => (
            <option key={root} value={root}>
              {printable(hasTwin(name) ? root : name)}
            </option>
          ))}
        </select>
        <label class="search">
          <Icon name="search" />
          <input
            type="search"
            aria-label="Filter"
            placeholder="Filter"
            value={filter}
            onInput={(event) => setFilter(event.currentTarget.value)}
          />
        </label>
        <span id="board-keys" class="hint">
          Shift and an arrow key move a card
        </span>
        <button type="button" class="primary" onClick={() => setCreating(true)}>
          <Icon name="plus" />
          New plan
        </button>
      </div>
      {(error || problem) && <Problem>{printable(error?.message ?? problem ?? '')}</Problem>}
      <AutopilotNote workspaceRoot={root} />
      {plans && <BrokenFiles plans={plans} />}
      {plans?.length === 0 && (
        <Empty icon="board" title="No plans yet">
          Make one here, or save a Markdown file in <code>{printable(root)}/.switchboard/plans</code>.
        </Empty>
      )}
      {!!plans?.length && shown.length === 0 && <Empty icon="search" title="No plan matches the filter" />}
      {shown.length > 0 && <Lanes lanes={lanes} onMove={move} onOpen={open} />}
      {openId && <PlanSheet planId={openId} plans={plans ?? []} onMove={move} onClose={() => open(undefined)} />}
      {isCreating && <NewPlan workspaceRoot={root} onClose={() => setCreating(false)} />}
    </div>
  );
}

export function Board() {
  const reading = useLoaded(() => call<Workspace[]>('workspace_list'), [], ['board']);
  const runs = useLoaded(() => call<RunList>('runs_list'), [], ['cards']);
  const workspaces = reading.value ?? [];
  const [root, setRoot] = useState(localStorage.getItem(STORED_ROOT));
  const workspace = workspaces.find((candidate) => candidate.root === root) ?? workspaces[0];
  const onSwitch = (next: string) => {
    localStorage.setItem(STORED_ROOT, next);
    setRoot(next);
  };
  if (workspace) {
    return (
      <Runs.Provider value={runs.value}>
        <WorkspaceBoard workspace={workspace} workspaces={workspaces} onSwitch={onSwitch} />
      </Runs.Provider>
    );
  }
  return (
    <div class="board">
      {reading.error && <Problem>{reading.error.message}</Problem>}
      {reading.value && (
        <Empty icon="board" title="No workspace yet">
          Run <code>switchboard-hub init</code> in a git repository to give it a board.
        </Empty>
      )}
    </div>
  );
}
