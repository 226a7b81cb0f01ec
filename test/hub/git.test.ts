import { existsSync, readdirSync, rmSync } from 'node:fs';
import { expect } from 'vitest';
import { repositoryRoot } from '../../src/hub/git/repository.ts';
import { addWorktree, inspectWorktree, removeWorktree } from '../../src/hub/git/worktree.ts';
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
