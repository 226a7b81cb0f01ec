import { existsSync, rmSync } from 'node:fs';
import { expect, onTestFinished } from 'vitest';
import { connect } from '../../../src/protocol/client.ts';
import { requestOn } from '../../../src/protocol/hub-client.ts';
import { startHub } from '../../support/hub.ts';
import { Checkout } from '../../support/repository.ts';
import { count } from '../../support/test.ts';
import { until } from '../../support/wait.ts';
import { boardTest, seat } from './rig.ts';

/** Reads the board only when the hub says that it has changed, as the page does. */
async function follow(world, board) {
  const changes = await requestOn(await connect(world.hubSocketPath), 'GET', '/changes');
  onTestFinished(() => void changes.on('error', () => {}).destroy());
  let [events, eventsRead, card] = ['', -1, undefined];
  changes.on('data', (chunk) => (events += chunk));
  return (expected) =>
    until(
      async () => {
        const due = count(events, 'board');
        if (due !== eventsRead) [eventsRead, [card]] = [due, await board.cards()];
        return expect.objectContaining(expected).asymmetricMatch({ ...card.git, ...card.seat });
      },
      () => JSON.stringify(card),
    );
}

boardTest('a card shows commits and a dirty tree as they come, with no agent involved', async ({ world, board }) => {
  board.repo.commit('src/deep/a.ts');
  const { path, branch, worktreeId } = await board.ok('POST /worktree/create', { planId: await board.create('Task') });
  const [tree, shows] = [new Checkout(world, path), await follow(world, board)];
  const cleanup = () => board.api('POST /worktree/cleanup', { branch });
  await shows({ ahead: 0, dirty: false });
  tree.write('src/deep/a.ts', 'edited');
  await shows({ ahead: 0, dirty: true });
  expect(await cleanup()).toMatchObject({ http: 409, error: expect.stringContaining('src/deep/a.ts') });
  tree.git('commit', '-am', 'Edit');
  await shows({ ahead: 1, dirty: false });
  expect(await cleanup()).toMatchObject({ http: 409, error: expect.stringContaining('1 commit not in main') });
  expect(await board.get('/worktree/list')).toMatchObject([
    { id: worktreeId, path, branch, base_branch: 'main', status: 'active', ahead: 1 },
  ]);
  board.repo.git('merge', branch);
  await shows({ ahead: 0 });
  expect([await cleanup(), existsSync(path), await cleanup()]).toMatchObject([{ success: true }, false, { http: 409 }]);
  expect(await board.cards()).toMatchObject([{ worktreeId, worktreeStatus: 'merged' }]);
  expect(await board.api('POST /worktree/cleanup', { branch: 'main' })).toMatchObject({ http: 404 });
});

boardTest('a worktree whose folder was deleted says so, and still guards its commits', async ({ world, board }) => {
  const { path, worktreeId } = await board.ok('POST /worktree/create', { planId: await board.create('Task') });
  const shows = await follow(world, board);
  new Checkout(world, path).commit('a');
  rmSync(path, { recursive: true });
  await shows({ ahead: 1, problem: 'its folder has gone' });
  expect(await board.api('POST /worktree/cleanup', { worktreeId })).toMatchObject({ http: 409 });
  await seat(world, board, 'lead', { role: 'lead' });
  expect(await board.api('POST /kanban/dispatch', { plan: 'task.md' })).toMatchObject({
    http: 409,
    error: expect.stringContaining('has gone'),
  });
});

boardTest('a blocked or dead seat shows on its card, and each turn end is reported', async ({ world, board }) => {
  const lead = await seat(world, board, 'lead', { role: 'lead' });
  const planId = await board.create('Task');
  const { worktree } = await board.ok('POST /kanban/dispatch', { plan: planId, worktree: true });
  expect(lead.heard[0]).toContain(`Work only in the git worktree ${worktree}`);
  const shows = await follow(world, board);
  expect(await board.api('POST /worktree/cleanup', { branch: 'switchboard/task' })).toMatchObject({
    http: 409,
    error: expect.stringContaining('lead is at work'),
  });
  await lead.become('permission');
  await shows({ status: 'permission', trouble: 'blocked' });
  await lead.become('working');
  await lead.become('idle');
  lead.claude.kill();
  await shows({ name: 'lead', trouble: 'dead' });

  const reports = async (...args) => (await world.run('switchboard-hub', ['reports', ...args])).stdout;
  expect(JSON.parse(await reports('--json')).map(({ kind }) => kind)).toEqual(['stalled', 'finished', 'blocked']);
  expect(await reports('--kind', 'blocked')).toMatch(
    /stalled .* \[LEAD CODED\] {2}lead has gone.*\n.*waits for a person\n$/,
  );
  await board.ok(`DELETE /kanban/plans?planId=${planId}`);
  expect(await reports('--limit', '1')).toMatch(/^[^\n]*Task {2}\[no card\][^\n]*\n$/);
});

boardTest(
  'a seat is not called dead for want of a daemon, and a death while no hub ran is reported',
  async ({ world, daemon, hub, board }) => {
    const { claude } = await seat(world, board, 'lead', { role: 'lead' });
    await board.ok('POST /kanban/dispatch', { plan: await board.create('Task'), worktree: true });
    await daemon.stop();
    expect((await board.card(({ seat }) => seat.status === 'unknown')).seat).not.toHaveProperty('trouble');
    await hub.stop();
    await world.startDaemon();
    claude.kill();
    await world.gone(claude.pid);
    const restarted = await startHub(world);
    await board.card(({ seat, git }) => seat.trouble === 'dead' && git.dirty === false);
    expect(await restarted.call('reports_list')).toMatchObject([{ kind: 'stalled', seat: 'lead' }]);
  },
);
