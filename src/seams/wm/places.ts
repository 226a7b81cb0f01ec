import { statSync } from 'node:fs';
import { basename, dirname, isAbsolute, join } from 'node:path';
import { currentUid } from '../../protocol/paths.ts';
import { attempt } from '../process/files.ts';
import type { Environment } from '../process/proc.ts';
import type { Lookout, Place } from './window-manager.ts';

export function findPath(lookout: Lookout, path: string | undefined): string[] {
  return path && isAbsolute(path) ? lookout.find(dirname(path), basename(path)) : [];
}

export function findInRuntime(lookout: Lookout, environment: Environment, folder: string, name: RegExp): string[] {
  const runtime = environment.XDG_RUNTIME_DIR;
  return runtime && isAbsolute(runtime) ? lookout.find(join(runtime, folder), name) : [];
}

/** This user's sockets among the paths. The oldest leads, since a compositor nested in another starts after it. */
export function ownSockets(rank: Place['rank'], paths: readonly string[]): Place[] {
  return paths
    .flatMap((socket) => {
      const file = attempt(() => statSync(socket));
      return file?.isSocket() && file.uid === currentUid() ? [{ socket, rank, madeAt: file.mtimeMs }] : [];
    })
    .sort((one, other) => one.madeAt - other.madeAt);
}
