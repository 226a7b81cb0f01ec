/** A key this soon after one prompt has given way to another was meant for the first. */
const REPLACED_PROMPT_MS = 700;
/** A key that is held down repeats faster than this. */
const REPEAT_MS = 150;
const ALLOWING_KEYS = ['y', 'a'];

/** Tells the keys that cannot have been meant for the prompt on show. */
export class KeyGuard {
  #onShow: string | undefined;
  #lastShown: { id: string; at: number } | undefined;
  #lastKey: { name: string; at: number } | undefined;
  #mayAnswerAt = 0;

  /** At every frame, with the id of its prompt. */
  drawn(id: string | undefined, now: number): void {
    if (this.#onShow) this.#lastShown = { id: this.#onShow, at: now };
    const last = this.#lastShown;
    if (id && last && id !== last.id && now - last.at < REPLACED_PROMPT_MS)
      this.#mayAnswerAt = now + REPLACED_PROMPT_MS;
    this.#onShow = id;
  }

  /** At every key, prompt or not, so that one held down from before is known. */
  isStray(name: string, now: number): boolean {
    const isHeld = ALLOWING_KEYS.includes(name) && this.#lastKey?.name === name && now - this.#lastKey.at < REPEAT_MS;
    this.#lastKey = { name, at: now };
    return isHeld || now < this.#mayAnswerAt;
  }
}
