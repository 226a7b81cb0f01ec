/** Making, changing and deleting cards. */
import * as z from 'zod';
import { HubError } from '../../errors.ts';
import { columnNamed } from '../columns.ts';
import { recordAnalysis } from '../dependencies.ts';
import { rewriteLists } from '../features.ts';
import { createPlan, deletePlans, followersOf, movePlan, RELEASED } from '../lifecycle.ts';
import type { BoardParts } from '../parts.ts';
import { PLANS_FOLDER, removePlanFile, stemOf } from '../plan-folder.ts';
import {
  complexity,
  flag,
  idOf,
  line,
  list,
  name,
  path,
  planNames,
  routed,
  text,
  title,
  workspaceRoot,
} from './fields.ts';

const slug = z
  .string()
  .regex(/^[\p{L}\p{N}][\p{L}\p{M}\p{N}._-]*$/u, 'must be a plain file name of letters, digits, dots, - and _')
  .refine(
    (value) => !value.includes('..') && Buffer.byteLength(value) <= 200,
    'must be at most 200 bytes, without ".."',
  )
  .transform((value) => value.replace(/\.md$/, ''));

export function planActions(board: BoardParts) {
  const { store, plans, workspaces } = board;
  return {
    create: routed('POST', '/kanban/plans', {
      name: 'kanban_create',
      description: 'Writes a plan file, and puts its card on the board.',
      input: z.object({
        title,
        slug: slug.optional(),
        complexity: complexity.optional(),
        tags: list.optional(),
        project: line.optional(),
        files: list.optional(),
        description: text.optional(),
        body: text.optional(),
        workspaceRoot,
      }),
      run({ slug, workspaceRoot, ...draft }, { caller }) {
        const { planId, file, root } = createPlan(board, workspaces.rootOf(workspaceRoot, caller), draft, slug);
        return { planId, planFile: `${PLANS_FOLDER}/${file}`, slug: stemOf(file), workspaceRoot: root };
      },
    }),
    delete: routed('DELETE', '/kanban/plans', {
      name: 'kanban_delete',
      description: 'Deletes a card. Unless its file is deleted too, the next import makes a new card of it.',
      input: z.object({ planId: name, deleteFile: flag.default(false), workspaceRoot }),
      run({ planId, deleteFile, workspaceRoot }) {
        const row = workspaces.plan(planId, workspaceRoot);
        deletePlans(board, [row], deleteFile ? removePlanFile : undefined);
        rewriteLists(board, [row.featureId]);
        return { planId, fileDeleted: deleteFile && !row.missingSince };
      },
    }),
    import: routed('POST', '/kanban/plans/import', {
      name: 'kanban_import',
      description: 'Looks at every plan file again, and names the broken ones.',
      input: z.object({ workspaceRoot }),
      async run({ workspaceRoot }, { caller }) {
        const root = workspaces.rootOf(workspaceRoot, caller);
        const imported = await workspaces.importer(root).rescan();
        const files = plans.all(root).filter(({ missingSince }) => !missingSince);
        const broken = files.flatMap(({ planId, file, problem }) =>
          problem ? { planId, planFile: `${PLANS_FOLDER}/${file}`, problem } : [],
        );
        return { count: files.length, ...imported, broken };
      },
    }),
    project: routed('PUT', '/kanban/plans/project', {
      name: 'kanban_project',
      description: "Sets a card's project.",
      input: z.object({ planId: name, project: line, workspaceRoot }),
      run({ planId, project, workspaceRoot }) {
        plans.update(workspaces.plan(planId, workspaceRoot).planId, { project });
        return { planId, project };
      },
    }),
    complexity: routed('PUT', '/kanban/plans/complexity', {
      name: 'kanban_complexity',
      description: "Sets a card's complexity.",
      input: z.object({ planId: name, complexity, workspaceRoot }),
      run({ planId, complexity, workspaceRoot }) {
        plans.update(workspaces.plan(planId, workspaceRoot).planId, { complexity });
        return { planId, complexity };
      },
    }),
    priority: routed('PUT', '/kanban/plans/priority', {
      name: 'kanban_priority',
      description: 'Stars a card, which puts it first, or takes its star away.',
      input: z.object({ ...planNames, starred: flag }),
      run({ starred, ...input }) {
        const { planId } = workspaces.plan(idOf(input), input.workspaceRoot);
        plans.update(planId, { starred: Number(starred) });
        return { planId, starred };
      },
    }),
    move: routed('POST', '/kanban/move', {
      name: 'kanban_move',
      description: 'Moves a card, and a feature with its subtasks, to the end of a column or to before another card.',
      input: z.object({ ...planNames, targetColumn: name, beforePlanId: name.nullish() }),
      run({ targetColumn, beforePlanId, ...input }) {
        const { id } = columnNamed(targetColumn);
        const row = workspaces.plan(idOf(input), input.workspaceRoot);
        const before = typeof beforePlanId === 'string' ? plans.get(beforePlanId, row.root) : beforePlanId;
        const movedPlanIds = movePlan(board, row, id, before);
        if (movedPlanIds.length === 0) throw new HubError('CONFLICT', `${row.planId} is in ${id} already`);
        const rootResolution = input.workspaceRoot
          ? 'explicit'
          : row.root === workspaces.roots()[0]
            ? 'default'
            : 'searched';
        return { planId: row.planId, targetColumn: id, movedPlanIds, resolvedWorkspaceRoot: row.root, rootResolution };
      },
    }),
    depend: routed('POST', '/kanban/dependencies', {
      name: 'kanban_depend',
      description: 'Replaces what a plan depends on, or the files that it will touch.',
      input: z.object({
        planId: name,
        dependsOn: z.array(name).max(1000).optional(),
        analysisFileSet: z.array(path).max(10_000).optional(),
        mapFingerprint: name.optional(),
        workspaceRoot,
      }),
      run({ planId, workspaceRoot, ...analysis }) {
        if (Object.keys(analysis).length === 0)
          throw new HubError('BAD_INPUT', 'give dependsOn, analysisFileSet or mapFingerprint');
        recordAnalysis(board, workspaces.plan(planId, workspaceRoot), analysis);
        return { planId, ...analysis };
      },
    }),
    archive: routed('POST', '/kanban/archive', {
      name: 'kanban_archive',
      description: 'Archives a card now. A move brings it back.',
      input: z.object({ planId: name, workspaceRoot }),
      run({ planId, workspaceRoot }) {
        const row = workspaces.plan(planId, workspaceRoot);
        if (plans.archiveTest()(row)) throw new HubError('CONFLICT', `${planId} is archived already`);
        const cards = [row, ...followersOf(board, row)];
        const held = cards.find(({ dispatchedAt }) => dispatchedAt);
        if (held) throw new HubError('CONFLICT', `${held.planId} is being worked on; complete or release it first`);
        store.transaction(() => cards.map((card) => plans.update(card.planId, { archived: 1 })));
        return { archivedPlanIds: cards.map((card) => card.planId) };
      },
    }),
    release: routed('POST', '/kanban/release', {
      name: 'kanban_release',
      description: 'Takes an unfinished card from its seat, and leaves it in its column.',
      input: z.object({ planId: name, workspaceRoot }),
      run({ planId, workspaceRoot }) {
        if (!workspaces.plan(planId, workspaceRoot).dispatchedAt)
          throw new HubError('CONFLICT', `no seat holds ${planId}`);
        plans.update(planId, RELEASED);
        return { planId };
      },
    }),
    checkpoint: routed('POST', '/kanban/checkpoint', {
      name: 'kanban_checkpoint',
      description: 'Leaves a note for whoever is given the card next.',
      input: z.object({ planId: name, text: text.min(1).max(4000), workspaceRoot }),
      run({ planId, text, workspaceRoot }) {
        plans.update(workspaces.plan(planId, workspaceRoot).planId, { checkpoint: text });
        return { planId };
      },
    }),
  };
}
