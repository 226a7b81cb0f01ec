import { existsSync } from 'node:fs';
import type { Evidence } from '../../../core/evidence.ts';
import { MAIN, type Prompt, RESTORED } from '../../../core/session.ts';
import type { Delivery } from '../../../protocol/prompts.ts';
import { readStat, rootFor } from '../../process/proc.ts';
import type { AgentProcess, Hook, SessionHandle, SessionObserver } from '../agent.ts';
import type { Offer, PromptContent } from '../control.ts';
import { attachedJob } from './command-line.ts';
import { ConversationFiles } from './conversation-files.ts';
import { holdFor, SILENCE_HOLD_MS } from './flicker.ts';
import { configFolder, searchTranscript, usualTranscriptPath } from './folders.ts';
import { HeldPrompts } from './held-prompts.ts';
import { evidenceFromHook, type HookPayload, parsePayload, writerOf } from './hooks.ts';
import { jobShownBy, type Party } from './jobs.ts';
import { sendMessage } from './messaging.ts';
import { describeWait, isInForeground } from './prompt-sources.ts';
import { RecordFile } from './record-file.ts';
import { activityOf, isHeadless, type SessionRecord } from './session-record.ts';

const SOURCE = 'claude_session_file';

/** Follows one Claude Code process. A terminal that shows a job speaks for it, and the job has no row meanwhile. */
export class ClaudeObserver implements SessionObserver, Party {
  readonly config: string;
  readonly startTicks: string;
  readonly #process: AgentProcess;
  readonly #session: SessionHandle;
  readonly #peers: Set<ClaudeObserver>;
  readonly #root: string;
  readonly #file: RecordFile;
  readonly #prompts: HeldPrompts;
  readonly #attachedJob: string | undefined;
  #files: ConversationFiles | undefined;
  #hasHooks: boolean;
  #promptIds: [previous?: string, current?: string] = [];
  #conversationInRecord: string | undefined;
  #held: { activity: string | undefined; timer: NodeJS.Timeout } | undefined;

