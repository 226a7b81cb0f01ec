import { attentionOf, type Call, MAIN } from '../../../core/session.ts';
import type { Answer } from '../../../protocol/prompts.ts';
import type { SessionHandle } from '../agent.ts';
import type { HeldHook, Offer } from '../control.ts';
import { inputHash } from '../input-hash.ts';
import { awaitDenial } from './denial.ts';
import { answersFor, contentOf, denialText, outputFor, type PermissionRequest } from './permission.ts';
import { transcriptOf } from './prompt-sources.ts';
import { attentionFor } from './tools.ts';

/** The session file says `waiting` within about 130 ms of a dialog. If it does not, holding the hook may be hiding it. */
const DIALOG_WAIT_MS = 1000;

interface Held {
  readonly hook: HeldHook;
  readonly call: Call;
  /** Another dialog has been open beside it, so the session file would not change at a Yes in the terminal. */
  hasOverlapped: boolean;
}

/** PermissionRequest hooks that are kept running beside their dialogs. The first answer, here or there, wins. */
export class HeldPrompts {
  readonly #session: SessionHandle;
  readonly #held = new Map<Offer, Held>();

  constructor(session: SessionHandle) {
    this.#session = session;
  }

  get offers(): Offer[] {
    return [...this.#held.keys()];
  }

  /** `refresh` must bring the session up to date with the agent's own word. */
  hold(hook: HeldHook, request: PermissionRequest, writer: string, since: number, refresh: () => void): void {
    const { tool_name: tool, tool_input: input } = request;
    const offer: Offer = {
      writer,
      since,
      kind: attentionFor(tool),
      tool,
      ...contentOf(tool, input),
      ...answersFor(request),
      answer: (answer) => {
        refresh();
        return this.#answer(offer, request, answer);
      },
    };
    this.#held.set(offer, { hook, call: { writer, tool, inputHash: inputHash(input) }, hasOverlapped: false });
    hook.abandoned.addEventListener('abort', () => this.#release(offer));
    setTimeout(() => {
      if (this.#held.has(offer)) refresh();
      if (!attentionOf(this.#session.current().report)) this.#release(offer);
    }, DIALOG_WAIT_MS);
  }

  /** Claude Code does not stop a hook when the terminal says yes, so each is released once its prompt has closed. */
  releaseAnswered(): void {
    if (this.#held.size === 0) return;
    const { prompts } = this.#session.current();
    const open = [...prompts];
    // Newest first: of two prompts that look the same, the older is the one answered.
    for (const [offer, held] of [...this.#held].reverse()) {
      const { call } = held;
      const index = open.findLastIndex(
        ({ writer, tool, inputHash, since }) =>
          writer === call.writer && tool === call.tool && inputHash === call.inputHash && since <= offer.since,
      );
      held.hasOverlapped ||= prompts.length > 1;
      if (index < 0) this.#release(offer);
      else open.splice(index, 1);
    }
  }

  releaseAll(): void {
    for (const offer of this.offers) this.#release(offer);
  }

  #answer(offer: Offer, request: PermissionRequest, answer: Answer): Promise<void> | undefined {
    const held = this.#held.get(offer);
    if (!held) throw new Error('it has just been answered in the terminal');
    // Only the main thread's transcript records a Yes, so this child's call may be running already.
    const isInDoubt = answer.kind === 'deny' && held.hasOverlapped && offer.writer !== MAIN;
    const transcript = isInDoubt && transcriptOf(this.#session.current(), offer.writer);
    const confirmed = transcript ? awaitDenial(transcript, denialText(answer)) : undefined;
    this.#release(offer, outputFor(request, answer));
    // While another dialog is open, nothing else would close this prompt until its call ended.
    this.#session.tell({ type: 'call_permitted', call: held.call, at: Date.now() });
    return confirmed;
  }

  #release(offer: Offer, output?: string): void {
    this.#held.get(offer)?.hook.release(output);
    this.#held.delete(offer);
  }
}
