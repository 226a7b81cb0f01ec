/** Reading the board. */
import * as z from 'zod';
import { action } from '../../action.ts';
import type { Caller } from '../../caller.ts';
import { columnNamed, describeColumns } from '../columns.ts';
import { edgesOf, filesOf, sendableBatch } from '../dependencies.ts';
import { asFeature } from '../features.ts';
import type { BoardParts } from '../parts.ts';
import { isPresent, type PlanRow } from '../plan-table.ts';
import { name, routed, workspaceRoot } from './fields.ts';

const limit = (fallback: number) => z.number().int().min(1).max(10_000).default(fallback);

export function readActions(board: BoardParts) {
  const { plans, workspaces, view, worktrees } = board;
  const select = (named: string | undefined, caller: Caller, test: (row: PlanRow) => unknown = () => true) => {
    const root = workspaces.rootOf(named, caller);
    return view.plans(root, plans.onBoard(root).filter(test), caller);
  };
  return {
    board: routed('GET', '/kanban/board', {
      name: 'kanban_board',
      description: 'Every card that is not archived.',
      input: z.object({ workspaceRoot }),
      run: (input, { caller }) => select(input.workspaceRoot, caller),
    }),
    plans: routed('GET', '/kanban/plans', {
      name: 'kanban_plans',
      description: "The cards in a column, or a feature's subtasks in order.",
      input: z.object({ column: name.optional(), featureId: name.optional(), workspaceRoot }),
      run({ column, featureId, workspaceRoot }, { caller }) {
        const id = column && columnNamed(column).id;
        const isInColumn = ({ kanbanColumn }: PlanRow) => !id || kanbanColumn === id;
        if (!featureId) return select(workspaceRoot, caller, isInColumn);
        const { root } = asFeature(workspaces.plan(featureId, workspaceRoot));
        const isArchived = plans.archiveTest();
        return view.plans(
          root,
          plans.subtasksOf(featureId).filter((row) => isInColumn(row) && !isArchived(row)),
          caller,
        );
      },
    }),
    plan: routed('GET', '/kanban/plan', {
      name: 'kanban_plan',
      description: "One card from the board or the archive, with its file's text and a fresh look at its worktree.",
      input: z.object({ planId: name, workspaceRoot }),
      async run({ planId, workspaceRoot }, { caller }) {
        const worktree = worktrees.activeFor(workspaces.plan(planId, workspaceRoot));
        if (worktree) await worktrees.freshGitOf(worktree);
        return view.detail(plans.get(planId), caller);
      },
    }),
    features: routed('GET', '/kanban/features', {
      name: 'kanban_features',
      description: 'The cards that are features.',
      input: z.object({ workspaceRoot }),
      run: (input, { caller }) => select(input.workspaceRoot, caller, ({ isFeature }) => isFeature),
    }),
    columns: routed('GET', '/kanban/columns', {
      name: 'kanban_columns',
      description: 'The columns, with their labels, roles and aliases.',
      input: z.object({ workspaceRoot }),
      run({ workspaceRoot }, { caller }) {
        if (workspaceRoot) workspaces.rootOf(workspaceRoot, caller);
        return describeColumns();
      },
    }),
    dependencies: routed('GET', '/kanban/dependencies', {
      name: 'kanban_dependencies',
      description: "One plan's dependencies and files, or every edge in the workspace.",
      input: z.object({ planId: name.optional(), workspaceRoot }),
      run({ planId, workspaceRoot }, { caller }) {
        const row = planId ? workspaces.plan(planId, workspaceRoot) : undefined;
        const root = row?.root ?? workspaces.rootOf(workspaceRoot, caller);
        const present = new Set(
          plans
            .all(root)
            .filter(isPresent)
            .map(({ planId }) => planId),
        );
        const edges = edgesOf(board, root).filter((edge) => present.has(edge.planId) && present.has(edge.dependsOn));
        if (!row) return edges.map((edge) => ({ plan_id: edge.planId, depends_on_plan_id: edge.dependsOn }));
        const dependencies = edges.filter((edge) => edge.planId === planId).map(({ dependsOn }) => dependsOn);
        return { planId, dependencies, mapFingerprint: row.mapFingerprint, analysisFileSet: filesOf(row) };
      },
    }),
    sendable: routed('GET', '/kanban/sendable', {
      name: 'kanban_sendable',
      description: 'The cards of a column that can start now, no two of which share a file.',
      input: z.object({ column: name.default('PLAN REVIEWED'), workspaceRoot }),
      run: ({ column, workspaceRoot }, { caller }) =>
        sendableBatch(board, workspaces.rootOf(workspaceRoot, caller), columnNamed(column).id),
    }),
    archive: routed('GET', '/kanban/archive', {
      name: 'archive_list',
      description: 'Archived cards, newest first.',
      input: z.object({ limit: limit(100), offset: z.number().int().min(0).default(0), workspaceRoot }),
      run({ limit, offset, workspaceRoot }, { caller }) {
        const root = workspaces.rootOf(workspaceRoot, caller);
        const rows = plans
          .all(root)
          .filter(plans.archiveTest())
          .sort((a, b) => b.position - a.position);
        return view.plans(root, rows.slice(offset, offset + limit), caller);
      },
    }),
    reports: action({
      name: 'reports_list',
      description: 'How turns on cards ended, newest first.',
      input: z.object({ kind: z.enum(['finished', 'blocked', 'stalled']).optional(), limit: limit(50), workspaceRoot }),
      readOnly: true,
      tool: false,
      run: (input, { caller }) => board.reports.list(workspaces.rootOf(input.workspaceRoot, caller), caller, input),
    }),
  };
}
