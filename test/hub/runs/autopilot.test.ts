import { expect } from 'vitest';
import { mcpAsAgent } from '../../support/mcp.ts';
import { Checkout } from '../../support/repository.ts';
import { commits, runTest } from '../../support/runs.ts';
import { onPrompt } from '../../support/workers.ts';

const proposer = async (world, shop) => {
  const agent = await mcpAsAgent(world);
  const launch = async (title, ...steps) =>
    agent.call('propose_run_launch', { plans: [await shop.plan(title, ...steps)], why: 'Next' });
  return { agent, launch };
};

async function pressedByAutopilot({ hub }) {
  const { settled } = await hub.call('cards_list', { settled: 100 });
  return settled
    .filter(({ pressedBy }) => pressedBy === 'autopilot')
    .map(({ kind, state }) => `${kind} ${state}`)
    .sort();
}

runTest(
  'it is off until a person presses it on, and then presses only go, its own gate and sync',
  async ({ world, shop }) => {
    const { agent, launch } = await proposer(world, shop);
    await launch('Older', commits('older'));
    await agent.call('propose_autopilot_set', { on: true, why: 'You are away' });
    expect((await shop.card('autopilot_set')).details).toContain('launch up to 5 runs');
    await shop.press('autopilot_set');
    await agent.call('propose_template_save', { name: 'fast', why: 'Handy' });
    const mine = await shop.launch('Mine', commits('mine'));
    await shop.card('run_approve', mine);

    await launch('Hands off', commits('a'));
    expect((await shop.run('Hands off', 'merged', ({ worktree }) => !worktree)).startedBy).toBe('autopilot');
    expect(shop.repo.git('ls-files')).toBe('README.md\na');
    expect(await pressedByAutopilot(shop)).toEqual(['gate done', 'launch done', 'sync done']);
    expect((await shop.cards()).map(({ request }) => request.action)).toEqual([
      'run_launch',
      'template_save',
      'run_approve',
    ]);

    expect((await world.run('switchboard-hub', ['autopilot', 'off'], { cwd: shop.repo.path })).stdout).toContain(
      'is off',
    );
    await shop.press('run_approve', mine);
    await shop.card('run_sync', mine);
    expect(await pressedByAutopilot(shop)).toHaveLength(3);
  },
);

runTest(
  'it keeps to its limits on runs at once, runs in all and lines, and leaves a held card',
  async ({ world, shop }) => {
    const { launch } = await proposer(world, shop);
    const limits = ['--max-runs', '2', '--max-at-once', '1', '--max-lines', '3'];
    expect(
      (await world.run('switchboard-hub', ['autopilot', 'on', ...limits], { cwd: shop.repo.path })).stdout,
    ).toContain('0 of 2 runs');
    await launch('Large', { until: 'go-on' }, commits('a', '1\n2\n3\n4'));
    const large = await shop.run('Large', 'working');
    const held = await launch('Held', commits('b'));
    await shop.hub.call('card_press', { id: held.id, choice: 'hold' });
    await launch('Small', commits('c'));
    await launch('One too many', commits('d'));
    expect(await shop.runs()).toHaveLength(1);
    world.write('go-on', '');
    await shop.run('Small', 'merged', ({ worktree }) => !worktree);
    await shop.card('run_approve', large);
    expect((await shop.runs()).map(({ title, state }) => `${title} ${state}`)).toEqual(['Small merged', 'Large gate']);
  },
);

runTest('it tries a sync once, even across a restart, and only in its own workspace', async ({ world, shop }) => {
  const { hub, repo } = shop;
  const { agent, launch } = await proposer(world, shop);
  const other = Checkout.create(world, 'other');
  await agent.call('propose_workspace_add', { path: other.path, why: 'It has plans' });
  await shop.press('workspace_add');
  await hub.call('autopilot_set', { on: true, workspaceRoot: repo.path });
  const { planId } = await hub.call('kanban_create', { title: 'Elsewhere', workspaceRoot: other.path });
  await agent.call('propose_run_launch', { plans: [planId], why: 'Next' });
  repo.write('README.md', 'Mine\n');
  await launch('Blocked', commits('a'));
  const run = await shop.run('Blocked', 'approved', ({ cause }) => cause);
  await shop.card('run_sync', run);
  repo.git('checkout', '.');
  await hub.stop('SIGKILL');
  await shop.startHub();
  await shop.hub.call('propose_run_launch', { plans: [await shop.plan('Later', commits('b'))], why: 'Next' });
  await shop.run('Later', 'merged', ({ worktree }) => !worktree);
  expect(repo.git('ls-files')).toBe('README.md\nb');
  expect((await pressedByAutopilot(shop)).filter((press) => press.startsWith('sync'))).toEqual([
    'sync couldnt',
    'sync done',
  ]);
  expect(await shop.runs()).toHaveLength(2);
});

runTest('it is off once its time is up', async ({ shop }) => {
  await shop.hub.call('autopilot_set', { on: true, hours: 1e-9 });
  expect((await shop.hub.call('runs_list')).autopilot).toEqual([]);
  await expect(shop.hub.call('autopilot_set', { on: false })).rejects.toThrow('is already off');
});

runTest(
  'it leaves to the person what they refused or took over, other branches, and hidden files',
  async ({ world, shop }) => {
    const { hub, repo } = shop;
    const { agent, launch } = await proposer(world, shop);
    const held = await launch('Held', commits('a'));
    await hub.call('card_press', { id: held.id, choice: 'hold' });
    await hub.call('autopilot_set', { on: true, maxAtOnce: 5 });
    await agent.call('propose_run_launch', { ...held.request.input, instructions: 'Please', why: 'Again' });
    repo.git('branch', 'release');
    await agent.call('propose_run_launch', { plans: [await shop.plan('Risky')], base: 'release', why: 'Next' });
    const fromWorker = await shop.plan('Onward');
    const propose = `switchboard-hub api POST /actions/propose_run_launch '{"plans":["${fromWorker}"],"why":"More"}'`;
    await launch('Hidden', { sh: propose }, commits('.mcp.json'));
    await shop.card('run_approve', await shop.run('Hidden', 'gate'));
    expect((await shop.cards()).filter(({ proposer }) => proposer.address.startsWith('worker:'))).toHaveLength(1);
    await launch('Taken over');
    const taken = await shop.run('Taken over', 'unfinished');
    onPrompt(world, 'not ready for review', commits('b'));
    await shop.press('run_continue', taken);
    await shop.card('run_approve', taken);

    await launch('Plain', commits('c'));
    await shop.run('Plain', 'merged', ({ worktree }) => !worktree);
    expect((await shop.runs()).map(({ state }) => state)).toEqual(['merged', 'gate', 'gate']);
  },
);

runTest('a plan whose launch was held stays yours when an edit makes that card stale', async ({ world, shop }) => {
  const { agent, launch } = await proposer(world, shop);
  const held = await launch('Held', commits('a'));
  await shop.hub.call('card_press', { id: held.id, choice: 'hold' });
  await shop.hub.call('autopilot_set', { on: true });
  shop.repo.write('.switchboard/plans/held.md', '# Held\n\nReworded.\n');
  await agent.call('propose_run_launch', { ...held.request.input, why: 'Again' });
  await launch('Plain', commits('b'));
  await shop.run('Plain', 'merged', ({ worktree }) => !worktree);
  expect(await shop.runs()).toHaveLength(1);
});
