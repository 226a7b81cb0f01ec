import { join } from 'node:path';
import { attempt, listFolder, readSmallFile } from '../../process/files.ts';
import { APPEARED, watchFolder } from '../../process/folder-watch.ts';
import { IN } from '../../process/inotify.ts';
import { readStat } from '../../process/proc.ts';
import type { AgentAdapter, AgentProcess, Discovery, SessionHandle, SessionObserver } from '../agent.ts';
import { configFolder } from './folders.ts';
import { parsePayload } from './hooks.ts';
import { ClaudeObserver } from './observer.ts';
import { parseRecord } from './session-record.ts';

export class ClaudeAdapter implements AgentAdapter {
  readonly #observers = new Set<ClaudeObserver>();

  observe(process: AgentProcess, session: SessionHandle): SessionObserver {
    return new ClaudeObserver(process, session, this.#observers);
  }

  conversationOf(payload: unknown): string | undefined {
    return parsePayload(payload).session_id;
  }

  watchForSessions(discovery: Discovery): void {
    const folder = join(configFolder(process.env, '/'), 'sessions');

    function claim(fileName: string): void {
      const pid = Number(/^(\d+)\.json$/.exec(fileName)?.[1]);
      const stat = pid && !discovery.isFollowed(pid) ? readStat(pid) : undefined;
      const record = stat && parseRecord(attempt(() => readSmallFile(join(folder, fileName))) ?? '');
      if (stat && String(record?.procStart) === stat.startTicks) discovery.claim(stat);
    }

    const claimAll = () => listFolder(folder).forEach(claim);
    watchFolder(folder, APPEARED | IN.MODIFY, (name) => (name ? claim(name) : claimAll()));
    // A sandboxed session names its file after a pid that means nothing here.
    watchFolder(folder, IN.CREATE, () => discovery.expectBirth());
    claimAll();
  }
}
