import { accessSync, constants } from 'node:fs';
import { join } from 'node:path';
import type { Evidence } from '../../../core/evidence.ts';
import { HOOK, MAIN } from '../../../core/session.ts';
import { tailFile } from '../../process/file-tail.ts';
import { attempt } from '../../process/files.ts';
import type { Stop } from '../../process/native.ts';
import type { SessionHandle } from '../agent.ts';
import { countFault } from '../diagnostics.ts';
import { lookBackFor, MAX_LOOK_BACK_BYTES } from './look-back.ts';
import { SubagentFolder } from './subagent-folder.ts';
import { evidenceFromMainLine } from './transcript.ts';
import { WorkflowRuns } from './workflows.ts';

/** A prompt's line and its hook are dated this close together. */
const PROMPT_TO_HOOK_MS = 2000;
const UNREADABLE_PROMPT_MS = 30_000;

/** Follows one conversation's transcript, subagents and workflows. */
export class ConversationFiles {
  readonly transcript: string;
  readonly #session: SessionHandle;
  readonly #isBlind: () => boolean;
  readonly #stops: Stop[];
  #promptHookAt = 0;
  #unannouncedPromptAt = 0;
  #promptCheck: NodeJS.Timeout | undefined;

  constructor(transcript: string, session: SessionHandle, isBlind: () => boolean) {
    this.transcript = transcript;
    this.#session = session;
    this.#isBlind = isBlind;
    const folder = transcript.replace(/\.jsonl$/, '');
    // Children first: the transcript's notices count only for children that are known.
    const subagents = new SubagentFolder(join(folder, 'subagents'), session);
    const workflows = new WorkflowRuns(folder, session);
    // An answer given while the daemon was down may be followed by a lot of work.
    const lookBack = session.current().prompts.length > 0 ? MAX_LOOK_BACK_BYTES : lookBackFor(transcript);
    this.#stops = [
      () => subagents.stop(),
      () => workflows.stop(),
      tailFile(transcript, lookBack, (lines) => this.#read(lines)),
    ];
  }

  /** When the prompt behind a UserPromptSubmit hook was made, which an interrupt may already have followed. */
  datePromptHook(arrivedAt: number): number {
    const lineAt = this.#unannouncedPromptAt;
    this.#promptHookAt = arrivedAt;
    this.#unannouncedPromptAt = 0;
    return lineAt <= arrivedAt && arrivedAt - lineAt < PROMPT_TO_HOOK_MS ? lineAt : arrivedAt;
  }

  /** Where only the transcript can tell of a decline, a prompt cannot be held for ever without it. */
  guardPrompt(): void {
    clearTimeout(this.#promptCheck);
    this.#promptCheck = setTimeout(() => {
      const { report, prompts } = this.#session.current();
      if (report || !prompts.some(({ writer }) => writer === MAIN)) return;
      if (attempt(() => accessSync(this.transcript, constants.R_OK) ?? true)) return this.guardPrompt();
      countFault('claude', 'transcript_unreadable');
      const at = Date.now();
      const turn = { running: false, source: HOOK, at, freshUntil: at };
      this.#session.tell({ type: 'turn_changed', turn });
    }, UNREADABLE_PROMPT_MS);
  }

  stop(): void {
    clearTimeout(this.#promptCheck);
    for (const stop of this.#stops) stop();
  }

  #read(lines: string[]): void {
    const { startedAt, children, turn } = this.#session.current();
    const context = {
      blind: this.#isBlind(),
      startedAt,
      isChild: (id: string) => children.some((child) => child.id === id),
    };
    const batch: Evidence[] = [];
    for (const evidence of lines.flatMap((line) => evidenceFromMainLine(line, context))) {
      if (evidence.type === 'user_prompted') {
        const { at } = evidence;
        const isAnnounced = Math.abs(this.#promptHookAt - at) < PROMPT_TO_HOOK_MS;
        if (!isAnnounced) this.#unannouncedPromptAt = at;
        const isDatedByHook = turn?.source === HOOK && turn.running && turn.at === this.#promptHookAt;
        if (isAnnounced && isDatedByHook && at < turn.at) batch.push({ type: 'turn_redated', at });
      }
      batch.push(evidence);
    }
    this.#session.tell(...batch);
  }
}
