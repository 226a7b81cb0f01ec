import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { mcpAsAgent } from '../../support/mcp.ts';
import { commits, OTHER_PROVIDER, runTest } from '../../support/runs.ts';
import { until } from '../../support/wait.ts';
import {
  configureWorkers,
  heardByWorkers,
  LIMIT,
  onPrompt,
  STAND_IN_PROVIDER,
  STAND_IN_WORKERS,
} from '../../support/workers.ts';

const workersOf = async ({ hub }) =>
  (await hub.call('agent_sessions')).sessions.filter(({ kind }) => kind === 'worker');

runTest('a plan goes from launch through commit, gate and sync to merged and cleaned up', async ({ world, shop }) => {
  const { hub, repo } = shop;
  const planId = await shop.plan('Add a greeting', commits('hello.txt'));
  const agent = await mcpAsAgent(world);
  const launch = await agent.call('propose_run_launch', { plans: [planId], why: 'It is ready' });
  expect(launch).toMatchObject({ kind: 'launch', request: { input: { provider: 'stand-in', base: 'main' } } });
  expect(launch.choices.map(({ id }) => id)).toEqual(['go', 'hold', 'dismiss']);
  expect(await shop.runs()).toEqual([]);
  await Promise.allSettled([1, 2, 3].map(() => hub.call('card_press', { id: launch.id })));

  const run = await shop.run('Add a greeting', 'gate');
  expect(heardByWorkers(world)).toEqual([{ cwd: run.worktree, text: expect.stringContaining('Do it well.') }]);
  expect((await shop.card('run_approve')).details).toMatch(
    /1 commit on .*\n +\w+ Write hello.txt\n.*\n +hello.txt +\+1 -0/,
  );
  expect((await shop.card('run_approve')).details).toMatch(/\n\+hello.txt$/);
  await expect(hub.call('run_sync', { run: run.id })).rejects.toThrow('is at the review gate');
  await shop.press('run_approve');
  expect(await hub.call('kanban_plan', { planId })).toMatchObject({ kanbanColumn: 'CODE REVIEWED', completedAt: null });
  expect(existsSync(join(repo.path, 'hello.txt'))).toBe(false);

  await shop.card('run_sync');
  const sync = await agent.call('propose_run_sync', { run: run.id, why: 'It passed' });
  expect((await shop.cards()).map(({ id }) => id)).toEqual([sync.id]);
  await hub.call('card_press', { id: sync.id });
  const { approvedCommit } = await shop.run(run.id, 'merged', ({ worktree }) => !worktree);
  expect(readFileSync(join(repo.path, 'hello.txt'), 'utf8')).toBe('hello.txt\n');
  expect(repo.git('rev-parse', 'main^2')).toBe(approvedCommit);
  expect(repo.git('log', '-1', '--format=%(trailers:key=Switchboard-Plan,valueonly)')).toBe(planId);
  expect([existsSync(run.worktree), repo.git('branch', '--format=%(refname:short)')]).toEqual([false, 'main']);
  expect(await hub.call('kanban_plan', { planId })).toMatchObject({ kanbanColumn: 'COMPLETED', outcome: 'merged' });
  expect([await shop.cards(), await workersOf(shop), (await shop.runs()).length]).toEqual([[], [], 1]);
  expect(JSON.stringify(await agent.call('agent_inbox'))).toMatch(/done: launch.*review gate.*is merged.*done: merge/);
});

runTest(
  'the gate goes by git, whatever the agent says, and continuing tells it what is missing',
  async ({ world, shop }) => {
    const run = await shop.launch('Claims much', { say: 'Done, tested and committed!' });
    await shop.run(run.id, 'unfinished', ({ cause }) => cause === 'it has no commit that main lacks');
    await expect(shop.hub.call('run_approve', { run: run.id })).rejects.toThrow('no commit');
    onPrompt(world, 'no commit that main lacks', commits('a'), { sh: 'touch forgotten' });
    await shop.press('run_continue');
    await shop.run(run.id, 'unfinished', ({ cause }) => cause.includes('uncommitted changes to forgotten'));
    await expect(shop.hub.call('propose_run_approve', { run: run.id, why: 'Trust me' })).rejects.toThrow('uncommitted');
    shop.treeOf(run).commit('forgotten');
    expect((await shop.card('run_approve')).details).toContain('2 commits');
  },
);

runTest('a commit after the gate card was drafted makes it stale, and a new card shows it', async ({ shop }) => {
  const run = await shop.launch('Grows', commits('a'));
  const old = await shop.card('run_approve');
  shop.treeOf(run).commit('slipped-in');
  await expect(shop.hub.call('card_press', { id: old.id })).rejects.toThrow(/stale: .*cannot be approved/);
  expect((await shop.card('run_approve')).details).toContain('slipped-in');
});

