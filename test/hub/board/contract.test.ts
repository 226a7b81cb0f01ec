import { existsSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { DatabaseSync } from '@photostructure/sqlite';
import { expect } from 'vitest';
import { hubTest, startHub } from '../../support/hub.ts';
import { Checkout } from '../../support/repository.ts';
import { StandInClaude } from '../../support/stand-in-claude.ts';
import { test } from '../../support/test.ts';
import { boardTest, openBoard } from './rig.ts';

const idsOf = (cards) => cards.map(({ planId }) => planId);

hubTest(
  'init registers the repository around it, and api prints the body and fails on an error',
  async ({ world, hub: _ }) => {
    const repo = Checkout.create(world);
    repo.write('.switchboard/plans/old.md', '# Already \x1b[31mthere\n');
    const cli = (...args) => world.run('switchboard-hub', args, { cwd: world.folder('repo/src') });
    expect(await cli('api', 'GET', '/kanban/board')).toMatchObject({
      code: 1,
      stdout: expect.stringContaining('switchboard-hub init'),
    });
    expect(await cli('init')).toMatchObject({
      code: 0,
      stdout: `${repo.path} has a board. Plans in .switchboard/plans: 1\n`,
    });
    expect(await cli('init')).toMatchObject({ code: 0, stdout: `${repo.path} is a workspace already\n` });
    expect(await cli('init', world.folder('plain'))).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('not in a git checkout'),
    });
    expect(JSON.parse((await cli('api', 'get', '/health')).stdout)).toMatchObject({
      status: 'ok',
      port: null,
      roots: [repo.path],
    });
    expect(JSON.parse((await cli('api', 'GET', '/kanban/plans?column=PLAN REVIEWED')).stdout)).toEqual({
      success: true,
      data: [],
    });
    expect(await cli('api', 'POST', '/kanban/plans', '{title')).toMatchObject({
      code: 1,
      stdout: expect.stringContaining('not valid JSON'),
    });
    expect((await cli('board')).stdout).toMatch(/^CREATED\n {2}\w+ {2}Already \ufffd\[31mthere\n$/);
  },
);

hubTest('an agent cannot add a workspace, but can propose one', async ({ world, hub }) => {
  const repo = Checkout.create(world);
  const { terminal, pid } = await StandInClaude.launch(world, { folder: 'repo' });
  await world.row(pid);
  expect(await terminal.run('switchboard-hub init')).toBe(1);
  expect(
    await terminal.run(`switchboard-hub api POST /actions/propose_workspace_add '{"path":".","why":"For plans"}'`),
  ).toBe(0);
  expect(await hub.call('workspace_list')).toEqual([]);
  const [card] = (await hub.call('cards_list')).cards;
  await hub.call('card_press', { id: card.id });
  expect(await hub.call('workspace_list')).toEqual([{ root: repo.path, name: 'repo' }]);
});

boardTest('a plan is created, changed, moved and deleted', async ({ board }) => {
  const fields = {
    title: 'Rate: "limits" #1',
    complexity: '5',
    tags: 'backend,  api',
    project: '1.10',
    body: 'Use buckets.',
  };
  const { planId, ...created } = await board.api('POST /kanban/plans', fields);
  const planFile = '.switchboard/plans/rate-limits-1.md';
  expect(created).toMatchObject({ http: 200, success: true, planFile, slug: 'rate-limits-1' });
  expect(statSync(join(board.repo.path, planFile)).mode & 0o777).toBe(0o600);
  expect(await board.get(`/kanban/plan?planId=${planId}`)).toMatchObject({
    ...{ topic: fields.title, complexity: '5', tags: 'backend, api', project: '1.10', recommendedRole: 'coder' },
    ...{
      kanbanColumn: 'CREATED',
      source: 'board',
      dispatchedAt: null,
      content: expect.stringContaining('Use buckets.'),
    },
  });
  expect(await board.api('POST /kanban/plans', fields)).toMatchObject({ http: 409 });

  await board.ok('PUT /kanban/plans/project', { planId, project: 'Platform' });
  await board.ok('PUT /kanban/plans/complexity', { planId, complexity: 'Unknown' });
  expect(await board.api('PUT /kanban/plans/priority', { sessionId: planId, starred: 'true' })).toEqual({
    http: 200,
    success: true,
    planId,
    starred: true,
  });
  const move = { planId, targetColumn: 'lead-coded' };
  expect(await board.api('POST /kanban/move', move)).toMatchObject({
    targetColumn: 'LEAD CODED',
    rootResolution: 'default',
  });
  expect(await board.api('POST /kanban/move', move)).toMatchObject({ http: 409 });
  const [card] = await board.get('/kanban/plans?column=CODED');
  expect(card).toMatchObject({ project: 'Platform', complexity: 'Unknown', starred: true });
  expect(card).not.toHaveProperty('recommendedRole');

  await board.ok(`DELETE /kanban/plans?planId=${planId}`);
  expect(await board.api(`GET /kanban/plan?planId=${planId}`)).toMatchObject({ http: 404 });
  expect(await board.api('POST /kanban/plans/import')).toMatchObject({ added: 1, count: 1, broken: [] });
  await board.ok(`DELETE /kanban/plans?planId=${(await board.cards())[0].planId}&deleteFile=true`);
  expect([await board.cards(), existsSync(join(board.repo.path, planFile))]).toEqual([[], false]);
});

