import { expect } from 'vitest';
import { startHub } from '../../support/hub.ts';
import { mcpAsAgent, mcpByToken, mcpUnder, urlOf } from '../../support/mcp.ts';
import { live } from '../../support/test.ts';
import { until } from '../../support/wait.ts';
import { boardTest, openBoard, seat } from './rig.ts';

boardTest('complexity picks the column and the role, and the seat is told the plan', async ({ world, board }) => {
  const seats = {};
  for (const role of ['intern', 'coder', 'lead']) seats[role] = await seat(world, board, `the ${role}`, { role });
  for (const [complexity, role] of [
    [4, 'intern'],
    [5, 'coder'],
    [6, 'coder'],
    [7, 'lead'],
    ['Unknown', 'lead'],
  ]) {
    const planId = await board.create(`Plan ${complexity}`, { complexity, body: 'The details.' });
    const targetColumn = `${role.toUpperCase()} CODED`;
    const answer = await board.api('POST /kanban/dispatch', {
      plan: `.switchboard/plans/plan-${`${complexity}`.toLowerCase()}.md`,
    });
    expect(answer).toMatchObject({
      success: true,
      planId,
      moved: true,
      dispatched: true,
      targetColumn,
      seat: `the ${role}`,
    });
    expect(seats[role].heard.at(-1)).toMatch(
      new RegExp(`Switchboard-Plan: ${planId}.*task/complete.*The details`, 's'),
    );
    expect(await board.card((card) => card.planId === planId)).toMatchObject({
      kanbanColumn: targetColumn,
      dispatchedAt: answer.dispatchedAt,
    });
  }
});

boardTest('a dispatch that cannot work says why, and leaves the card as it was', async ({ world, board }) => {
  const plan = await board.create('a', { column: 'STAGING' });
  const before = (await board.cards()).map(({ updatedAt: _, ...card }) => card);
  await seat(world, board, 'elsewhere', {
    role: 'lead',
    folder: 'other',
    workspaceRoot: (await openBoard(world, 'other')).repo.path,
  });
  await seat(world, board, 'deaf', { deaf: true });
  for (const [fields, http, cause] of [
    [{}, 409, 'has the role lead'],
    [{ targetColumn: 'COMPLETED' }, 400, 'no role'],
    [{ seat: 'deaf' }, 409, 'takes no prompt'],
    [{ seat: 'nobody' }, 404, 'nobody'],
    [{ from: 'nobody' }, 400, 'nobody'],
    [{ plan: '../../README.md' }, 404, 'not a plan'],
  ]) {
    expect(await board.api('POST /kanban/dispatch', { plan, ...fields })).toMatchObject({
      http,
      error: expect.stringContaining(cause),
    });
  }
  expect(await board.api('POST /kanban/queue/next', { from: 'deaf' })).toMatchObject({ http: 409 });
  expect(await board.api('POST /kanban/queue/next', { from: 'nobody' })).toMatchObject({ http: 400 });
  expect((await board.cards()).map(({ updatedAt: _, ...card }) => card)).toEqual(before);
});

boardTest('a plan with a merge conflict goes to nobody, and gets no worktree', async ({ world, board }) => {
  await seat(world, board, 'lead', { role: 'lead' });
  const plan = await board.create('a', { column: 'STAGING' });
  board.write('a.md', '# a\n<<<<<<< HEAD\nKeep it\n=======\nDelete it\n>>>>>>> other\n');
  expect(await board.api('POST /kanban/dispatch', { plan: 'a.md', worktree: true })).toMatchObject({
    http: 409,
    error: expect.stringContaining('merge conflict'),
  });
  expect(await board.ok('POST /kanban/queue/next', { from: 'lead' })).toMatchObject({
    dispatched: null,
    waiting: [plan],
  });
  expect(await board.get('/worktree/list')).toEqual([]);
});

