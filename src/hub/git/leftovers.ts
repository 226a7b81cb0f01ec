/** What a clean, merged worktree may still hold that exists nowhere else. */
import { existsSync, renameSync, rmSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { makeFolder } from '../../seams/process/files.ts';
import { makeKeptFolder } from './own-folder.ts';
import { git } from './run.ts';

const NOT_KEPT = [
  // What only tools write, and write again.
  /(^|\/)(node_modules|__pycache__|\.(venv|tox|gradle|next|turbo|cache|\w+_cache))\//,
  // A source folder may have one of these names, so only where it is ignored as a whole.
  /(^|\/)(dist|build|target|coverage)\/$/,
  // Without it, what it ignores would count as a change.
  /(^|\/)\.gitignore$/,
];

export interface Kept {
  readonly folder: string;
  putBack(): void;
}

function move(names: readonly string[], from: string, to: string): void {
  for (const name of names) {
    makeFolder(dirname(join(to, name)));
    renameSync(join(from, name), join(to, name));
  }
}

async function ignoredIn(checkout: string): Promise<string[]> {
  const status = await git(checkout, 'status', '--porcelain', '-z', '--untracked-files=normal', '--ignored=matching');
  return status.split('\0').flatMap((entry) => (entry.startsWith('!! ') ? entry.slice(3) : []));
}

/** Moves the files that git ignores, such as `.env`, out of a worktree. Nothing if there are none. */
export async function keepIgnored(root: string, path: string): Promise<Kept | undefined> {
  const names: string[] = [];
  for (const part of ['', ...(await submodulesOf(path))]) {
    const ignored = await ignoredIn(join(path, part));
    names.push(
      ...ignored.filter((name) => !NOT_KEPT.some((pattern) => pattern.test(name))).map((name) => join(part, name, '.')),
    );
  }
  if (names.length === 0) return undefined;
  const folder = makeKeptFolder(root, basename(path));
  move(names, path, folder);
  return {
    folder,
    putBack() {
      move(names, folder, path);
      rmSync(folder, { recursive: true });
    },
  };
}

/** Those that are checked out, nested ones too. `git submodule` would fail on one that `.gitmodules` lacks. */
export async function submodulesOf(checkout: string): Promise<string[]> {
  const entries = (await git(checkout, 'ls-files', '--stage', '-z')).split('\0');
  const names = entries.filter((entry) => entry.startsWith('160000 ')).map((entry) => entry.replace(/^[^\t]*\t/, ''));
  const found = [];
  for (const name of names.filter((name) => existsSync(join(checkout, name, '.git')))) {
    found.push(name, ...(await submodulesOf(join(checkout, name))).map((inner) => join(name, inner)));
  }
  return found;
}

/** A worktree has its own clone of each submodule, so commits there go with it, even if the base points at them. */
export async function unpushedSubmodules(path: string): Promise<string[]> {
  const unpushed = ['HEAD', '--branches', '--not', '--remotes', '--tags'];
  const found = [];
  for (const name of await submodulesOf(path)) {
    if (await git(join(path, name), 'rev-list', '-n1', ...unpushed, '--')) found.push(name);
  }
  return found;
}
