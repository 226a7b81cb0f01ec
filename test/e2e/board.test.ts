import { expect } from 'vitest';
import { TestBoard } from '../support/board.ts';
import { startHub } from '../support/hub.ts';
import { Checkout } from '../support/repository.ts';
import { until } from '../support/wait.ts';
import { SCREEN, test } from './support/real-claude.ts';

test('Claude Code is given a card, shows as blocked, commits in the worktree and completes it, and takes it again', async ({
  world,
  claude,
}) => {
  const board = new TestBoard(world, Checkout.create(world, 'project'));
  const hub = await startHub(world);
  const cli = (...args) => world.run('switchboard-hub', args, { cwd: board.repo.path });
  const { pane, pid } = await claude.start();
  await world.row(pid, { status: 'idle' });
  await cli('init');
  board.write('limits.md', '# Add rate limits\nComplexity: 5\n');
  expect(await cli('seat', `${pid}`, '--name', 'ann', '--role', 'coder')).toMatchObject({ code: 0 });

  const work = 'cd .switchboard/worktrees/add-rate-limits && touch limits.ts && git add . && git commit -qm Limits';
  claude.model.on('Add rate limits', {
    tool: ['Bash', { command: `(${work}) && switchboard-hub api POST /kanban/task/complete` }],
  });
  const dispatch = () => cli('api', 'POST', '/kanban/dispatch', '{"plan":"limits.md","worktree":true}');
  expect(JSON.parse((await dispatch()).stdout)).toMatchObject({ seat: 'ann', delivery: 'delivered' });
  await pane.shows(SCREEN.permission);
  await board.card(({ seat }) => seat.trouble === 'blocked');
  await pane.press('Enter');
  await board.card(
    ({ completedAt, git, seat }) => completedAt && git.ahead === 1 && !git.dirty && seat.status === 'idle',
  );
  expect((await cli('board')).stdout).toMatch(/^CODER CODED\n.* Add rate limits {2}\(ann idle, finished, 1 ahead\)\n$/);
  expect((await hub.call('reports_list')).map(({ kind }) => kind)).toEqual(['finished', 'blocked']);

  claude.model.on('Add rate limits', {});
  expect(await dispatch()).toMatchObject({ code: 0 });
  await until(async () => (await hub.call('reports_list'))[0].detail.includes('not yet completed'));
  process.kill(pid, 'SIGKILL');
  await board.card(({ seat }) => seat.trouble === 'dead');
});
