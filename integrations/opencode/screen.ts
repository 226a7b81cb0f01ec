/** The server plugin's knowledge of the screen. */
import { EventEmitter, once } from 'node:events';
import { openScreenChannel, type ScreenChannel, type View } from './screen-channel.ts';

export class Screen {
  readonly #channel: ScreenChannel;
  readonly #answers = new EventEmitter();
  #looks = 0;
  #view: View | undefined;

  constructor(show: (view: View) => void) {
    this.#channel = openScreenChannel((message) => {
      if (message.type !== 'view') return;
      this.#view = message.view;
      show(message.view);
      this.#answers.emit(`${message.answers}`);
    });
    // Either plugin may load first.
    this.#channel.post({ type: 'look', id: this.#looks });
  }

  /** Asks afresh, since news of a switch may still be on its way. A process with no screen has nobody to ask. */
  async look(signal: AbortSignal): Promise<void> {
    if (this.#view === undefined) return;
    if (this.#view === 'unknown') throw new Error('its screen plugin has been turned off');
    const id = ++this.#looks;
    const answered = once(this.#answers, `${id}`, { signal });
    this.#channel.post({ type: 'look', id });
    await answered;
  }
}