boardTest('Mission Control is adopted with the empty name that an unset variable gives', async ({ board }) => {
  expect(await board.api('POST /mission-control/adopt', { terminalName: '' })).toMatchObject({
    http: 200,
    liveDelivery: false,
  });
});

boardTest('cards keep the order they are placed in, starred first', async ({ board }) => {
  const [a, b, c] = [await board.create('a'), await board.create('b'), await board.create('c')];
  await board.ok('POST /kanban/move', { planId: c, targetColumn: 'CREATED', beforePlanId: b });
  expect(idsOf(await board.cards())).toEqual([a, c, b]);
  const place = async (planId, beforePlanId) =>
    (await board.api('POST /kanban/move', { planId, targetColumn: 'CREATED', beforePlanId })).http;
  expect([await place(c, b), await place(b, null), await place(a), await place(a, null)]).toEqual([409, 409, 409, 200]);
  await board.ok('PUT /kanban/plans/priority', { planId: b, starred: 1 });
  expect(idsOf(await board.cards())).toEqual([b, c, a]);
});

boardTest('every route refuses a parameter that it does not know, and bad input names its cause', async ({ board }) => {
  const planId = await board.create('a');
  const { endpoints } = await board.get('/catalog');
  const routes = endpoints.filter(({ path }) => !path.startsWith('/actions/'));
  expect(routes).toContainEqual(expect.objectContaining({ method: 'POST', path: '/kanban/queue/next', prefix: false }));
  for (const { method, path } of routes) {
    expect([path, await board.api(`${method} ${path}?bogus=1`)]).toMatchObject([
      path,
      { http: 400, error: expect.stringContaining('bogus') },
    ]);
  }
  for (const [request, body, http, cause] of [
    [`GET /kanban/plans?planId=${planId}`, undefined, 400, 'planId'],
    ['GET /kanban/plans?column=Nowhere', undefined, 400, 'no column'],
    ['GET /kanban/plans?column=CREATED&column=STAGING', undefined, 400, 'twice'],
    ['GET /kanban/plans?featureId=123', undefined, 404, '123'],
    ['GET /kanban/plan', undefined, 400, 'planId'],
    ['GET /kanban/archive?limit=0', undefined, 400, 'limit'],
    ['GET /kanban/archive?offset=007', undefined, 400, 'offset'],
    ['GET /kanban/move', undefined, 404, 'it takes POST'],
    ['POST /kanban/move', [], 400, 'JSON object'],
    ['POST /kanban/move', { targetColumn: 'STAGING' }, 400, 'planId'],
    ['POST /kanban/plans', { title: ' ' }, 400, 'title'],
    ['PUT /kanban/plans/complexity', { planId, complexity: '11' }, 400, '1 to 10'],
    ['POST /kanban/dependencies', { planId }, 400, 'dependsOn'],
    ['POST /kanban/feature/remove', { subtaskPlanId: planId }, 409, 'no feature'],
    ['POST /kanban/release', { planId }, 409, 'no seat'],
  ]) {
    expect([request, await board.api(request, body)]).toMatchObject([
      request,
      { http, error: expect.stringContaining(cause) },
    ]);
  }
});

boardTest('no slug, link or unregistered root leads out of the plans folder', async ({ world, board }) => {
  const [outside, secret] = [world.folder('outside'), world.write('secret.md', '# Secret\n')];
  const create = (fields) => board.api('POST /kanban/plans', { title: 'x', ...fields });
  for (const slug of ['../x', `${outside}/x`, 'a/b', '..', 'a\\b', '.hidden', 'a\0b', '', 'x'.repeat(300)]) {
    expect([slug, (await create({ slug })).http]).toEqual([slug, 400]);
  }
  const other = Checkout.create(world, 'other');
  for (const workspaceRoot of [
    other.path,
    world.link('alias', board.repo.path),
    board.repo.path.toUpperCase(),
    'repo',
  ]) {
    expect(await create({ workspaceRoot })).toMatchObject({
      http: 400,
      error: expect.stringContaining('not a registered'),
    });
    expect(await board.api('POST /kanban/plans/import', { workspaceRoot })).toMatchObject({ http: 400 });
  }
  world.link('repo/.switchboard/plans/dangling.md', join(outside, 'made.md'));
  world.link('repo/.switchboard/plans/linked.md', secret);
  expect(await create({ slug: 'dangling' })).toMatchObject({
    http: 400,
    error: expect.stringContaining('symbolic link'),
  });
  const { planId, problem } = await board.card(({ topic }) => topic === 'linked');
  expect([problem, (await board.get(`/kanban/plan?planId=${planId}`)).content]).toEqual([
    expect.stringContaining('symbolic link'),
    null,
  ]);
  await board.ok(`DELETE /kanban/plans?planId=${planId}&deleteFile=true`);
  expect(readFileSync(secret, 'utf8')).toBe('# Secret\n');

  rmSync(join(board.repo.path, '.switchboard/plans'), { recursive: true });
  world.link('repo/.switchboard/plans', outside);
  expect(await create({})).toMatchObject({ http: 400, error: expect.stringContaining('symbolic link') });
  expect((await board.get('/workspaces'))[0].problem).toContain('symbolic link');
  expect(readdirSync(outside)).toEqual([]);
});

