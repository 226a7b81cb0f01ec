import { join } from 'node:path';
import type { Evidence } from '../../../core/evidence.ts';
import { codeOf } from '../../../protocol/errors.ts';
import { isSameFile, readSmallFile } from '../../process/files.ts';
import { ANY_CHANGE, watchFile } from '../../process/folder-watch.ts';
import type { Stop } from '../../process/native.ts';
import { rootFor } from '../../process/proc.ts';
import type { AgentProcess, Hook, SessionHandle, SessionObserver } from '../agent.ts';
import { attachedJob } from './command-line.ts';
import { holdFor } from './flicker.ts';
import { configFolder, transcriptPath } from './folders.ts';
import { evidenceFromHook, parsePayload } from './hooks.ts';
import { activityOf, isHeadless, isWrittenBy, parseRecord, type SessionRecord } from './session-record.ts';
import { TranscriptFollower } from './transcript-follower.ts';

/**
 * Follows one Claude Code process. A terminal can show a conversation that runs in a background process (a job),
 * so observers consult their peers: the terminal's row speaks for the job, and the job has no row meanwhile.
 */
export class ClaudeObserver implements SessionObserver {
  readonly #process: AgentProcess;
  readonly #session: SessionHandle;
  readonly #peers: Set<ClaudeObserver>;
  readonly #root: string;
  readonly #config: string;
  readonly #recordPath: string;
  readonly #attachedJob: string | undefined;
  readonly #transcripts: TranscriptFollower;
  readonly #stopWatching: Stop;
  #record: SessionRecord | undefined;
  #conversationInRecord: string | undefined;
  #held: { activity: string | undefined; timer: NodeJS.Timeout } | undefined;

  constructor(process: AgentProcess, session: SessionHandle, peers: Set<ClaudeObserver>) {
    const config = configFolder(process.environment, process.cwd);
    this.#process = process;
    this.#session = session;
    this.#peers = peers.add(this);
    this.#root = rootFor(process.pid, config);
    this.#config = this.#root + config;
    this.#recordPath = join(this.#config, 'sessions', `${process.innerPid}.json`);
    this.#attachedJob = attachedJob(process.args);
    this.#transcripts = new TranscriptFollower(session);
    this.#stopWatching = watchFile(this.#recordPath, ANY_CHANGE, () => this.#readRecord());
    this.#readRecord();
  }

  hook({ event, payload, at }: Hook): void {
    const fields = parsePayload(payload);
    const batch = evidenceFromHook(event, fields, at);
    // SessionEnd names the conversation that /clear has just left.
    if (fields.session_id && event !== 'SessionEnd') {
      const isChilds = fields.transcript_path?.includes('/subagents/');
      const transcript = fields.transcript_path && !isChilds ? this.#root + fields.transcript_path : undefined;
      batch.unshift({ type: 'conversation_seen', conversation: { id: fields.session_id, transcript } });
    }
    if (!this.#record && !this.#isBackground && !this.#session.current().listed) {
      batch.push({ type: 'process_changed', facts: { listed: true } });
    }
    for (const observer of [this, ...this.#terminals()]) observer.#tell(batch);
  }

  stop(): void {
    this.#peers.delete(this);
    this.#stopWatching();
    this.#transcripts.stop();
    clearTimeout(this.#held?.timer);
    this.#updateLinkedPeers();
  }

  get #isBackground(): boolean {
    return this.#record?.kind === 'bg' || this.#process.environment.CLAUDE_CODE_SESSION_KIND === 'bg';
  }

  get #wantedJob(): string | undefined {
    return this.#record?.parkedJobId ?? this.#attachedJob;
  }

  #shows(job: ClaudeObserver): boolean {
    const wanted = this.#wantedJob;
    const record = job.#record;
    if (!wanted || !record?.jobId || job.#config !== this.#config) return false;
    return record.jobId === wanted || record.name === wanted || record.sessionId === wanted;
  }

  #terminals(): ClaudeObserver[] {
    return this.#record?.jobId ? [...this.#peers].filter((peer) => peer.#shows(this)) : [];
  }

