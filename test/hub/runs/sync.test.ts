import { chmodSync, existsSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { mcpAsAgent } from '../../support/mcp.ts';
import { commits, runTest } from '../../support/runs.ts';
import { until } from '../../support/wait.ts';
import { heardByWorkers, onPrompt } from '../../support/workers.ts';

const read = ({ path }, file) => readFileSync(join(path, file), 'utf8');
const stateOf = (repo) => [repo.git('for-each-ref'), repo.git('status', '--porcelain'), repo.git('diff', 'HEAD')];

runTest(
  'a conflict changes nothing and says what to do, and the resolution passes the gate again',
  async ({ world, shop }) => {
    const { repo } = shop;
    const run = await shop.approved('Clashes', commits('README.md', 'Theirs'));
    repo.commit('README.md', 'Ours\n');
    const before = stateOf(repo);
    await expect(shop.press('run_sync')).rejects.toThrow(
      /^couldn't merge .*conflicts with main in README.md. Nothing was merged. Send it back/,
    );
    expect(stateOf(repo)).toEqual(before);
    expect(existsSync(join(repo.path, '.git/MERGE_HEAD'))).toBe(false);

    onPrompt(world, 'Resolve it', { sh: 'git merge main' }, commits('README.md', 'Both'));
    await shop.press('run_sync', run, 'send-back', 'Resolve it');
    await shop.press('run_approve');
    expect(heardByWorkers(world)[1].text).toContain('conflicts with main in README.md');
    await shop.press('run_sync');
    expect(read(repo, 'README.md')).toBe('Both\n');
  },
);

runTest('a dirty checkout, or an untracked or ignored file in the way, is left as it is', async ({ shop }) => {
  const { repo } = shop;
  repo.commit('.gitignore', '.env\n');
  repo.git('config', 'merge.autoStash', 'true');
  await shop.approved('Adds files', commits('notes'), commits('.env'));
  for (const [file, cause] of [
    ['README.md', /uncommitted changes to README.md. Nothing was merged. Commit or stash them/],
    ['notes', /would be overwritten.* notes .*Nothing was merged/],
    ['.env', /would be overwritten.* .env .*Nothing was merged/],
  ]) {
    const path = repo.write(file, 'Mine\n');
    const before = stateOf(repo);
    await expect(shop.press('run_sync')).rejects.toThrow(cause);
    expect([read(repo, file), ...stateOf(repo)]).toEqual(['Mine\n', ...before]);
    expect((await shop.card('run_sync')).why).toMatch(cause);
    rmSync(path);
    repo.git('checkout', '.');
  }
  repo.write('unrelated', 'Mine\n');
  await shop.press('run_sync');
  expect([read(repo, 'notes'), read(repo, 'unrelated')]).toEqual(['notes\n', 'Mine\n']);
});

runTest('a commit made after approval is never merged: the run returns to the gate', async ({ shop }) => {
  const run = await shop.approved('Moves on', commits('a'));
  const { id } = await shop.card('run_sync');
  shop.treeOf(run).commit('slipped-in');
  await expect(shop.hub.call('run_sync', { run: run.id })).rejects.toThrow('its branch moved after it was approved');
  await expect(shop.hub.call('card_press', { id })).rejects.toThrow('stale');
  expect((await shop.card('run_approve')).details).toContain('slipped-in');
  expect(shop.repo.git('ls-files')).toBe('README.md');
});

runTest('runs synced at once all land on their base, even when another branch is checked out', async ({ shop }) => {
  const { repo } = shop;
  const runs = [await shop.approved('First', commits('a')), await shop.approved('Second', commits('b'))];
  repo.git('checkout', '-qb', 'elsewhere');
  repo.write('README.md', 'Mine\n');
  await Promise.all(runs.map(({ id }) => shop.hub.call('run_sync', { run: id })));
  expect(repo.git('ls-tree', '--name-only', 'main')).toBe('README.md\na\nb');
  expect([repo.git('ls-files'), read(repo, 'README.md')]).toEqual(['README.md', 'Mine\n']);
});

runTest(
  'a hub killed in mid-sync does not merge again, and finds out from git what happened',
  async ({ world, shop }) => {
    const { repo } = shop;
    const run = await shop.approved('Crashes', commits('a'));
    const hook = `#!/bin/sh\ntouch ${world.path('merging')}\nexec sleep 600\n`;
    chmodSync(repo.write('.git/hooks/post-merge', hook), 0o755);
    const { id } = await shop.card('run_sync');
    const pressed = shop.hub.call('card_press', { id }).catch(() => 'cut off');
    await until(() => existsSync(world.path('merging')));
    await shop.hub.stop('SIGKILL');
    expect(await pressed).toBe('cut off');
    await shop.startHub();
    await shop.run(run.id, 'merged');
    await expect(shop.hub.call('card_press', { id })).rejects.toThrow('already unknown');
    expect(repo.git('rev-list', '--count', '--merges', 'main')).toBe('1');
  },
);

runTest('work merged by hand counts as merged', async ({ shop }) => {
  const run = await shop.approved('By hand', commits('a'));
  await shop.card('run_sync');
  shop.repo.git('merge', run.branch);
  expect(await shop.cards()).toEqual([]);
  await shop.run(run.id, 'merged', ({ worktree }) => !worktree);
});

runTest(
  'cleaning up lists what is lost, refuses a live run, and is stale once there is more to lose',
  async ({ world, shop }) => {
    const { hub, repo } = shop;
    repo.commit('.gitignore', '.env\n');
    const run = await shop.launch('Busy', commits('a'), { sh: 'echo 1 >>README.md; touch .env' }, { hang: true });
    const cleanup = () => world.run('switchboard-hub', ['cleanup', run.branch], { cwd: repo.path });
    await until(() => existsSync(join(run.worktree, '.env')));
    expect((await cleanup()).stderr).toContain('is live; stop it first');
    await hub.call('run_stop', { run: run.id });
    await expect(hub.call('run_cleanup', { branches: [run.branch] })).rejects.toThrow('would lose work');
    expect((await cleanup()).stdout).toMatch(
      /1 commit not in main:\n.*Write a\n.*uncommitted.*\n.*README.md\n.*ignored files:\n.*\.env/,
    );
    const { id } = await shop.card('run_cleanup');
    shop.treeOf(run).write('README.md', 'More of mine\n');
    await expect(hub.call('card_press', { id })).rejects.toThrow('stale');
    expect(existsSync(run.worktree)).toBe(true);
    await cleanup();
    await shop.press('run_cleanup');
    await shop.run(run.id, 'rejected', ({ worktree }) => !worktree);
    expect([existsSync(run.worktree), repo.git('branch', '--format=%(refname:short)')]).toEqual([false, 'main']);
    expect(await shop.cards()).toEqual([]);
  },
);

runTest('a merged worktree that holds an ignored file is kept until its card is pressed', async ({ shop }) => {
  shop.repo.commit('.gitignore', '.env\n');
  const run = await shop.approved('Has secrets', commits('a'), { sh: 'touch .env' });
  await shop.press('run_sync');
  expect((await shop.card('run_cleanup')).details).toContain('.env');
  await shop.press('run_cleanup');
  expect(existsSync(run.worktree)).toBe(false);
});

runTest('a card goes stale, with nobody looking, when its base is wound back under it', async ({ world, shop }) => {
  shop.repo.commit('regretted');
  const run = await shop.approved('Builds on it', commits('a'));
  const agent = await mcpAsAgent(world);
  await agent.call('propose_run_sync', { run: run.id, why: 'Ready' });
  shop.repo.git('reset', '--hard', 'HEAD~');
  await until(async () => JSON.stringify(await agent.call('agent_inbox')).includes('stale'));
  expect(await shop.card('run_approve')).toMatchObject({
    why: 'Its base lost commits that it builds on after it was approved.',
    details: expect.stringContaining('regretted'),
  });
  await expect(shop.hub.call('run_sync', { run: run.id })).rejects.toThrow(
    /only an approved run .* is at the review gate/,
  );
});

runTest('the base moves even where it is set to squash its merges', async ({ shop }) => {
  shop.repo.git('config', 'branch.main.mergeOptions', '--squash');
  await shop.approved('Squashes', commits('a'));
  await shop.press('run_sync');
  expect(shop.repo.git('ls-tree', '--name-only', 'main')).toBe('README.md\na');
});
