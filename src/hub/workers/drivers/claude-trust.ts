import { readFile } from 'node:fs/promises';
import { dirname, resolve } from 'node:path';
import { parseJsonOrNothing } from '../../../protocol/json.ts';
import { homeOf } from '../../../protocol/paths.ts';
import { repositoryRoot } from '../../git/repository.ts';
import type { Launch } from './driver.ts';

/** Whether the user has accepted Claude Code's trust dialog for the folder, its repository, or a folder between. */
export async function isTrusted({ cwd, environment }: Launch): Promise<boolean> {
  const path = resolve(cwd, environment.CLAUDE_CONFIG_DIR || homeOf(environment), '.claude.json');
  const { projects } = Object(parseJsonOrNothing(await readFile(path, 'utf8').catch(() => '')));
  const root = await repositoryRoot(cwd).catch(() => undefined);
  const isAccepted = (folder: string) => Object(projects)[folder]?.hasTrustDialogAccepted === true;
  let folder = cwd;
  while (!isAccepted(folder) && folder !== root && folder !== '/') folder = dirname(folder);
  return isAccepted(folder) || (root !== undefined && isAccepted(root));
}
