/** Where a worker may be started. Most agents may write to their folder unasked, so that choice is a permission. */
import { realpathSync } from 'node:fs';
import { isAbsolute, resolve } from 'node:path';
import { expandHome } from '../../protocol/paths.ts';
import { attempt } from '../../seams/process/files.ts';
import type { Caller } from '../caller.ts';
import type { HubContext } from '../context.ts';
import { HubError } from '../errors.ts';

export function isWithin(folder: string, root: string | undefined): boolean {
  const real = root && attempt(() => realpathSync(root));
  return !!real && `${folder}/`.startsWith(real.replace(/\/?$/, '/'));
}

/** The real path. An agent is held to its own folder and those in the settings. */
export function folderFor(wanted: string | undefined, caller: Caller, { config }: HubContext): string {
  const path = expandHome(wanted ?? '.');
  if (!caller.cwd && !isAbsolute(path)) throw new HubError('BAD_INPUT', 'cwd: give the absolute path to work in');
  const folder = attempt(() => realpathSync(resolve(caller.cwd ?? '/', path)));
  if (!folder) throw new HubError('BAD_INPUT', `cwd: there is no folder ${path.slice(0, 300)}`);
  const roots = [caller.cwd, ...config.workers.folders.map((root) => expandHome(root))];
  if (caller.kind === 'person' || caller.kind === 'token' || roots.some((root) => isWithin(folder, root)))
    return folder;
  throw new HubError('FORBIDDEN', `${folder} is outside your own folder; the user can add it to workers.folders`);
}
