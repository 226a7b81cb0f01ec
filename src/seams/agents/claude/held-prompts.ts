import { attentionOf, type Session } from '../../../core/session.ts';
import type { HeldHook, Offer } from '../control.ts';
import { answersFor, contentOf, outputFor, type PermissionRequest } from './permission.ts';
import { attentionFor } from './tools.ts';

/** The session file says `waiting` within about 130 ms of a dialog. If it does not, holding the hook may be hiding it. */
const DIALOG_WAIT_MS = 1000;

/** PermissionRequest hooks that are kept running beside their dialogs. The first answer, here or there, wins. */
export class HeldPrompts {
  readonly #current: () => Session;
  readonly #held = new Map<Offer, HeldHook>();

  constructor(current: () => Session) {
    this.#current = current;
  }

  get offers(): Offer[] {
    return [...this.#held.keys()];
  }

  /** `refresh` must bring the session up to date with the agent's own word. */
  hold(hook: HeldHook, request: PermissionRequest, writer: string, since: number, refresh: () => void): void {
    const offer: Offer = {
      writer,
      since,
      kind: attentionFor(request.tool_name),
      tool: request.tool_name,
      ...contentOf(request.tool_name, request.tool_input),
      ...answersFor(request),
      answer: (answer) => {
        refresh();
        if (!this.#held.has(offer)) throw new Error('it has just been answered in the terminal');
        this.#release(offer, outputFor(request, answer));
      },
    };
    this.#held.set(offer, hook);
    hook.abandoned.addEventListener('abort', () => this.#release(offer));
    setTimeout(() => {
      if (this.#held.has(offer)) refresh();
      if (!attentionOf(this.#current().report)) this.#release(offer);
    }, DIALOG_WAIT_MS);
  }

  /** Claude Code does not stop a hook when the terminal says yes, so each is released once its prompt has closed. */
  releaseAnswered(): void {
    if (this.#held.size === 0) return;
    const open = [...this.#current().prompts];
    // Newest first: of two prompts that look the same, the older is the one answered.
    for (const offer of this.offers.reverse()) {
      const index = open.findLastIndex(
        ({ writer, tool, since }) => writer === offer.writer && tool === offer.tool && since <= offer.since,
      );
      if (index < 0) this.#release(offer);
      else open.splice(index, 1);
    }
  }

  releaseAll(): void {
    for (const offer of this.offers) this.#release(offer);
  }

  #release(offer: Offer, output?: string): void {
    this.#held.get(offer)?.release(output);
    this.#held.delete(offer);
  }
}
