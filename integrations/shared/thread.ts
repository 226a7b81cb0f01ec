import type { ReportedThread, ReportedWait as Wait } from '../../src/seams/agents/plugin-report.ts';
import { harmless } from './harmless.ts';

const MAX_NAME_LENGTH = 200;

/** One conversation or child agent: whether it runs, and what it waits for. */
export class Thread {
  name: string | undefined;
  #state: ReportedThread['state'] = 'idle';
  #waits: Wait[] = [];
  #since = Date.now();

  get state(): ReportedThread['state'] {
    return this.#state;
  }

  get isBusy(): boolean {
    return this.#state === 'working' || this.#waits.length > 0;
  }

  enter(state: ReportedThread['state']): void {
    if (state !== this.#state) this.#since = Date.now();
    this.#state = state;
  }

  /** Asking again only brings the content up to date. */
  ask(asked: Pick<Wait, 'id' | 'kind' | 'tool'>, contentOf: () => Wait['content']): void {
    if (this.#waits.length === 0) this.#since = Date.now();
    const wait: Wait = this.#waits.find(({ id }) => id === asked.id) ?? { ...asked, since: Date.now() };
    if (!this.#waits.includes(wait)) this.#waits.push(wait);
    // Content of an unexpected shape must not cost the red.
    harmless(() => {
      wait.content = contentOf();
    })();
  }

  /** With no id, every wait ends. */
  answer(id?: string): void {
    const left = this.#waits.filter((wait) => id !== undefined && wait.id !== id);
    if (left.length === 0 && this.#waits.length > 0) this.#since = Date.now();
    this.#waits = left;
  }

  report(): ReportedThread {
    const name = this.name?.slice(0, MAX_NAME_LENGTH) || undefined;
    return { name, state: this.#state, since: this.#since, waits: [...this.#waits] };
  }
}