  /** The record of the conversation that this process shows. */
  #shownRecord(): SessionRecord | undefined {
    if (!this.#wantedJob) return this.#record;
    const job = [...this.#peers].find((peer) => this.#shows(peer));
    return job ? job.#record : undefined;
  }

  #updateLinkedPeers(): void {
    for (const peer of this.#peers) if (peer !== this && (peer.#wantedJob || peer.#record?.jobId)) peer.#update();
  }

  /** Sandboxes that share a config folder can each be pid 2, and then mix their statuses in one file. */
  #sharesRecord(): boolean {
    const { innerPid } = this.#process;
    return [...this.#peers].some(
      (peer) => peer !== this && peer.#process.innerPid === innerPid && isSameFile(peer.#recordPath, this.#recordPath),
    );
  }

  #readRecord(): void {
    const before = this.#record;
    try {
      const record = parseRecord(readSmallFile(this.#recordPath));
      if (!record) return;
      this.#record = isWrittenBy(record, this.#process) && !this.#sharesRecord() ? record : undefined;
    } catch (error) {
      if (codeOf(error) !== 'ENOENT' && before) return;
      this.#record = undefined;
    }
    this.#update();
    if ([before, this.#record].some((record) => record?.jobId ?? record?.parkedJobId) || this.#attachedJob) {
      this.#updateLinkedPeers();
    }
  }

  #update(isSettled = false): void {
    const record = this.#shownRecord();
    const activity = record && activityOf(record);
    const hold = isSettled ? 0 : holdFor(this.#session.current().report, record);
    if (hold === 0 || this.#held?.activity !== activity) {
      clearTimeout(this.#held?.timer);
      this.#held = undefined;
    }
    if (hold > 0) this.#held ??= { activity, timer: setTimeout(() => this.#settle(), hold) };
    if (hold > 0) this.#tell(this.#identityFrom(record));
    else this.#tell([...this.#identityFrom(record ?? this.#record), ...this.#statusFrom(record ?? this.#record)]);
  }

  /** Reads once more: under load the timer can come before the news that the flicker has passed. */
  #settle(): void {
    const held = this.#held;
    this.#readRecord();
    if (this.#held === held) this.#update(true);
  }

  #identityFrom({ sessionId: id, cwd, name }: SessionRecord = {}): Evidence[] {
    const batch: Evidence[] = name ? [{ type: 'named', name }] : [];
    // Only a change counts: after /clear a hook can name the new conversation while the file still has the old one.
    if (id && id !== this.#conversationInRecord) {
      const known = this.#session.current().conversation;
      const derived = transcriptPath(this.#config, cwd ?? this.#process.cwd, id);
      const transcript = (known?.id === id && known.transcript) || derived;
      batch.push({ type: 'conversation_seen', conversation: { id, transcript } });
      this.#conversationInRecord = id;
    }
    return batch;
  }

  #statusFrom(record: SessionRecord | undefined): Evidence[] {
    const activity = record && activityOf(record);
    const at = Math.min(record?.statusUpdatedAt ?? Number.POSITIVE_INFINITY, Date.now());
    const batch: Evidence[] = [
      activity
        ? { type: 'reported', report: { activity, source: 'claude_session_file', at, coversChildren: true } }
        : { type: 'report_withdrawn' },
    ];
    const own = this.#record;
    if (own) {
      // With no terminal to return to, a job is like `claude -p`: it has a row while there is work or a wait.
      const isActiveJob = !own.spare && activity !== undefined && activity !== 'idle' && this.#terminals().length === 0;
      const headless = isHeadless(own) ?? this.#session.current().headless;
      batch.push({ type: 'process_changed', facts: { listed: own.kind !== 'bg' || isActiveJob, headless } });
    }
    return batch;
  }

  #tell(batch: Evidence[]): void {
    this.#session.tell(...batch);
    this.#transcripts.update();
  }
}
