import type { SessionHandle } from '../agent.ts';

const SILENCE_MS = 8000;

/**
 * Gemini CLI counts the seconds on screen throughout a turn, until a dialog covers them. Those that are not about a
 * tool, like the one for a used-up quota, leave no other trace. So a turn whose screen stands still is not believed.
 */
export class SilenceWatch {
  readonly #session: SessionHandle;
  #timer: NodeJS.Timeout | undefined;

  constructor(session: SessionHandle) {
    this.#session = session;
  }

  /** The screen was drawn, or something else has happened. */
  stirred(): void {
    const { turn, headless } = this.#session.current();
    this.stop();
    if (!turn?.running || headless) return;
    if (turn.freshUntil !== undefined) this.#believeUntil(undefined);
    this.#timer = setTimeout(() => {
      const { prompts, suspended } = this.#session.current();
      if (prompts.length === 0 && !suspended) this.#believeUntil(Date.now());
    }, SILENCE_MS);
  }

  stop(): void {
    clearTimeout(this.#timer);
  }

  #believeUntil(freshUntil: number | undefined): void {
    const { turn } = this.#session.current();
    if (turn?.running) this.#session.tell({ type: 'turn_changed', turn: { ...turn, freshUntil } });
  }
}
