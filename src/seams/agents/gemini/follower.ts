/** Feeds one conversation from its transcripts and from the processes that its tools start. */
import { basename } from 'node:path';
import type { Evidence } from '../../../core/evidence.ts';
import { MAIN, type Conversation as Place } from '../../../core/session.ts';
import { tailFile } from '../../process/file-tail.ts';
import { APPEARED, watchFolder } from '../../process/folder-watch.ts';
import type { Stop } from '../../process/native.ts';
import { watchTerminalOutput } from '../../process/terminal-output.ts';
import type { AgentProcess, SessionHandle } from '../agent.ts';
import { Conversation } from './conversation.ts';
import { childrenFolder, transcriptsSince } from './folders.ts';
import type { HookPayload } from './hooks.ts';
import { subprocessesOf } from './processes.ts';
import { SilenceWatch } from './silence.ts';
import { type Entry, parseEntry } from './transcript.ts';

const LOOK_BACK_BYTES = 256 * 1024;
const HOLD_MS = 100;
/** An allowed command has started, and an allowed edit has ended, well within this. */
const STALL_MS = 2000;
/** A file's time comes from a coarser clock. */
const FILE_TIME_SLACK_MS = 20;

function entriesIn(lines: string[]): Entry[] {
  return lines.flatMap((line) => parseEntry(line) ?? []);
}

/** A reply is written first without its tool calls, and a declined call just before the end of its turn. */
function mayBeHalfTold({ calls }: Extract<Entry, { kind: 'reply' }>): boolean {
  return calls.length === 0 || calls.some(({ outcome }) => outcome === 'interrupted');
}

export class Follower {
  readonly place: Place;
  readonly #process: AgentProcess;
  readonly #session: SessionHandle;
  readonly #conversation: Conversation;
  readonly #childTails = new Map<string, Stop>();
  readonly #silence: SilenceWatch;
  readonly #stopOutputWatch: Stop;
  readonly #stopTail: Stop | undefined;
  #stopChildWatch: Stop | undefined;
  #holdTimer: NodeJS.Timeout | undefined;
  #stallTimer: NodeJS.Timeout | undefined;
  #held: Entry[] = [];
  #busyAt = 0;

  constructor(place: Place, process: AgentProcess, session: SessionHandle, hasHooks: boolean) {
    this.place = place;
    this.#process = process;
    this.#session = session;
    this.#conversation = new Conversation(session.current());
    this.#conversation.hasHooks = hasHooks;
    this.#silence = new SilenceWatch(session);
    this.#stopOutputWatch = watchTerminalOutput(session.current().tty, () => {
      this.#silence.stirred();
      this.#look();
    });
    if (place.transcript) this.#stopTail = tailFile(place.transcript, LOOK_BACK_BYTES, (lines) => this.#read(lines));
  }

  hook(event: string, payload: HookPayload, at: number): void {
    // So that the last reply's context arrives with the end of its turn.
    const held = this.#held.splice(0).flatMap((entry) => this.#conversation.mainEntry(entry));
    this.#tell([...held, ...this.#conversation.hook(event, payload, at)]);
  }

  stop(): void {
    this.#stopTail?.();
    this.#stopOutputWatch();
    this.#silence.stop();
    this.#leaveChildren();
    clearTimeout(this.#holdTimer);
    clearTimeout(this.#stallTimer);
  }

  #read(lines: string[]): void {
    const entries = [...this.#held, ...entriesIn(lines)];
    const last = entries.findLast((entry) => 'at' in entry);
    clearTimeout(this.#holdTimer);
    if (last?.kind === 'reply' && mayBeHalfTold(last) && Date.now() - last.at < STALL_MS) {
      this.#held = entries.slice(entries.indexOf(last));
      this.#holdTimer = setTimeout(() => this.#take(this.#held.splice(0)), HOLD_MS);
      this.#take(entries.slice(0, entries.indexOf(last)), { isEnd: false });
    } else {
      this.#held = [];
      this.#take(entries);
    }
  }

  #take(entries: Entry[], { isEnd = true } = {}): void {
    const batch = entries.flatMap((entry) => this.#conversation.mainEntry(entry));
    const last = entries.findLast((entry) => 'at' in entry);
    if (isEnd && last?.kind === 'reply' && last.calls.length === 0)
      batch.push(...this.#conversation.replyStood(last.at));
    this.#tell(batch);
    this.#followChildren();
  }

  /** Children run only inside a call of the main thread. */
  #followChildren(): void {
    const [call] = this.#conversation.ledger.callsOf(MAIN);
    const { transcript, id } = this.place;
    if (!call || !transcript) {
      this.#leaveChildren();
      return;
    }
    const folder = childrenFolder(transcript, id);
    this.#stopChildWatch ??= watchFolder(folder, APPEARED, () => this.#followChildren());
    for (const path of transcriptsSince(folder, call.at - FILE_TIME_SLACK_MS)) {
      if (this.#childTails.has(path)) continue;
      const read = (lines: string[]) =>
        this.#tell(entriesIn(lines).flatMap((entry) => this.#conversation.childEntry(basename(path, '.jsonl'), entry)));
      this.#childTails.set(path, tailFile(path, LOOK_BACK_BYTES, read));
    }
  }

  #leaveChildren(): void {
    this.#stopChildWatch?.();
    this.#stopChildWatch = undefined;
    for (const stop of this.#childTails.values()) stop();
    this.#childTails.clear();
  }

  #tell(batch: Evidence[]): void {
    if (batch.length === 0) return;
    this.#busyAt = Date.now();
    this.#session.tell(...batch, ...this.#lookAtProcesses());
    this.#silence.stirred();
  }

  #look(): void {
    const batch = this.#lookAtProcesses();
    if (batch.length > 0) this.#session.tell(...batch);
  }

  /** Nothing announces an approval, but the screen is redrawn, and then the command's process is there. */
  #lookAtProcesses(): Evidence[] {
    const { ledger, hasHooks } = this.#conversation;
    const [call] = ledger.callsOf();
    clearTimeout(this.#stallTimer);
    if (!call || (hasHooks && !ledger.hasDialogs)) return [];
    const now = Date.now();
    const subprocesses = subprocessesOf(this.#process);
    const seen = ledger.processesSeen(subprocesses ?? [], now);
    if (hasHooks || !subprocesses || this.#session.current().headless) return seen;
    if (subprocesses.some(({ startedAt }) => startedAt >= call.at - FILE_TIME_SLACK_MS)) this.#busyAt = now;
    if (now - this.#busyAt >= STALL_MS) return [...seen, ...ledger.stalled(now)];
    this.#stallTimer = setTimeout(() => this.#look(), Math.max(0, this.#busyAt + STALL_MS - now));
    return seen;
  }
}
