/** The folders under a repository's `.switchboard`. A cloned repository may have made any of them a link. */
import { lstatSync } from 'node:fs';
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
  const path = ownPath(root, ...names);
  makeFolder(path);
  return path;
}