boardTest('workspaces are kept apart, and a removed one keeps its cards', async ({ world, board }) => {
  const workspaceRoot = (await openBoard(world, 'second')).repo.path;
  const [first, planId] = [await board.create('a'), await board.create('a', { workspaceRoot })];
  expect(idsOf(await board.cards())).toEqual([first]);
  const move = { planId, targetColumn: 'STAGING' };
  expect(await board.api('POST /kanban/move', { ...move, workspaceRoot: board.repo.path })).toMatchObject({
    http: 404,
  });
  expect(await board.api('POST /kanban/move', move)).toMatchObject({
    rootResolution: 'searched',
    resolvedWorkspaceRoot: workspaceRoot,
  });
  expect(await board.api('POST /kanban/dependencies', { planId, dependsOn: [first] })).toMatchObject({ http: 404 });
  expect((await world.run('switchboard-hub', ['board'], { cwd: workspaceRoot })).stdout).toBe(
    `STAGING\n  ${planId}  a\n`,
  );
  await board.ok('DELETE /workspaces', { workspaceRoot });
  expect(await board.api(`GET /kanban/plan?planId=${planId}`)).toMatchObject({ http: 404 });
  await board.ok('POST /workspaces', { path: workspaceRoot });
  expect(await board.get(`/kanban/plan?planId=${planId}`)).toMatchObject({ kanbanColumn: 'STAGING' });
});

test('with no daemon, an old card is in the archive: found by id, off the board, and back after a move', async ({
  world,
}) => {
  world.write('.config/switchboard/config.json', '{"board":{"archive_after_days":0,"intern_up_to":0}}');
  await startHub(world);
  const board = await openBoard(world);
  const [old, shelved] = [
    await board.create('old', { column: 'COMPLETED', complexity: 1 }),
    await board.create('shelved'),
  ];
  await board.ok('POST /kanban/archive', { planId: shelved });
  expect(await board.cards()).toEqual([]);
  expect(idsOf(await board.get('/kanban/archive?limit=5'))).toEqual([shelved, old]);
  expect(await board.get(`/kanban/plan?planId=${old}`)).toMatchObject({ source: 'archive', recommendedRole: 'coder' });
  await board.ok('POST /kanban/move', { planId: old, targetColumn: 'CREATED' });
  expect(idsOf(await board.cards())).toEqual([old]);
  expect(await board.api('POST /kanban/dispatch', { plan: old })).toMatchObject({
    http: 503,
    code: 'DAEMON_UNAVAILABLE',
  });
});

test('a store that does not answer is neither an empty board nor a missing card', async ({ world }) => {
  const hub = await startHub(world);
  const board = await openBoard(world);
  const planId = await board.create('a');
  const database = new DatabaseSync(world.path('.local/state/switchboard/hub/hub.db'));
  const unavailable = { http: 503, code: 'STORE_UNAVAILABLE', tier: 'board' };
  database.exec('BEGIN IMMEDIATE');
  expect(await board.api('POST /kanban/plans', { title: 'b' })).toMatchObject(unavailable);
  board.write('c.md', '# c');
  expect(await board.api('POST /kanban/plans/import')).toMatchObject(unavailable);
  database.exec('ROLLBACK');
  expect((await board.cards()).map(({ topic }) => topic)).toEqual(['a', 'c']);

  const { rootpage } = database.prepare("SELECT rootpage FROM sqlite_schema WHERE name = 'board_plans'").get();
  database.exec('PRAGMA wal_checkpoint(TRUNCATE)');
  database.close();
  await hub.stop();
  const path = world.path('.local/state/switchboard/hub/hub.db');
  writeFileSync(path, readFileSync(path).fill(0xff, (rootpage - 1) * 4096, rootpage * 4096));
  await startHub(world);
  expect(await board.api('GET /kanban/board')).toMatchObject(unavailable);
  expect(await board.api(`GET /kanban/plan?planId=${planId}`)).toMatchObject(unavailable);
  expect(await board.api('GET /kanban/archive')).toMatchObject({ ...unavailable, tier: 'archive' });
});
