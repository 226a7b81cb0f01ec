/** Binds one Gemini CLI to its conversation: by a hook's word, or else where only one session file can be its own. */
import { basename } from 'node:path';
import type { Conversation } from '../../../core/session.ts';
import { attempt, readSmallFile } from '../../process/files.ts';
import { ANY_CHANGE, watchFile, watchFolder } from '../../process/folder-watch.ts';
import type { Stop } from '../../process/native.ts';
import { startTimeOf } from '../../process/proc.ts';
import type { AgentProcess, Hook, SessionHandle, SessionObserver } from '../agent.ts';
import { countFault } from '../diagnostics.ts';
import { chatsFolder, configFolder, modifiedAt, projectsFile, transcriptsSince } from './folders.ts';
import { Follower } from './follower.ts';
import { parsePayload } from './hooks.ts';
import { workerOf } from './processes.ts';
import { lastRepliesIn } from './replies.ts';
import { parseEntry } from './transcript.ts';

function conversationIn(transcript: string): Conversation | undefined {
  const header = parseEntry(attempt(() => readSmallFile(transcript))?.split('\n', 1)[0] ?? '');
  return header?.kind === 'header' ? { id: header.conversationId, transcript } : undefined;
}

export class GeminiObserver implements SessionObserver {
  hasHooks = false;
  readonly #process: AgentProcess;
  readonly #session: SessionHandle;
  readonly #all: Map<number, GeminiObserver>;
  #follower: Follower | undefined;
  #isBoundByElimination = false;
  #stopSearch: Stop;

  constructor(process: AgentProcess, session: SessionHandle, all: Map<number, GeminiObserver>) {
    this.#process = process;
    this.#session = session;
    this.#all = all.set(process.pid, this);
    const { conversation } = session.current();
    if (conversation) this.#follow(conversation);
    // Once the other running processes have been found, since any of them may be a rival.
    const start = setImmediate(() => this.#watchForTranscript());
    this.#stopSearch = () => clearImmediate(start);
  }

  hook({ event, payload: raw, at }: Hook): void {
    const payload = parsePayload(raw);
    const { session_id: id, transcript_path: transcript } = payload;
    const place = this.#follower?.place;
    this.hasHooks = true;
    this.#stopSearch();
    if (!id) countFault('gemini', 'hook_unreadable');
    if (id && (id !== place?.id || (transcript && transcript !== place.transcript))) this.#follow({ id, transcript });
    if (!this.#follower) this.#follow({ id: '' });
    // Gemini CLI's own time orders the hook among the transcript's lines.
    this.#follower?.hook(event, payload, Math.min(payload.timestamp ?? at, at));
  }

  async replies(count: number): Promise<string[]> {
    return lastRepliesIn(this.#session.current().conversation?.transcript, count);
  }

  stop(): void {
    this.#all.delete(this.#process.pid);
    this.#stopSearch();
    this.#follower?.stop();
  }

  #follow(conversation: Conversation): void {
    this.#follower?.stop();
    this.#session.tell(
      { type: 'process_changed', facts: { listed: true } },
      ...(conversation.id ? [{ type: 'conversation_seen', conversation } as const] : []),
      ...(conversation.id === this.#session.current().conversation?.id
        ? []
        : [{ type: 'named', name: undefined } as const]),
    );
    this.#follower = new Follower(conversation, this.#process, this.#session, this.hasHooks);
  }

  #watchForTranscript(): void {
    const config = configFolder(this.#process.environment);
    const chats = chatsFolder(config, this.#session.current().cwd);
    this.#stopSearch();
    if (!chats) {
      this.#stopSearch = watchFile(projectsFile(config), ANY_CHANGE, () => this.#watchForTranscript());
      return;
    }
    this.#stopSearch = watchFolder(chats, ANY_CHANGE, (name) => {
      if (name !== basename(this.#follower?.place.transcript ?? '')) this.#search(chats);
    });
    this.#search(chats);
  }

  /** Each Gemini CLI writes a session file as it starts, so the only one written since then is its own. */
  #search(chats: string): void {
    const worker = workerOf(this.#process);
    if (!worker) return;
    const { cwd, turn } = this.#session.current();
    const isRival = (other: GeminiObserver) =>
      other !== this && other.#session.current().cwd === cwd && workerOf(other.#process) !== undefined;
    const hasRival = [...this.#all.values()].some(isRival);
    const bound = this.#follower?.place.transcript;
    const written = transcriptsSince(chats, startTimeOf(worker));
    const [sole] = written.length === 1 && !hasRival ? written : [];
    const found = sole && sole !== bound && conversationIn(sole);
    if (found) {
      this.#isBoundByElimination = true;
      this.#follow(found);
      return;
    }
    // A newer file may be what /clear or /resume moved on to. Neither works during a turn.
    const mayHaveMoved = bound && !turn?.running && written.some((path) => modifiedAt(path) > modifiedAt(bound));
    if (!mayHaveMoved || (hasRival && !this.#isBoundByElimination)) return;
    this.#follower?.stop();
    this.#follower = undefined;
    this.#session.tell({ type: 'turn_withdrawn' });
  }
}