boardTest("a feature's seat is told of a subtask that another seat has", async ({ world, board }) => {
  const [{ heard }] = [await seat(world, board, 'lead'), await seat(world, board, 'other')];
  const planIds = [await board.create('a'), await board.create('b')];
  const { featurePlanId } = await board.ok('POST /kanban/feature', { name: 'Both', planIds });
  await board.ok('POST /kanban/dispatch', { plan: planIds[0], seat: 'other' });
  await board.ok('POST /kanban/dispatch', { plan: featurePlanId, seat: 'lead' });
  expect(heard[0]).toContain(`(${planIds[0]}, given to other already)`);
});

boardTest('a prompt that may have arrived keeps its card from the next caller', async ({ world, board }) => {
  const planId = await board.create('a', { column: 'STAGING' });
  const { heard } = await seat(world, board, 'quiet', { confirms: false });
  expect(await board.api('POST /kanban/queue/next', { from: 'quiet' })).toMatchObject({ http: 500, planId });
  expect([heard.length, await board.api('POST /kanban/queue/next', { from: 'quiet' })]).toMatchObject([
    1,
    { dispatched: null },
  ]);
});

boardTest('twenty callers popping the queue never get the same card', async ({ world, board }) => {
  const leads = await Promise.all([0, 1, 2, 3].map((number) => seat(world, board, `lead ${number}`)));
  const staged = [];
  for (let number = 0; number < 15; number++) staged.push(await board.create(`Plan ${number}`, { column: 'STAGING' }));
  const pops = await Promise.all(
    Array.from({ length: 20 }, (_, number) => board.ok('POST /kanban/queue/next', { from: `lead ${number % 4}` })),
  );
  expect(pops.flatMap(({ dispatched }) => dispatched?.planId ?? []).sort()).toEqual(staged.sort());
  expect(pops.filter(({ reason }) => reason === 'queue empty')).toHaveLength(5);
  expect(leads.flatMap(({ heard }) => heard.map((text) => /\(plan (\w+)/.exec(text)[1])).sort()).toEqual(staged);
});

boardTest(
  'the queue waits for dependencies, and completion counts once for each dispatch',
  async ({ world, board }) => {
    const { heard } = await seat(world, board, 'lead', { role: 'lead' });
    const [second, first] = [
      await board.create('second', { column: 'STAGING' }),
      await board.create('first', { column: 'STAGING' }),
    ];
    await board.ok('POST /kanban/dependencies', { planId: second, dependsOn: [first] });
    const next = () => board.ok('POST /kanban/queue/next', { from: 'lead' });
    expect([await next(), await next()]).toMatchObject([
      { dispatched: { planId: first } },
      { dispatched: null, waiting: [second] },
    ]);
    const { completedAt } = await board.ok('POST /kanban/task/complete', { from: 'lead', outcome: 'works' });
    expect(await board.ok('POST /kanban/task/complete', { planId: first })).toMatchObject({
      completedAt,
      idempotent: true,
    });
    expect(await board.get(`/kanban/plan?planId=${first}`)).toMatchObject({
      completedAt,
      dispatchedAt: null,
      outcome: 'works',
    });
    expect(await next()).toMatchObject({ dispatched: { planId: second } });
    await board.ok('POST /kanban/checkpoint', { planId: first, text: 'Only the docs are left.' });
    expect(await board.ok('POST /kanban/dispatch', { plan: first })).toMatchObject({ moved: false });
    expect([heard.at(-1), (await board.get(`/kanban/plan?planId=${first}`)).completedAt]).toEqual([
      expect.stringContaining('docs are left'),
      null,
    ]);
  },
);

boardTest("a role goes to the sender's own team first, and a seat's name is its alone", async ({ world, board }) => {
  for (const [name, team] of [['ann'], ['bob'], ['for ann', 'ann'], ['for bob', 'bob'], ['solo']]) {
    await seat(world, board, name, { role: team ? 'reviewer' : 'lead', team });
  }
  const review = async (from) =>
    board.ok('POST /kanban/dispatch', { plan: await board.create(from), targetColumn: 'CODE REVIEWED', from });
  expect(await review('bob')).toMatchObject({
    seat: 'for bob',
    teamRouting: expect.stringContaining('is its reviewer'),
  });
  expect(await review('solo')).toMatchObject({ seat: 'for ann', teamRouting: expect.stringContaining('fell back') });
  const cli = (...args) => world.run('switchboard-hub', args);
  expect(await cli('seat', 'ann', '--name', 'BOB')).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('another seat'),
  });
  expect((await cli('seat', 'ann', '--name', 'amy')).stdout).toMatch(/^amy {2}lead {2}claude {2}idle/);
  expect((await cli('seats')).stdout).toContain('for ann  reviewer  team amy');
});