  constructor(process: AgentProcess, session: SessionHandle, peers: Set<ClaudeObserver>) {
    const config = configFolder(process.environment, process.cwd);
    this.#process = process;
    this.#prompts = new HeldPrompts(session);
    this.#session = {
      current: () => session.current(),
      tell: (...batch) => {
        session.tell(...batch);
        this.#prompts.releaseAnswered();
      },
    };
    this.#peers = peers.add(this);
    this.#root = rootFor(process.pid, config);
    this.config = this.#root + config;
    this.startTicks = process.startTicks;
    this.#attachedJob = attachedJob(process.args);
    this.#hasHooks = session.current().turn?.source === RESTORED;
    this.#file = new RecordFile(this.config, process, () => this.#readRecord());
    this.#readRecord();
  }

  get record(): SessionRecord | undefined {
    return this.#file.record;
  }

  get wantedJob(): string | undefined {
    return this.record?.parkedJobId ?? this.#attachedJob;
  }

  hook(hook: Hook): void {
    const payload = parsePayload(hook.payload);
    const isBackground = this.#process.environment.CLAUDE_CODE_SESSION_KIND === 'bg';
    if (!this.record && !isBackground && !this.#session.current().listed) {
      this.#session.tell({ type: 'process_changed', facts: { listed: true } });
    }
    const terminals = this.#terminals();
    for (const observer of [this, ...terminals]) observer.#takeHook(hook, payload);
    if (hook.event === 'PermissionRequest' && hook.hold && this.#mayHold(payload)) {
      const [shower = this] = terminals;
      shower.#prompts.hold(hook.hold(), payload, writerOf(payload), hook.at, () => {
        this.#readRecord();
        if (shower.#held) shower.#update(true);
      });
      shower.#prompts.releaseAnswered();
    }
  }

  offers(): Offer[] {
    return this.#prompts.offers;
  }

  describe(wait: Prompt): PromptContent | undefined {
    return describeWait(this.#session.current(), wait);
  }

  async send(text: string): Promise<Delivery> {
    const socketPath = this.#shownRecord()?.messagingSocketPath;
    const transcript = this.#session.current().conversation?.transcript;
    if (!socketPath || !transcript) {
      return {
        outcome: 'unsupported',
        detail: 'this Claude Code has no message socket: it is starting, too old, sandboxed or --bare',
      };
    }
    // It would read the message at `fg`, long after this had reported a failure.
    if (!this.wantedJob && readStat(this.#process.pid)?.stopped) throw new Error('it is suspended; nothing was sent');
    const delivery = await sendMessage(this.#root + socketPath, transcript, text);
    // So that a `wait` which follows does not find the idle from before.
    if (this.#held?.activity === 'working') this.#settle();
    return delivery;
  }

  stop(): void {
    this.#peers.delete(this);
    this.#prompts.releaseAll();
    this.#file.stop();
    this.#files?.stop();
    clearTimeout(this.#held?.timer);
    if (this.wantedJob || this.record?.jobId) this.#updateLinkedPeers();
  }

  /** Only where the dialog shows while the hook runs, and the session file will tell when the terminal answers. */
  #mayHold(payload: HookPayload): boolean {
    const { record } = this;
    const hasDialogs = record?.entrypoint === 'cli' && activityOf(record) !== undefined;
    return hasDialogs && payload.tool_input !== undefined && isInForeground(this.#session.current(), writerOf(payload));
  }

  #shownRecord(): SessionRecord | undefined {
    return this.wantedJob ? jobShownBy(this, [...this.#peers])?.record : this.record;
  }

  #isLate(event: string, { session_id: id = '', prompt_id: promptId }: HookPayload): boolean {
    const [previous, current] = this.#promptIds;
    if (event === 'UserPromptSubmit' && promptId !== current) this.#promptIds = [current, promptId];
    if (event === 'StopFailure' && promptId && promptId === previous) return true;
    // SessionEnd names the conversation that /clear has just left. SessionStart may be a return to an old one.
    return event === 'SessionEnd' || (event !== 'SessionStart' && this.#session.current().retired.includes(id));
  }

  #takeHook({ event, at }: Hook, payload: HookPayload): void {
    if (this.#isLate(event, payload)) return;
    const { session_id: id, transcript_path: path } = payload;
    const transcript = path && !path.includes('/subagents/') ? this.#root + path : undefined;
    const isPrompt = event === 'UserPromptSubmit' && writerOf(payload) === MAIN;
    const batch = evidenceFromHook(event, payload, (isPrompt && this.#files?.datePromptHook(at)) || at);
    this.#hasHooks ||= batch.some(({ type }) => type === 'turn_changed');
    this.#tell(id ? [{ type: 'conversation_seen', conversation: { id, transcript } }, ...batch] : batch);
    if (batch.some(({ type }) => type === 'prompt_opened')) this.#files?.guardPrompt();
  }

  #terminals(): ClaudeObserver[] {
    if (!this.record?.jobId) return [];
    const peers = [...this.#peers];
    return peers.filter((peer) => jobShownBy(peer, peers) === this);
  }

  #updateLinkedPeers(): void {
    for (const peer of this.#peers) if (peer !== this && (peer.wantedJob || peer.record?.jobId)) peer.#update();
  }

  #readRecord(): void {
    const wasLinked = this.wantedJob ?? this.record?.jobId;
    if (!this.#file.read()) return;
    this.#update();
    if (wasLinked || this.wantedJob || this.record?.jobId) this.#updateLinkedPeers();
  }

  #update(isSettled = false): void {
    const shown = this.#shownRecord();
    const activity = shown && activityOf(shown);
    const { report } = this.#session.current();
    // At a restart the job may be found after its terminal.
    const isJobAwaited = this.wantedJob && !shown && report;
    const hold = isSettled ? 0 : isJobAwaited ? SILENCE_HOLD_MS : holdFor(report, shown);
    if (hold === 0 || this.#held?.activity !== activity) {
      clearTimeout(this.#held?.timer);
      this.#held = undefined;
    }
    if (hold > 0) this.#held ??= { activity, timer: setTimeout(() => this.#settle(), hold) };
    const record = hold > 0 ? shown : (shown ?? this.record);
    this.#tell([...this.#identityFrom(record), ...(hold > 0 ? [] : this.#statusFrom(record))]);
  }

  /** Reads once more: under load the timer can come before the news that the flicker has passed. */
  #settle(): void {
    const held = this.#held;
    this.#readRecord();
    if (this.#held === held) this.#update(true);
  }

  #identityFrom({ sessionId: id, cwd, name, promptedAt }: SessionRecord = {}): Evidence[] {
    const batch: Evidence[] = name ? [{ type: 'named', name }] : [];
    const known = this.#session.current().conversation;
    // Only a change counts: after /clear a hook can name the new conversation while the file still has the old one.
    if (!id || (id === this.#conversationInRecord && id !== known?.id)) return batch;
    this.#conversationInRecord = id;
    const usual =
      (known?.id === id && known.transcript) || usualTranscriptPath(this.config, cwd ?? this.#process.cwd, id);
    const transcript = (promptedAt && !existsSync(usual) && searchTranscript(this.config, id)) || usual;
    return [...batch, { type: 'conversation_seen', conversation: { id, transcript } }];
  }

  #statusFrom(record: SessionRecord | undefined): Evidence[] {
    const activity = record && activityOf(record);
    const at = Math.min(record?.statusUpdatedAt ?? Number.POSITIVE_INFINITY, Date.now());
    const { headless, decision } = this.#session.current();
    const batch: Evidence[] = [
      activity
        ? { type: 'reported', report: { activity, source: SOURCE, at, coversChildren: true } }
        : { type: 'report_withdrawn' },
    ];
    // The file stays `busy` when the user prompts while children work, and the transcript trails.
    if (decision.status === 'delegating' && record?.promptedAt) {
      batch.push({ type: 'turn_changed', turn: { running: true, source: SOURCE, at: record.promptedAt } });
    }
    const own = this.record;
    if (!own) return batch;
    // With no terminal to return to, a job is like `claude -p`: it has a row while there is work or a wait.
    const isActiveJob = !own.spare && activity !== undefined && activity !== 'idle' && this.#terminals().length === 0;
    const facts = { listed: own.kind !== 'bg' || isActiveJob, headless: isHeadless(own) ?? headless };
    return [...batch, { type: 'process_changed', facts }];
  }

  #tell(batch: Evidence[]): void {
    this.#session.tell(...batch);
    const transcript = this.#session.current().conversation?.transcript;
    if (transcript === this.#files?.transcript) return;
    this.#files?.stop();
    this.#files = transcript ? new ConversationFiles(transcript, this.#session, () => !this.#hasHooks) : undefined;
  }
}
