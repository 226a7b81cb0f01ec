import { existsSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { repositoryRoot } from '../../src/hub/git/repository.ts';
import { addWorktree, inspectWorktree, removeWorktree } from '../../src/hub/git/worktree.ts';
import { lossesIn } from '../../src/hub/runs/evidence.ts';
import { Checkout } from '../support/repository.ts';
import { test } from '../support/test.ts';

async function start(world) {
  const repo = Checkout.create(world);
  const worktree = await addWorktree(repo.path, 'Fix: the login!');
  return { repo, worktree, tree: new Checkout(world, worktree.path) };
}

test('worktrees asked for at once get names of their own, and leave the checkout clean', async ({ world }) => {
  const { repo, worktree } = await start(world);
  const others = await Promise.all([1, 2].map(() => addWorktree(repo.path, '../fix the login')));
  expect(worktree).toMatchObject({ branch: 'switchboard/fix-the-login', baseBranch: 'main' });
  expect(others.map(({ branch }) => branch.slice(-7)).sort()).toEqual(['login-2', 'login-3']);
  expect(repo.git('status', '--porcelain')).toBe('');
  expect(await repositoryRoot(worktree.path)).toBe(repo.path);
});

test('a worktree is removed only once it is clean and merged', async ({ world }) => {
  const { repo, worktree, tree } = await start(world);
  repo.git('config', 'status.showUntrackedFiles', 'no');
  tree.write('new file', 'x');
  await expect(removeWorktree(worktree)).rejects.toThrow('uncommitted changes to new file');
  tree.commit('new file');
  await expect(removeWorktree(worktree)).rejects.toThrow('1 commit not in main');
  repo.git('merge', worktree.branch);
  await removeWorktree(worktree);
  expect([existsSync(worktree.path), repo.git('branch', '--format=%(refname:short)')]).toEqual([false, 'main']);
});

test('commits count on a detached HEAD, with the base renamed, and with the folder gone', async ({ world }) => {
  const { repo, worktree, tree } = await start(world);
  tree.commit('a');
  tree.git('checkout', '--detach');
  tree.commit('b');
  expect(await inspectWorktree(worktree)).toMatchObject({ ahead: 2 });
  repo.git('branch', '-m', 'trunk');
  expect(await inspectWorktree(worktree)).toMatchObject({ ahead: 2 });
  rmSync(worktree.path, { recursive: true });
  expect(await inspectWorktree(worktree)).toMatchObject({ exists: false, ahead: 1, dirty: [] });
  await removeWorktree(worktree, { force: true });
  expect(repo.git('worktree', 'list').split('\n')).toHaveLength(1);
});

test('a folder that is no repository, and a linked .switchboard, are refused', async ({ world }) => {
  await expect(addWorktree(world.folder('plain'), 'x')).rejects.toThrow('not in a git checkout');
  const repo = Checkout.create(world);
  world.link('repo/.switchboard', world.folder('elsewhere'));
  await expect(addWorktree(repo.path, 'x')).rejects.toThrow('symbolic link');
  expect(readdirSync(world.folder('elsewhere'))).toEqual([]);
});

test('ignored files outlive their worktree, except what tools build', async ({ world }) => {
  const { repo, worktree, tree } = await start(world);
  repo.write('.git/info/exclude', '.env\nnotes/\nnode_modules/\n');
  for (const file of ['app/.env', 'notes/a b.md', 'app/node_modules/x.js', '.venv/lib/a.py', 'out/dist/a.js'])
    tree.write(file, file);
  for (const folder of ['.venv', 'out']) tree.write(`${folder}/.gitignore`, '*\n');
  repo.git('worktree', 'lock', worktree.path);
  await expect(removeWorktree(worktree)).rejects.toThrow('locked');
  expect(readFileSync(join(worktree.path, 'app/.env'), 'utf8')).toBe('app/.env');
  repo.git('worktree', 'unlock', worktree.path);
  const kept = await removeWorktree(worktree);
  expect(readdirSync(kept, { recursive: true }).sort()).toEqual(['app', 'app/.env', 'notes', 'notes/a b.md']);
  expect([existsSync(worktree.path), repo.git('status', '--porcelain')]).toEqual([false, '']);
});

test("a worktree with a submodule is removed, but not with the only copy of the submodule's commits", async ({
  world,
}) => {
  const [repo, library] = [Checkout.create(world), Checkout.create(world, 'library')];
  const local = ['-c', 'protocol.file.allow=always', 'submodule'];
  repo.git(...local, 'add', library.path, 'the lib');
  repo.git('commit', '-m', 'Add it');
  const worktree = await addWorktree(repo.path, 'x');
  const [tree, clone] = [worktree.path, join(worktree.path, 'the lib')].map((path) => new Checkout(world, path));
  tree.git(...local, 'update', '--init');
  clone.git('-c', 'user.name=Test', '-c', 'user.email=test@example.com', 'commit', '--allow-empty', '-m', 'Work');
  tree.git('commit', '-am', 'Use it');
  repo.git('merge', worktree.branch);
  await expect(removeWorktree(worktree)).rejects.toThrow('unpushed commits in the submodule the lib');
  expect((await lossesIn(worktree)).lines).toContain('  the lib');
  clone.git('push', 'origin', 'HEAD:refs/heads/work');
  await removeWorktree(worktree);
  expect(existsSync(worktree.path)).toBe(false);

  const inner = join(repo.path, 'the lib');
  expect(await repositoryRoot((await addWorktree(inner, 'y')).path)).toBe(inner);
});

test("a bare repository's worktree is a root of its own", async ({ world }) => {
  const origin = Checkout.create(world);
  origin.git('clone', '--bare', '.', world.path('my project/.git'));
  new Checkout(world, world.folder('my project')).git('worktree', 'add', 'main');
  const root = world.folder('my project/main');
  const worktree = await addWorktree(root, 'x');
  expect([worktree.root, await repositoryRoot(worktree.path)]).toEqual([root, root]);
  await removeWorktree(worktree);
});

test('a base is a branch by its exact name, and a branch named switchboard is no obstacle', async ({ world }) => {
  const repo = Checkout.create(world);
  repo.commit('a');
  for (const base of ['main~1', 'main@{0}', '--all']) {
    await expect(addWorktree(repo.path, 'x', base)).rejects.toThrow(`no branch ${base}`);
  }
  repo.git('branch', 'switchboard');
  expect(await addWorktree(repo.path, 'x', 'switchboard')).toMatchObject({ branch: 'switchboard-x' });
});