boardTest(
  'an agent works the board through its tools, and hears when what it gave out is finished',
  async ({ world, board }) => {
    const [lead, coder] = [await seat(world, board, 'unnamed'), await seat(world, board, 'coder', { role: 'coder' })];
    const [{ call, client }, asCoder] = [await mcpUnder(world, lead.claude), await mcpUnder(world, coder.claude)];
    const tools = (await client.listTools()).tools
      .map(({ name }) => name)
      .filter((name) => /^(board|kanban|feature|seat|mission)/.test(name));
    expect(tools).toEqual([
      'board_read',
      'board_create',
      'board_update',
      'board_dispatch',
      'board_complete',
      'board_seat',
    ]);
    await call('board_seat', { name: 'lead', role: 'lead' });
    const { planId } = await call('board_create', { title: 'Task', complexity: 5 });
    await expect(call('board_update', { planId, starred: true, column: 'nowhere' })).rejects.toMatchObject({
      code: 'BAD_INPUT',
    });
    await call('board_update', { planId, column: 'STAGING' });
    expect(await call('board_read')).toEqual({
      total: 1,
      plans: [{ planId, topic: 'Task', kanbanColumn: 'STAGING', complexity: '5', recommendedRole: 'coder' }],
    });
    expect(await call('board_dispatch')).toMatchObject({
      dispatched: { planId, prompt: expect.stringContaining('"Task"') },
    });
    expect(lead.heard).toEqual([]);

    await call('board_dispatch', { plan: planId });
    expect(coder.heard[0]).toContain('not from the user');
    await asCoder.call('board_complete');
    await until(() => lead.heard.some((text) => text.includes(`Plan ${planId}`) && text.includes('finished')));
    await expect((await mcpAsAgent(world)).call('board_dispatch')).rejects.toMatchObject({ code: 'BAD_INPUT' });
  },
);

live('a token sees and reaches only the seats of its providers', async ({ world }) => {
  const hub = await startHub(world, ['--port', '0']);
  const board = await openBoard(world);
  const { heard, become } = await seat(world, board, 'lead', { role: 'lead' });
  const plan = await board.create('a');
  const [granted, other] = [await mcpByToken(hub, ['claude']), await mcpByToken(hub, ['codex'])];
  await expect(other.call('board_dispatch', { plan })).rejects.toMatchObject({ code: 'CONFLICT' });
  await expect(other.call('board_dispatch', { plan, seat: 'lead' })).rejects.toMatchObject({ code: 'NOT_FOUND' });
  await expect(other.call('board_seat', { session: 'lead', role: 'intern' })).rejects.toMatchObject({
    code: 'NOT_FOUND',
  });
  expect(heard).toEqual([]);
  await granted.call('board_dispatch', { plan });
  await become('permission');
  for (const view of ['plans', 'seats', 'reports']) {
    const seen = async ({ call }) => JSON.stringify(await call('board_read', { view })).includes('"lead"');
    expect([view, await seen(granted), await seen(other)]).toEqual([view, true, false]);
  }
  const health = (headers) => fetch(`${urlOf(hub)}/health`, { headers });
  expect((await health({})).status).toBe(401);
  expect(await (await health({ authorization: `Bearer ${other.token}` })).json()).toMatchObject({
    port: Number(new URL(urlOf(hub)).port),
  });
});
