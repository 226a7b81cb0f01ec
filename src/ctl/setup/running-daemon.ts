import { askAt } from '../../protocol/client.ts';
import { messageOf } from '../../protocol/errors.ts';
import { installedBuild } from '../../protocol/installation.ts';
import { isOlder, VERSION } from '../../protocol/program.ts';

export interface RunningDaemon {
  /** Unknown for a daemon too old to say. */
  readonly pid?: number;
  /** How it differs from the installed one. */
  readonly mismatch?: string;
}

/** Throws if none answers. */
export async function runningDaemon(socketPath: string): Promise<RunningDaemon> {
  try {
    const { version, build, pid } = await askAt(socketPath)({ cmd: 'version' });
    if (version !== VERSION) {
      const age = isOlder(version, VERSION) ? 'older' : 'newer';
      return { pid, mismatch: `it is version ${version}, ${age} than the installed ${VERSION}` };
    }
    return build === installedBuild() ? { pid } : { pid, mismatch: `it is not the installed build of ${VERSION}` };
  } catch (error) {
    if (messageOf(error) !== 'unknown cmd: version') throw error;
    return { mismatch: `it is older than the installed ${VERSION}` };
  }
}
