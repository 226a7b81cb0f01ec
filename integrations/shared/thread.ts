import type { ReportedThread } from '../../src/seams/agents/plugin-report.ts';

type Wait = ReportedThread['waits'][number];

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

  ask(wait: Omit<Wait, 'since'>): void {
    if (this.#waits.length === 0) this.#since = Date.now();
    if (!this.#waits.some(({ id }) => id === wait.id)) this.#waits.push({ ...wait, since: Date.now() });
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
