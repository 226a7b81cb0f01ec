import { join } from 'node:path';
import { codeOf } from '../../../protocol/errors.ts';
import { isSameFile, readSmallFile } from '../../process/files.ts';
import { ANY_CHANGE, watchFile } from '../../process/folder-watch.ts';
import type { AgentProcess } from '../agent.ts';
import { countFault } from '../diagnostics.ts';
import { activityOf, isWrittenBy, parseRecord, type SessionRecord } from './session-record.ts';

const open = new Set<RecordFile>();

/** One process's session file, and the last thing that it could be trusted to say. */
export class RecordFile {
  record: SessionRecord | undefined;
  readonly stop: () => void;
  readonly #path: string;
  readonly #process: AgentProcess;

  constructor(config: string, process: AgentProcess, changed: () => void) {
    this.#path = join(config, 'sessions', `${process.innerPid}.json`);
    this.#process = process;
    const stopWatching = watchFile(this.#path, ANY_CHANGE, changed);
    open.add(this);
    this.stop = () => {
      open.delete(this);
      stopWatching();
    };
  }

  /** Returns false, and keeps the last record, after a torn or failed read. */
  read(): boolean {
    try {
      const record = parseRecord(readSmallFile(this.#path));
      if (!record) return false;
      this.record = isWrittenBy(record, this.#process) && !this.#isShared() ? record : undefined;
      if (this.record?.status && !activityOf(this.record)) countFault('claude', 'status_unrecognised');
    } catch (error) {
      if (codeOf(error) !== 'ENOENT') countFault('claude', 'session_file_unreadable');
      if (codeOf(error) !== 'ENOENT' && this.record) return false;
      this.record = undefined;
    }
    return true;
  }

  /** Sandboxes that share a config folder can each be pid 2, and then mix their statuses in one file. */
  #isShared(): boolean {
    const isRival = (other: RecordFile) => other !== this && other.#process.innerPid === this.#process.innerPid;
    const isShared = [...open].some((other) => isRival(other) && isSameFile(other.#path, this.#path));
    if (isShared) countFault('claude', 'session_file_shared');
    return isShared;
  }
}
