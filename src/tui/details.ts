import type { Spending } from '../history/usage/spending.ts';
import { messageOf } from '../protocol/errors.ts';
import type { QueuedPrompt } from '../protocol/prompts.ts';
import type { Ask } from '../protocol/requests.ts';
import type { WireSession } from '../protocol/snapshot.ts';
import type { Detail } from './detail-view.ts';
import { keyOf } from './state.ts';

/** A transcript trails the status, so the reply is read once more after each change. */
const SECOND_LOOK_MS = 500;

/** Fetches the detail of the one session on show, when it is selected or changes. Nothing else is ever read. */
export class Details {
  readonly #ask: Ask;
  readonly #arrived: () => void;
  #shown: { key: string; version: string; detail: Detail } | undefined;
  #secondLook: NodeJS.Timeout | undefined;
  #spending: Promise<Spending> | undefined;

  constructor(ask: Ask, arrived: () => void) {
    this.#ask = ask;
    this.#arrived = arrived;
  }

  /** What is known now. Pass nothing while no detail is on screen. */
  of(session: WireSession | undefined): Detail {
    const key = session && keyOf(session);
    const version = JSON.stringify(session);
    if (version === this.#shown?.version) return this.#shown?.detail ?? {};
    clearTimeout(this.#secondLook);
    const known = key === this.#shown?.key ? { ...this.#shown?.detail, explanation: undefined } : {};
    // A remote session's pid and files are another host's, so there is nothing to ask for here.
    const detail = session?.remote ? { absence: 'its prompts and replies stay on its host' } : known;
    this.#shown = key === undefined ? undefined : { key, version, detail };
    if (session && !session.remote) {
      const look = () => void Promise.all([this.#fetch(session), this.#fetchCost(session)]);
      look();
      this.#secondLook = setTimeout(look, SECOND_LOOK_MS);
    }
    return detail;
  }

  /** For when the prompts have changed and the row may not have. */
  forget(): void {
    if (this.#shown) this.#shown = { ...this.#shown, version: '', detail: { ...this.#shown.detail, prompts: [] } };
  }

  #promptsOf(pid: number): Promise<QueuedPrompt[]> {
    const own = ({ session }: QueuedPrompt) => session.pid === pid;
    return this.#ask({ cmd: 'prompts' }).then(
      ({ prompts }) => prompts.filter(own),
      () => [],
    );
  }

  /** Apart from the rest, which must not wait for a long transcript. */
  async #fetchCost(session: WireSession): Promise<void> {
    const shown = this.#shown;
    this.#spending ??= import('../history/usage/spending.ts').then(({ Spending }) => new Spending());
    const cost = await this.#spending.then((spending) => spending.of(session)).catch(() => undefined);
    if (!shown || shown !== this.#shown || cost === shown.detail.cost) return;
    shown.detail = { ...shown.detail, cost };
    this.#arrived();
  }

  async #lastReply(session: WireSession): Promise<string | undefined> {
    const { pid, started_at, worker } = session;
    if (worker) return (await import('./cards/hub-link.ts')).lastReplyOfWorker(session);
    return (await this.#ask({ cmd: 'replies', pid, started_at, count: 1 })).replies[0];
  }

  async #fetch(session: WireSession): Promise<void> {
    const { pid, hostname, status } = session;
    const shown = this.#shown;
    const [prompts, explanation, reply] = await Promise.all([
      status === 'permission' ? this.#promptsOf(pid) : [],
      this.#ask({ cmd: 'explain', pid, hostname }).then(
        ({ explanation }) => explanation,
        () => undefined,
      ),
      this.#lastReply(session).then(
        (reply): Detail => ({ reply, absence: 'no reply yet' }),
        (error): Detail => ({ absence: messageOf(error) }),
      ),
    ]);
    if (!shown || shown !== this.#shown) return;
    shown.detail = { prompts, explanation, cost: shown.detail.cost, ...reply };
    this.#arrived();
  }
}
