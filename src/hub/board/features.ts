/** A feature is a plan that groups others, its subtasks, in an order. */
import { attempt } from '../../seams/process/files.ts';
import { HubError } from '../errors.ts';
import { slugOf } from '../git/worktree.ts';
import { refuseCycles } from './dependencies.ts';
import type { Ground } from './ground.ts';
import { deletePlans, tryCreatePlan } from './lifecycle.ts';
import { renderPlan } from './plan-file.ts';
import { readPlanText, removePlanFile, replacePlanFile } from './plan-folder.ts';
import { isPresent, type PlanRow } from './plan-table.ts';

const [LIST_START, LIST_END] = ['<!-- subtasks: the board writes this list -->', '<!-- end of subtasks -->'];

export function asFeature(row: PlanRow): PlanRow {
  if (!row.isFeature) throw new HubError('BAD_INPUT', `${row.planId} is a plan, not a feature`);
  return row;
}

/** A feature's file is its author's, so one that is broken or unreadable is left alone. */
function editFile(
  { workspaces }: Ground,
  { root, file, problem, missingSince }: PlanRow,
  edit: (text: string) => string,
): void {
  const text = problem || missingSince ? undefined : attempt(() => readPlanText(root, file));
  if (text === undefined || edit(text) === text) return;
  replacePlanFile(root, file, edit(text));
  workspaces.importer(root).importNow(file);
}

/** Numbers each feature's subtasks afresh, and lists them between the marks in its file. A number changes nowhere else. */
export function rewriteLists(ground: Ground, featureIds: readonly (string | null)[]): void {
  const { store, plans } = ground;
  for (const feature of [...new Set(featureIds)].flatMap((id) => (id && plans.find(id)) || [])) {
    const subtasks = plans
      .subtasksOf(feature.planId, { missingToo: true })
      .sort((a, b) => Number(isPresent(b)) - Number(isPresent(a)));
    store.transaction(() => {
      for (const [index, { planId, ordinal }] of subtasks.entries()) {
        if (ordinal !== index + 1) plans.update(planId, { ordinal: index + 1 });
      }
    });
    const items = subtasks.filter(isPresent).map(({ planId, topic }, index) => `${index + 1}. ${topic} (${planId})`);
    editFile(ground, feature, (text) => {
      const [start, end] = [text.indexOf(LIST_START), text.lastIndexOf(LIST_END)];
      const list = [LIST_START, ...items, ''].join(text.includes('\r\n') ? '\r\n' : '\n');
      return start < 0 || end < start ? text : text.slice(0, start) + list + text.slice(end);
    });
  }
}

function refuseFeatures(rows: readonly PlanRow[]): void {
  const nested = rows.find(({ isFeature }) => isFeature);
  if (nested) throw new HubError('BAD_INPUT', `${nested.planId} is a feature, and cannot be a subtask`);
}

/** Takes them from any other feature. Returns those that were not in this one yet. */
export function assignSubtasks(ground: Ground, feature: PlanRow, rows: readonly PlanRow[]): PlanRow[] {
  const { store, plans } = ground;
  refuseFeatures(rows);
  const joining = rows.filter(({ featureId }) => featureId !== feature.planId);
  store.transaction(() => {
    let ordinal = plans.subtasksOf(feature.planId, { missingToo: true }).at(-1)?.ordinal ?? 0;
    for (const { planId } of joining) plans.update(planId, { featureId: feature.planId, ordinal: ++ordinal });
    refuseCycles(ground, feature.root, feature.planId);
  });
  rewriteLists(ground, [feature.planId, ...joining.map(({ featureId }) => featureId)]);
  return joining;
}

/** It starts in the column of its first subtask. */
export function createFeature(ground: Ground, title: string, rows: readonly PlanRow[], description?: string): PlanRow {
  const [first] = rows;
  if (!first) throw new HubError('BAD_INPUT', 'a feature needs at least one plan');
  refuseFeatures(rows);
  const draft = { title, description, body: `## Subtasks\n\n${LIST_START}\n${LIST_END}` };
  let feature: PlanRow | undefined;
  for (let number = 1; !feature; number++) {
    feature = tryCreatePlan(
      ground,
      first.root,
      `feature-${slugOf(title) || 'plans'}${number > 1 ? `-${number}` : ''}`,
      draft,
    );
  }
  try {
    const kanbanColumn = first.kanbanColumn === 'COMPLETED' ? 'CREATED' : first.kanbanColumn;
    ground.plans.update(feature.planId, { isFeature: 1, kanbanColumn, project: first.project });
    assignSubtasks(ground, feature, rows);
  } catch (error) {
    deletePlans(ground, [feature], removePlanFile);
    throw error;
  }
  return ground.plans.get(feature.planId);
}

export function detachSubtask(ground: Ground, { planId, featureId }: PlanRow): void {
  if (!featureId) throw new HubError('CONFLICT', `${planId} is in no feature`);
  ground.plans.update(planId, { featureId: null, ordinal: null });
  rewriteLists(ground, [featureId]);
}

/** The first half is the same card under a new title, so it keeps its text, worktree and dependencies. */
export function splitFeature(
  ground: Ground,
  feature: PlanRow,
  keptIds: readonly string[],
  names: readonly [string, string],
): PlanRow {
  const subtasks = ground.plans.subtasksOf(feature.planId);
  const stranger = keptIds.find((id) => !subtasks.some(({ planId }) => planId === id));
  if (stranger) throw new HubError('BAD_INPUT', `${stranger} is not a subtask of ${feature.planId}`);
  const leaving = subtasks.filter(({ planId }) => !keptIds.includes(planId));
  if (leaving.length === 0) throw new HubError('BAD_INPUT', 'keptPlanIds leaves nothing for the second feature');
  const second = createFeature(ground, names[1], leaving);
  const [before, after] = [feature.topic, names[0]].map((title) => renderPlan({ title }));
  editFile(ground, feature, (text) => (before && text.startsWith(before) ? after + text.slice(before.length) : text));
  ground.plans.update(feature.planId, { topic: names[0] });
  return second;
}