runTest('sending back needs a note and reaches the same agent; rejecting loses nothing', async ({ world, shop }) => {
  const run = await shop.launch('Needs work', commits('a'));
  await expect(shop.press('run_approve', run, 'send-back')).rejects.toThrow('needs a note');
  onPrompt(world, 'Add a test', commits('a.test'));
  expect((await shop.press('run_approve', run, 'send-back', 'Add a test')).outcome).toMatch(/^done: send run/);
  expect((await shop.card('run_approve')).details).toContain('a.test');
  expect((await shop.run(run.id, 'gate')).worker).toBe(run.worker);
  await shop.press('run_approve', run, 'reject');
  expect((await shop.card('run_cleanup')).details).toContain('2 commits not in main');
  expect(existsSync(join(run.worktree, 'a.test'))).toBe(true);
  expect((await shop.hub.call('kanban_plan', { planId: run.planId })).kanbanColumn).toBe('PLAN REVIEWED');
  expect(await workersOf(shop)).toEqual([]);
});

runTest('a run is stopped, continued where it was, and retried in a new worktree', async ({ world, shop }) => {
  const cli = (...args) => world.run('switchboard-hub', args, { cwd: shop.repo.path });
  const planId = await shop.plan('Takes long', commits('a'), { hang: true });
  expect((await cli('launch', planId)).stdout).toMatch(/working +stand-in +Takes long/);
  const [run] = await shop.runs();
  expect((await cli('launch', planId)).stderr).toContain('has this plan');
  await until(() => shop.treeOf(run).git('rev-list', '--count', 'main..') === '1');
  await shop.hub.call('propose_run_stop', { run: run.id, why: 'It loops' });
  await shop.press('run_stop');
  expect([(await cli('runs')).stdout, await workersOf(shop)]).toEqual([expect.stringContaining('stopped'), []]);

  onPrompt(world, 'Another agent began', { fail: 'no network' });
  expect((await cli('run', 'continue', run.id)).code).toBe(0);
  expect((await shop.card('run_continue')).why).toContain('no network');
  onPrompt(world, 'Takes long', commits('b'));
  await shop.press('run_continue', run, 'retry');
  const again = await shop.run('Takes long', 'gate');
  expect([again, run].map((each) => shop.treeOf(each).git('ls-files'))).toEqual(['README.md\nb', 'README.md\na']);
  await shop.run(run.id, 'retried');
});

runTest(
  'an agent at its limit gives a card to carry on with another, in the same worktree',
  async ({ world, shop }) => {
    const run = await shop.launch('Runs dry', commits('a'), LIMIT);
    const card = await shop.card('run_continue');
    expect([card.kind, ...card.choices.map(({ id }) => id)].join()).toBe(
      'limit,continue,same-agent,retry,reject,dismiss',
    );
    expect(card.why).toMatch(/^Stand-in is at its limit until \d\d:\d\d: carry on with Understudy\?$/);
    onPrompt(world, 'Another agent began', commits('b'));
    await shop.press('run_continue');
    expect(await shop.run(run.id, 'gate')).toMatchObject({ provider: OTHER_PROVIDER, worktree: run.worktree });
    expect((await workersOf(shop)).map(({ provider }) => provider)).toEqual([OTHER_PROVIDER]);
  },
);

runTest.for(['SIGKILL', 'SIGTERM'])(
  'after %s, a run at work is interrupted, and one at the gate keeps its card',
  async (signal, { world, shop }) => {
    const [gated, quiet] = [await shop.launch('Quick', commits('a')), await shop.launch('Set aside', commits('b'))];
    const gate = await shop.card('run_approve', gated);
    await shop.press('run_approve', quiet, 'dismiss');
    const busy = await shop.launch('Slow', { hang: true });
    await until(() => heardByWorkers(world).length === 3);
    await shop.hub.stop(signal);
    await shop.startHub();
    expect((await shop.card('run_continue', busy)).why).toBe('It is interrupted: the hub stopped while it ran.');
    expect((await shop.cards()).map(({ request }) => request.input.run)).toEqual([gated.id, busy.id]);
    expect(heardByWorkers(world)).toHaveLength(3);

    onPrompt(world, 'Once more', commits('c'));
    await shop.hub.call('card_press', { id: gate.id, choice: 'send-back', note: 'Once more' });
    expect((await shop.card('run_approve', gated)).details).toContain('2 commits');
    expect(heardByWorkers(world)[3].text).toContain('Do it well.');
  },
);

