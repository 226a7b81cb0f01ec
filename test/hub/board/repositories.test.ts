import { cpSync, existsSync, renameSync, rmSync } from 'node:fs';
import { expect } from 'vitest';
import { TestBoard } from '../../support/board.ts';
import { Checkout } from '../../support/repository.ts';
import { until } from '../../support/wait.ts';
import { boardTest, openBoard } from './rig.ts';

const MOVES = {
  renamed: renameSync,
  'moved to another disk': (from, to) => {
    cpSync(from, to, { recursive: true });
    rmSync(from, { recursive: true });
  },
};

for (const [how, move] of Object.entries(MOVES)) {
  boardTest(`a repository that is ${how} says so, and takes its board along at init`, async ({ world, board }) => {
    const [planId, other] = [await board.create('a', { column: 'STAGING' }), await board.create('b')];
    await board.ok('POST /kanban/dependencies', { planId, dependsOn: [other] });
    new Checkout(world, (await board.ok('POST /worktree/create', { planId })).path).commit('work');
    const [former, root] = [board.repo.path, world.path('new place')];
    move(former, root);
    expect((await board.cards())[0].problem).toContain('is not there');
    expect([(await board.api('POST /mission-control/adopt')).http, existsSync(former)]).toEqual([409, false]);

    const stranger = new TestBoard(world, Checkout.create(world, 'stranger'));
    for (const file of ['a.md', 'b.md']) stranger.write(file, '# Something else');
    expect(await board.ok('POST /workspaces', { path: stranger.repo.path })).not.toHaveProperty('movedFrom');
    expect((await world.run('switchboard-hub', ['init', root])).stdout).toContain(`the board that it had at ${former}`);
    expect((await board.ok('GET /health')).roots).toEqual([root, stranger.repo.path]);
    expect(await board.get(`/kanban/plan?planId=${planId}`)).toMatchObject({
      kanbanColumn: 'STAGING',
      waitsFor: [other],
      git: { path: `${root}/.switchboard/worktrees/a`, ahead: 1, dirty: false },
    });
  });
}

boardTest('a copy that takes the place of a repository is followed from then on', async ({ world, board }) => {
  const planId = await board.create('a', { column: 'STAGING' });
  renameSync(board.repo.path, world.path('old'));
  cpSync(world.path('old'), board.repo.path, { recursive: true });
  expect(await board.cards()).toMatchObject([{ planId, kanbanColumn: 'STAGING' }]);
  board.write('b.md', '# Later');
  await board.card(({ topic }) => topic === 'Later');
});

boardTest('a stash takes a card away and gives it back', async ({ board }) => {
  const planId = await board.create('a', { column: 'STAGING' });
  board.repo.git('stash', '--include-untracked');
  await until(async () => (await board.cards()).length === 0);
  board.repo.git('stash', 'pop');
  expect(await board.card(() => true)).toMatchObject({ planId, kanbanColumn: 'STAGING' });
});

boardTest("a caller in a repository's own worktree elsewhere means that workspace", async ({ world, board: _ }) => {
  const { repo } = await openBoard(world, 'second');
  repo.git('worktree', 'add', world.path('beside'));
  const created = await world.run('switchboard-hub', ['api', 'POST', '/kanban/plans', '{"title":"a"}'], {
    cwd: world.folder('beside/src'),
  });
  expect(JSON.parse(created.stdout)).toMatchObject({ workspaceRoot: repo.path });
});
