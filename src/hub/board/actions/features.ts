import * as z from 'zod';
import { HubError } from '../../errors.ts';
import { makeKeptFolder } from '../../git/own-folder.ts';
import { asFeature, assignSubtasks, createFeature, detachSubtask, splitFeature } from '../features.ts';
import { deletePlans } from '../lifecycle.ts';
import type { BoardParts } from '../parts.ts';
import { movePlanFile, PLANS_FOLDER } from '../plan-folder.ts';
import { flag, ids, name, routed, text, title, workspaceRoot } from './fields.ts';

export function featureActions(board: BoardParts) {
  const { plans, workspaces } = board;
  const featureOf = (input: { featurePlanId: string; workspaceRoot?: string }) =>
    asFeature(workspaces.plan(input.featurePlanId, input.workspaceRoot));
  const rowsOf = (planIds: readonly string[], root: string) =>
    [...new Set(planIds)].map((planId) => plans.get(planId, root));
  return {
    create: routed('POST', '/kanban/feature', {
      name: 'feature_create',
      description: 'Groups plans into a new feature.',
      input: z.object({ name: title, planIds: ids, description: text.optional(), workspaceRoot }),
      run({ name, planIds, description, workspaceRoot }) {
        const { root } = workspaces.plan(planIds[0] ?? '', workspaceRoot);
        const { planId, file } = createFeature(board, name, rowsOf(planIds, root), description);
        return { featurePlanId: planId, planFile: `${PLANS_FOLDER}/${file}` };
      },
    }),
    assign: routed('POST', '/kanban/feature/assign', {
      name: 'feature_assign',
      description: 'Adds plans to a feature, taking them from any other.',
      input: z.object({ featurePlanId: name, planIds: ids, workspaceRoot }),
      run(input) {
        const feature = featureOf(input);
        const assigned = assignSubtasks(board, feature, rowsOf(input.planIds, feature.root)).map(
          ({ planId }) => planId,
        );
        if (assigned.length === 0) throw new HubError('CONFLICT', `they are all in ${feature.planId} already`);
        return { featurePlanId: feature.planId, assigned };
      },
    }),
    remove: routed('POST', '/kanban/feature/remove', {
      name: 'feature_remove',
      description: 'Takes a subtask out of its feature.',
      input: z.object({ subtaskPlanId: name, workspaceRoot }),
      run({ subtaskPlanId, workspaceRoot }) {
        detachSubtask(board, workspaces.plan(subtaskPlanId, workspaceRoot));
        return { subtaskPlanId };
      },
    }),
    delete: routed('POST', '/kanban/feature/delete', {
      name: 'feature_delete',
      description: 'Deletes a feature, and its subtasks if asked. Their files are moved to `.switchboard/kept`.',
      input: z.object({ featurePlanId: name, deleteSubtasks: flag.default(false), workspaceRoot }),
      run(input) {
        const feature = featureOf(input);
        const rows = [...(input.deleteSubtasks ? plans.subtasksOf(feature.planId) : []), feature];
        const kept = makeKeptFolder(feature.root, 'feature');
        deletePlans(board, rows, (root, file) => movePlanFile(root, file, kept));
        return { deletedPlanIds: rows.map(({ planId }) => planId), kept };
      },
    }),
    split: routed('POST', '/kanban/feature/split', {
      name: 'feature_split',
      description: 'Renames a feature, and moves the subtasks that it does not keep to a new one.',
      input: z.object({
        featurePlanId: name,
        keptPlanIds: ids,
        firstFeatureName: title,
        secondFeatureName: title,
        workspaceRoot,
      }),
      run(input) {
        const second = splitFeature(board, featureOf(input), input.keptPlanIds, [
          input.firstFeatureName,
          input.secondFeatureName,
        ]);
        return { firstFeaturePlanId: input.featurePlanId, secondFeaturePlanId: second.planId };
      },
    }),
  };
}
