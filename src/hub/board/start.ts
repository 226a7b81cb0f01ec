/** Puts the board together. */

import * as z from 'zod';
import { messageOf } from '../../protocol/errors.ts';
import { log } from '../../protocol/log.ts';
import { type Action, action } from '../action.ts';
import { PERSON } from '../caller.ts';
import type { HubContext } from '../context.ts';
import { HubError } from '../errors.ts';
import type { Peers } from '../peers/service.ts';
import type { Workers } from '../workers/service.ts';
import { featureActions } from './actions/features.ts';
import { missionActions } from './actions/missions.ts';
import { planActions } from './actions/plans.ts';
import { readActions } from './actions/reads.ts';
import { seatActions } from './actions/seats.ts';
import { toolActions } from './actions/tools.ts';
import { workActions } from './actions/work.ts';
import { workspaceActions } from './actions/workspaces.ts';
import { worktreeActions } from './actions/worktrees.ts';
import { Clearing } from './clearing.ts';
import { columnNamed, roleFor } from './columns.ts';
import { Dispatcher } from './dispatcher.ts';
import { movePlan, RELEASED } from './lifecycle.ts';
import { MissionControl } from './mission-control.ts';
import type { BoardParts } from './parts.ts';
import { PlanTable } from './plan-table.ts';
import { Reports } from './reports.ts';
import { followSeats } from './seat-changes.ts';
import { Seats } from './seats.ts';
import type { Board } from './service.ts';
import { BOARD_TABLES } from './tables.ts';
import { View } from './view.ts';
import { Workspaces } from './workspaces.ts';
import { Worktrees } from './worktrees.ts';

function assemble({ store, config, stale, stopping }: HubContext, peers: Peers, workers: Workers): BoardParts {
  let isDue = false;
  // Once for a whole transaction, and after it.
  const changed = () => {
    if (isDue) return;
    isDue = true;
    queueMicrotask(() => {
      isDue = false;
      if (!stopping.aborted) stale.emit('board');
    });
  };
  const plans = new PlanTable(store, config.board.archive_after_days, changed);
  const ground = {
    store,
    plans,
    workspaces: new Workspaces({ store, plans, changed }),
    settings: config.board,
    changed,
  };
  const seats = new Seats(ground, peers, workers);
  const worktrees = new Worktrees(ground, seats);
  const view = new View(ground, seats, worktrees);
  const dispatcher = new Dispatcher({ ground, seats, worktrees, view, peers });
  return {
    ...ground,
    seats,
    worktrees,
    view,
    dispatcher,
    clearing: new Clearing(workers),
    reports: new Reports(ground),
    missions: new MissionControl(store),
  };
}

/** A store that does not answer is never an empty board, nor the caller's fault. */
function namingTier(definition: Action): Action {
  const tier = definition.name === 'archive_list' ? 'archive' : 'board';
  const rethrow = (error: unknown) => {
    const isUnavailable =
      error instanceof HubError ? error.code === 'STORE_UNAVAILABLE' : /^no such table/.test(messageOf(error));
    throw isUnavailable ? new HubError('STORE_UNAVAILABLE', messageOf(error), { tier }) : error;
  };
  return {
    ...definition,
    // A handler that does not wait must still not: `board_update` runs several in one transaction.
    run(input, call) {
      try {
        const result = definition.run(input, call);
        return result instanceof Promise ? result.catch(rethrow) : result;
      } catch (error) {
        return rethrow(error);
      }
    },
  };
}

/** Only a call on that workspace waits for its import. `board_update` cannot, inside its transaction. */
function afterImport({ store, workspaces }: BoardParts, definition: Action): Action {
  if (!('workspaceRoot' in definition.input.shape)) return definition;
  return {
    ...definition,
    run(input, call) {
      const named = input.workspaceRoot as string | undefined;
      const importing = store.isInTransaction ? undefined : workspaces.importing(named, call.caller);
      return importing ? importing.then(() => definition.run(input, call)) : definition.run(input, call);
    },
  };
}

function serviceOf(board: BoardParts): Board {
  const { plans, workspaces, view, worktrees, dispatcher, seats } = board;
  return {
    completed: dispatcher.completed,
    workspaces: () => workspaces.list(),
    rootOf: (named, caller) => workspaces.rootOf(named, caller),
    plans: (root) => view.plans(root, plans.onBoard(workspaces.rootOf(root, PERSON))),
    plan: (planId) => view.detail(workspaces.plan(planId)),
    move: (planId, column) => void movePlan(board, plans.get(planId), column),
    roleFor: (planId) => roleFor(plans.get(planId).complexity, board.settings),
    async dispatch({ planId, address, column, note, closing }, deliver) {
      const order = { planId, seat: seats.resolve(address, PERSON), column: column && columnNamed(column) };
      return dispatcher.assign(order, (briefing) => deliver(dispatcher.promptFor({ ...briefing, closing }, note)));
    },
    complete: (planId, report = {}) => void dispatcher.complete(plans.get(planId), report),
    release: (planId) => plans.update(plans.get(planId).planId, RELEASED),
    addWorktree: async (planId, base) => worktrees.add(plans.get(planId), base),
    worktrees: (root) => worktrees.all(root).filter(({ status }) => status === 'active'),
    truth: async (id) => worktrees.truth(id),
    removeWorktree: async (id, options) => void (await worktrees.remove(id, options)),
  };
}

export function startBoard(hub: HubContext, peers: Peers, workers: Workers): Board {
  hub.store.migrate('board', BOARD_TABLES);
  const board = assemble(hub, peers, workers);
  const { workspaces, worktrees } = board;
  const health = action({
    name: 'hub_health',
    description: 'That the hub answers, with its port and workspaces.',
    input: z.object({}),
    readOnly: true,
    tool: false,
    route: { method: 'GET', path: '/health', unwrapped: true },
    run: () => ({
      status: 'ok',
      port: hub.port.url ? Number(new URL(hub.port.url).port) : null,
      roots: workspaces.roots(),
      daemon: !!hub.daemon.snapshot,
    }),
  });
  const groups = [
    workspaceActions,
    readActions,
    planActions,
    featureActions,
    workActions,
    worktreeActions,
    seatActions,
    missionActions,
  ];
  const actions = groups
    .flatMap((group): Action[] => Object.values(group(board)))
    .map((one) => afterImport(board, one));
  hub.registry.add(...[health, ...actions].map(namingTier), ...toolActions(hub.registry, hub.store));
  followSeats(hub, board, peers);
  hub.stopping.addEventListener('abort', () => {
    workspaces.stop();
    worktrees.forgetWatches();
  });
  try {
    workspaces.list();
    board.reports.catchUp(board.seats.statuses());
  } catch (error) {
    log(`the board cannot be read: ${messageOf(error)}`);
  }
  return serviceOf(board);
}
