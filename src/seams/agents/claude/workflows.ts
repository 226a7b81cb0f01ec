import { statSync } from 'node:fs';
import { join } from 'node:path';
import { attempt, listFolder } from '../../process/files.ts';
import { APPEARED, watchFolder } from '../../process/folder-watch.ts';
import { IN } from '../../process/inotify.ts';
import type { Stop } from '../../process/native.ts';
import type { SessionHandle } from '../agent.ts';
import { SubagentFolder } from './subagent-folder.ts';

/**
 * A conversation's workflow runs. A run's agents live in `subagents/workflows/<run>`, its script is
 * `workflows/scripts/<name>-<run>.js`, and `workflows/<run>.json` is written when it ends.
 */
export class WorkflowRuns {
  readonly #base: string;
  readonly #session: SessionHandle;
  readonly #folders = new Map<string, SubagentFolder>();
  readonly #stops: Stop[];

  constructor(conversationFolder: string, session: SessionHandle) {
    this.#base = conversationFolder;
    this.#session = session;
    this.#stops = [
      watchFolder(join(conversationFolder, 'subagents/workflows'), APPEARED, () => this.#scan()),
      watchFolder(join(conversationFolder, 'workflows'), APPEARED | IN.MODIFY, () => this.#scan()),
    ];
    this.#scan();
  }

  stop(): void {
    for (const stop of this.#stops) stop();
    for (const folder of this.#folders.values()) folder.stop();
  }

  #scan(): void {
    const runs = join(this.#base, 'subagents/workflows');
    for (const id of listFolder(runs).filter((name) => name.startsWith('wf_'))) {
      const [started, ended] = [join(runs, id), join(this.#base, 'workflows', `${id}.json`)].map((path) =>
        attempt(() => statSync(path)),
      );
      const session = this.#session.current();
      if (!started || started.mtimeMs < session.startedAt) continue;
      if (!this.#folders.has(id)) {
        const suffix = `-${id}.js`;
        const name = listFolder(join(this.#base, 'workflows/scripts'))
          .find((file) => file.endsWith(suffix))
          ?.slice(0, -suffix.length);
        // Only the end file of a version that also writes scripts can be counted on. Otherwise its agents speak for it.
        if (name && !ended)
          this.#session.tell({ type: 'workflow_started', workflow: { id, name, startedAt: started.mtimeMs } });
        this.#folders.set(id, new SubagentFolder(join(runs, id), this.#session, id));
      }
      if (ended) this.#session.tell({ type: 'workflow_ended', id, at: Math.floor(ended.mtimeMs) });
    }
  }
}
