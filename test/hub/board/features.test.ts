import { readdirSync } from 'node:fs';
import { expect } from 'vitest';
import { boardTest, seat } from './rig.ts';

const idsOf = (cards) => cards.map(({ planId }) => planId);

async function plans(board, titles, fields = {}) {
  const ids = [];
  for (const title of titles) ids.push(await board.create(title, fields));
  return ids;
}

boardTest('a feature is made, added to, moved, split and deleted', async ({ board }) => {
  const [a, b, c] = await plans(board, 'abc');
  const { featurePlanId } = await board.ok('POST /kanban/feature', {
    name: 'Auth',
    planIds: [b, a],
    description: 'Why.',
  });
  const text = async () => (await board.get(`/kanban/plan?planId=${featurePlanId}`)).content;
  await board.ok('POST /kanban/feature/assign', { featurePlanId, planIds: [c] });
  expect(await board.api('POST /kanban/feature/assign', { featurePlanId, planIds: [c] })).toMatchObject({ http: 409 });
  expect(await board.api('POST /kanban/feature', { name: 'Outer', planIds: [featurePlanId] })).toMatchObject({
    http: 400,
  });
  expect(await board.api('POST /kanban/feature', { name: 'Half', planIds: [a, 'nothing'] })).toMatchObject({
    http: 404,
  });
  expect(await text()).toContain(`1. b (${b})\n2. a (${a})\n3. c (${c})\n`);
  await board.ok('POST /kanban/move', { planId: featurePlanId, targetColumn: 'Planned' });
  expect(idsOf(await board.get(`/kanban/plans?featureId=${featurePlanId}&column=PLAN%20REVIEWED`))).toEqual([b, a, c]);

  await board.ok('POST /kanban/feature/remove', { subtaskPlanId: b });
  const split = { featurePlanId, keptPlanIds: [c], firstFeatureName: 'Login', secondFeatureName: 'Logout' };
  const { secondFeaturePlanId } = await board.ok('POST /kanban/feature/split', split);
  expect((await board.get('/kanban/features')).map(({ topic }) => topic)).toEqual(['Login', 'Logout']);
  expect(await text()).toMatch(/# Login\n\nWhy\..*\n1\. c \(\w+\)\n<!--/s);
  await board.ok('POST /kanban/feature/delete', { featurePlanId });
  await board.ok('POST /kanban/feature/delete', { featurePlanId: secondFeaturePlanId, deleteSubtasks: true });
  await board.ok('POST /kanban/plans/import');
  expect(await board.cards()).toMatchObject([
    { planId: b, featureId: '' },
    { planId: c, featureId: '' },
  ]);
});

boardTest(
  'a dependency cycle is refused and changes nothing, also where it runs through a feature',
  async ({ board }) => {
    const [a, b, c] = await plans(board, 'abc');
    const depend = (planId, ...dependsOn) => board.api('POST /kanban/dependencies', { planId, dependsOn });
    await depend(a, b);
    await depend(b, c);
    expect(await depend(c, a)).toMatchObject({ http: 400, cycle: [c, a, b, c] });
    expect(await depend(b, b)).toMatchObject({ http: 400, cycle: [b, b] });
    expect(await board.api('POST /kanban/feature', { name: 'Around', planIds: [a, c] })).toMatchObject({
      http: 400,
      error: expect.stringContaining('cycle'),
    });
    expect(await board.ok('POST /kanban/plans/import')).toMatchObject({ count: 3 });
    const { featurePlanId } = await board.ok('POST /kanban/feature', { name: 'Both', planIds: [a, b] });
    expect(await depend(a, featurePlanId)).toMatchObject({ http: 400 });
    expect(await depend(c, featurePlanId)).toMatchObject({ http: 400 });
    expect(await board.get('/kanban/dependencies')).toEqual([
      { plan_id: a, depends_on_plan_id: b },
      { plan_id: b, depends_on_plan_id: c },
    ]);
    expect(await board.card(({ isFeature }) => isFeature)).toMatchObject({ waitsFor: [c] });
  },
);

boardTest('the sendable batch leaves out what waits, overlaps or has changed since its analysis', async ({ board }) => {
  const [a, b, c, d, e] = await plans(board, 'abcde', { column: 'PLAN REVIEWED' });
  const own = await board.create('own', { column: 'PLAN REVIEWED', files: ['docs/x.md'] });
  const analyses = {
    [a]: { analysisFileSet: ['src/a.ts'], mapFingerprint: 'f1' },
    [b]: { analysisFileSet: ['./src/'] },
    [c]: { dependsOn: [a] },
    [d]: { analysisFileSet: ['d'] },
    [e]: { analysisFileSet: ['docs/x.md'] },
  };
  for (const [planId, fields] of Object.entries(analyses))
    await board.ok('POST /kanban/dependencies', { planId, ...fields });
  board.write('d.md', '# Changed');
  await board.card(({ topic }) => topic === 'Changed');
  expect(await board.get(`/kanban/dependencies?planId=${a}`)).toEqual({
    planId: a,
    dependencies: [],
    mapFingerprint: 'f1',
    analysisFileSet: ['src/a.ts'],
  });
  expect(await board.get('/kanban/sendable?column=PLAN%20REVIEWED')).toEqual({
    sendablePlanIds: [a, e],
    stalePlanIds: [d],
  });
  await board.ok('POST /kanban/task/complete', { planId: a });
  await board.ok('PUT /kanban/plans/priority', { planId: own, starred: true });
  expect((await board.get('/kanban/sendable')).sendablePlanIds).toEqual([own, b, c]);
});

boardTest(
  'a lead completes a feature by the numbers in its file, and keeps them if it goes back',
  async ({ world, board }) => {
    const lead = await seat(world, board, 'lead', { role: 'lead' });
    const [a, b] = await plans(board, 'ab');
    const { featurePlanId } = await board.ok('POST /kanban/feature', { name: 'Both', planIds: [a, b] });
    await board.ok('POST /kanban/move', { planId: featurePlanId, targetColumn: 'STAGING' });
    const next = () => board.api('POST /kanban/queue/next', { from: 'lead' });
    const complete = (fields) => board.api('POST /kanban/task/complete', { from: 'lead', ...fields });
    expect([await next(), await next()]).toMatchObject([
      { dispatched: { planId: featurePlanId } },
      { dispatched: null },
    ]);
    expect(lead.heard[0]).toContain(`2. b (${b})`);
    expect(await complete()).toMatchObject({ http: 400, candidates: [{ planId: a }, { planId: b }] });
    expect([await complete({ ordinal: 3 }), await complete({ ordinal: 1, planId: a })]).toMatchObject([
      { http: 400 },
      { http: 400 },
    ]);
    expect(await complete({ ordinal: 2 })).toMatchObject({ planId: b });
    await board.ok('POST /kanban/move', { planId: featurePlanId, targetColumn: 'STAGING' });
    await next();
    expect([await complete(), await complete(), await complete()]).toMatchObject([
      { planId: a },
      { planId: featurePlanId },
      { http: 400 },
    ]);
  },
);

boardTest('a feature gets one worktree, which its subtasks share', async ({ board }) => {
  const planId = await board.create('a');
  const { featurePlanId: featureId } = await board.ok('POST /kanban/feature', { name: 'All', planIds: [planId] });
  const ask = (fields) => board.api('POST /worktree/feature', { featureId, featureTopic: '--force ../x', ...fields });
  expect([await ask({ featureId: planId }), await ask({ repoName: 'other' })]).toMatchObject([
    { http: 400 },
    { http: 400 },
  ]);
  const branch = 'switchboard/force-x';
  const answers = await Promise.all([ask({ repoName: 'repo' }), ask()]);
  expect(answers.sort((a, b) => b.success - a.success)).toMatchObject([
    { http: 200, success: true, branch, feature_id: featureId, tier: 'feature' },
    { http: 200, success: false, error: `Feature already has worktree: ${branch}` },
  ]);
  expect(await board.get(`/kanban/plan?planId=${planId}`)).toMatchObject({ git: { branch } });
});

boardTest("a deleted feature's files are kept, out of git's sight", async ({ board }) => {
  const { featurePlanId } = await board.ok('POST /kanban/feature', { name: 'All', planIds: [await board.create('a')] });
  const { kept } = await board.ok('POST /kanban/feature/delete', { featurePlanId, deleteSubtasks: true });
  expect(readdirSync(kept)).toEqual(['a.md', 'feature-all.md']);
  expect([(await board.ok('POST /kanban/plans/import')).count, board.repo.git('status', '--porcelain')]).toEqual([
    0,
    '',
  ]);
});
