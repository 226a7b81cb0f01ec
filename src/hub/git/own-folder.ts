/** The folders under a repository's `.switchboard`. A cloned repository may have made any of them a link. */
import { existsSync, lstatSync, mkdtempSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { makeFolder } from '../../seams/process/files.ts';
import { HubError } from '../errors.ts';

/** The path, which need not exist. Throws if a part of it is a symbolic link. */
export function ownPath(root: string, ...names: string[]): string {
  return ['.switchboard', ...names].reduce((parent, name) => {
    const path = join(parent, name);
    if (lstatSync(path, { throwIfNoEntry: false })?.isSymbolicLink()) {
      throw new HubError('BAD_INPUT', `${path} is a symbolic link, which could lead out of the repository`);
    }
    return path;
  }, root);
}

export function makeOwnFolder(root: string, ...names: string[]): string {
  // Made again, a repository that has moved would seem to be there with no plans.
  if (!existsSync(root)) throw new HubError('CONFLICT', `${root} is not there`);
  const path = ownPath(root, ...names);
  makeFolder(path);
  return path;
}

/** One that git does not show, whatever the repository's own rules are. */
export function makeIgnoredFolder(root: string, name: string): string {
  const folder = makeOwnFolder(root, name);
  const rules = join(folder, '.gitignore');
  if (!existsSync(rules)) writeFileSync(rules, '*\n', { mode: 0o600, flag: 'wx' });
  return folder;
}

/** A new folder, for what would otherwise be deleted without anyone having asked for that. */
export function makeKeptFolder(root: string, name: string): string {
  return mkdtempSync(join(makeIgnoredFolder(root, 'kept'), `${name}-`));
}
