/**
 * The requests that are open on one connection. Only a thread's subscribers are sent them, and a subscriber keeps it
 * loaded, so a thread is joined only while it waits. The server then repeats what it has asked the TUI.
 */
import type { Answer } from '../../../protocol/prompts.ts';
import { type Form, formOf, PATCH_REQUEST } from './request-forms.ts';
import type { Rpc } from './rpc.ts';
import { textInput } from './server-messages.ts';

/** For each of an answer's two steps. */
const CONFIRMATION_WAIT_MS = 1900;

export interface OpenRequest {
  readonly id: unknown;
  readonly threadId: string;
  readonly turnId: unknown;
  readonly since: number;
  /** Nothing until its content is known. */
  form?: Form;
}

export class OpenRequests {
  readonly #rpc: Rpc;
  readonly #watched = new Set<string>();
  readonly #echoes: string[] = [];
  readonly #open = new Map<unknown, OpenRequest>();
  readonly #confirmations = new Map<unknown, () => void>();

  constructor(rpc: Rpc) {
    this.#rpc = rpc;
  }

  list(): OpenRequest[] {
    return [...this.#open.values()];
  }

  watchOnly(threadIds: readonly string[]): void {
    for (const threadId of this.#watched) {
      if (threadIds.includes(threadId)) continue;
      this.#watched.delete(threadId);
      for (const request of this.list()) if (request.threadId === threadId) this.resolved(request.id);
      this.leaveUnlessWatched(threadId);
    }
    for (const threadId of threadIds) {
      if (this.#watched.has(threadId)) continue;
      this.#watched.add(threadId);
      void this.#join(threadId);
    }
  }

  leaveUnlessWatched(threadId: string): void {
    if (!this.#watched.has(threadId)) void this.#rpc.call('thread/unsubscribe', { threadId });
  }

  /** Whether the sign that a client has resumed this thread is our own doing. */
  takeEcho(threadId: string): boolean {
    const index = this.#echoes.indexOf(threadId);
    return index >= 0 && this.#echoes.splice(index, 1).length > 0;
  }

  async asked(id: unknown, method: string, params: unknown): Promise<void> {
    const { threadId, turnId } = Object(params);
    if (!this.#watched.has(threadId) || this.#open.has(id)) return;
    const request: OpenRequest = { id, threadId, turnId, since: Date.now() };
    this.#open.set(id, request);
    // The request does not hold the patch, and only a joining client is told of items that are unfinished.
    const turns = method === PATCH_REQUEST ? await this.#join(threadId, { limit: 1, itemsView: 'full' }) : undefined;
    request.form = formOf(method, Object(params), turns);
  }

  resolved(id: unknown): void {
    this.#open.delete(id);
    this.#confirmations.get(id)?.();
  }

  async answer(request: OpenRequest, answer: Answer): Promise<void> {
    const { id, threadId, turnId: expectedTurnId, form } = request;
    if (!form || this.#open.get(id) !== request || !this.#rpc.isOpen) throw new Error('the prompt is no longer open');
    await this.#replyAndConfirm(id, form.resultOf(answer));
    if (answer.kind !== 'deny' || !answer.message) return;
    // A refusal has no room for words, so they join the turn.
    const words = { threadId, expectedTurnId, input: textInput(answer.message) };
    if (!(await this.#rpc.call('turn/steer', words, CONFIRMATION_WAIT_MS)))
      throw new Error('it was denied, but Codex did not take the message');
  }

  #replyAndConfirm(id: unknown, result: object): Promise<void> {
    return new Promise<void>((resolve, reject) => {
      const timer = setTimeout(() => reject(new Error('Codex did not confirm the answer')), CONFIRMATION_WAIT_MS);
      this.#confirmations.set(id, () => resolve(clearTimeout(timer)));
      this.#rpc.reply(id, result);
    }).finally(() => this.#confirmations.delete(id));
  }

  /** With no settings of its own, this changes nothing in a thread that is loaded. */
  async #join(threadId: string, initialTurnsPage?: object): Promise<unknown> {
    this.#echoes.push(threadId);
    const result = await this.#rpc.call('thread/resume', { threadId, excludeTurns: true, initialTurnsPage });
    if (!result) this.takeEcho(threadId);
    // If the wait ended meanwhile, our leaving may have overtaken our joining.
    this.leaveUnlessWatched(threadId);
    return Object(result).initialTurnsPage;
  }
}