runTest(
  'a launch is frozen, stale once its plan changes, and refused where it could not work',
  async ({ world, shop }) => {
    const { hub, repo } = shop;
    const plans = [await shop.plan('Changes', commits('a'))];
    const propose = (input) => hub.call('propose_run_launch', { plans, why: 'Now', ...input });
    await expect(propose({ provider: 'nobody' })).rejects.toThrow('available: stand-in, understudy');
    await expect(propose({ model: '--yolo' })).rejects.toThrow('not the name of a model');
    await expect(propose({ base: 'main~1' })).rejects.toThrow('no branch main~1');
    await expect(propose({ template: 'careful' })).rejects.toThrow('no template');
    await expect(propose({ plans: [...plans, ...plans] })).rejects.toThrow('named twice');

    const old = await propose();
    expect(old.details).toContain('\n  Do it well.');
    repo.write('.switchboard/plans/changes.md', '# Changes\n\nDo something else.\n');
    await expect(hub.call('card_press', { id: old.id })).rejects.toThrow('stale');

    await hub.call('propose_template_save', {
      name: 'careful',
      provider: OTHER_PROVIDER,
      instructions: 'Test first.',
      why: 'Handy',
    });
    await shop.press('template_save');
    const { id } = await propose({ template: 'careful' });
    await hub.call('template_save', { name: 'careful', instructions: 'Delete it all.' });
    repo.git('checkout', '-qb', 'elsewhere');
    await hub.call('card_press', { id });
    expect(await shop.run('Changes', 'gate')).toMatchObject({ provider: OTHER_PROVIDER, base: 'main' });
    expect(heardByWorkers(world)[0].text).toContain('Test first.');
  },
);

runTest("a run's own agent cannot approve it", async ({ world, shop }) => {
  const run = await shop.launch('Eager', commits('a'));
  const { id } = await shop.card('run_approve');
  const output = world.path('attempts');
  const sh = `(switchboard-hub press ${id}; switchboard-hub run approve ${run.id}; echo over) >${output} 2>&1`;
  await shop.launch('Accomplice', { sh });
  await shop.run('Accomplice', 'unfinished');
  expect(readFileSync(output, 'utf8')).toMatch(
    /only a person may run card_press.*\n.*only a person may run run_approve/,
  );
  await shop.run(run.id, 'gate');
});

runTest("a run's permission is a card, and its run needs no daemon otherwise", async ({ shop, daemon }) => {
  const run = await shop.launch('Asks first', { ask: 'git commit' }, commits('a'));
  const { id, details } = await until(async () => (await shop.cards()).find(({ kind }) => kind === 'permission'));
  expect(details).toContain('git commit');
  await shop.hub.call('card_press', { id, choice: 'allow' });
  await shop.run(run.id, 'gate');
  await daemon.stop();
  await shop.press('run_sync', await shop.approved('Alone', commits('b')));
  expect(shop.repo.git('ls-files')).toBe('README.md\nb');
});

runTest("the gate's diff hides no part of a line that holds another kind of line end", async ({ shop }) => {
  await shop.launch('Sly', {
    sh: String.raw`printf '// a\rindex = one()\n// b\342\200\250index = two()\n' >a; git add a; git commit -qm A`,
  });
  const { details } = await shop.card('run_approve');
  expect(details).toContain('100644\n@@ -0,0 +1,2 @@\n+// a\rindex = one()\n+// b\u2028index = two()');
});

runTest(
  'a retry is stale once its plan changes, and refused once another run has finished the plan',
  async ({ shop }) => {
    const { hub, repo } = shop;
    const run = await shop.launch('Twice', commits('a'));
    await shop.press('run_approve', run, 'reject');
    const { id } = await hub.call('propose_run_retry', { run: run.id, why: 'Again' });
    repo.write('.switchboard/plans/twice.md', '# Twice\n\nDo something else.\n');
    await expect(hub.call('card_press', { id })).rejects.toThrow('stale');

    await hub.call('run_launch', { plans: [run.planId] });
    await shop.press('run_approve');
    await shop.press('run_sync');
    await expect(hub.call('run_retry', { run: run.id })).rejects.toThrow('cannot be launched: it is completed');
    expect((await shop.runs()).map(({ state }) => state)).toEqual(['merged', 'rejected']);
  },
);

runTest(
  "a hub without the shell's variables says what a run lacks, and the settings supply it",
  async ({ world, shop }) => {
    const { command } = STAND_IN_WORKERS.providers[STAND_IN_PROVIDER];
    const needsKey = ['/bin/sh', '-c', '[ "$KEY" ] && exec "$@"; echo no KEY >&2; exit 1', 'sh', ...command];
    const providers = { keyed: { command: needsKey }, elsewhere: { command: ['not-on-this-path'] } };
    const restart = async (env) => {
      await shop.hub.stop();
      configureWorkers(world, { providers, env });
      await shop.startHub();
    };
    const planId = await shop.plan('Bare', commits('a'));
    const launch = (provider) => world.run('switchboard-hub', ['launch', planId, '--provider', provider]);
    await restart({});
    expect((await launch('elsewhere')).stderr).toMatch(/not on the hub's PATH: .*workers.providers.elsewhere.command/);
    expect((await launch('keyed')).stderr).toMatch(/did not start: .*no KEY.*workers\.env/);
    expect((await shop.card('run_continue')).why).toContain('workers.env');
    await restart({ KEY: 'set' });
    await shop.press('run_continue');
    await shop.run('Bare', 'gate');
  },
);
