/** Turns the store's changes into notifications, and their buttons into jumps and answers. */
import { setBackWatch } from '../../core/clock.ts';
import { withHost } from '../../core/label.ts';
import {
  type Board,
  EMPTY_BOARD,
  type Entry,
  type Key,
  nextDueAt,
  standing,
  tellDue,
} from '../../core/notice-board.ts';
import { observe, type Policy, UNWATCHED, type Watch } from '../../core/notices.ts';
import type { Session } from '../../core/session.ts';
import { messageOf } from '../../protocol/errors.ts';
import type { NotificationSettings } from '../../protocol/notification-settings.ts';
import { Projects } from '../../protocol/projects.ts';
import type { QueuedPrompt } from '../../protocol/prompts.ts';
import { UserCommand } from '../../seams/notify/command.ts';
import { Desktop } from '../../seams/notify/desktop.ts';
import type { Navigator } from '../navigation/navigator.ts';
import { wireSession } from '../projection.ts';
import type { PromptQueue } from '../prompt-queue.ts';
import type { Remotes } from '../remotes.ts';
import type { Store } from '../store.ts';
import { type Card, cardFor, failureCard, type Item, type Items, variablesFor } from './presentation.ts';

export interface NotificationOptions {
  readonly settings: NotificationSettings;
  readonly store: Store;
  readonly prompts: PromptQueue;
  readonly navigator: Navigator;
  readonly remotes?: Remotes;
}

const FAILURE_SHOWN_MS = 10_000;
/** A hook that times out changes no session, so only a look at the queue shows that its buttons are dead. */
const RECHECK_MS = 30_000;

class Notifications {
  readonly #options: NotificationOptions;
  readonly #desktop = new Desktop((key, button) => void this.#press(key, button));
  readonly #command: UserCommand | undefined;
  readonly #changed = new Set<Key>();
  #policy: Policy;
  #setBackMs = 0;
  #board: Board = EMPTY_BOARD;
  #cards: readonly Card[] = [];
  #failure: Card | undefined;
  #soon: NodeJS.Immediate | undefined;
  #timer: NodeJS.Timeout | undefined;

  constructor(options: NotificationOptions) {
    const { on, delay, long_turn, command } = options.settings;
    this.#options = options;
    this.#policy = { kinds: on, delayMs: delay, longTurnMs: long_turn, startedAt: Date.now() };
    this.#command = command ? new UserCommand(command) : undefined;
  }

  /** Deferred, so that the change is published first and the queue has caught up with it. */
  changed(key: Key): void {
    this.#changed.add(key);
    this.#soon ??= setImmediate(() => this.#update(false));
  }

  #update(isForced: boolean): void {
    clearImmediate(this.#soon);
    this.#soon = undefined;
    const hasNotice = (key: Key) => this.#board.watches.get(key)?.notice !== undefined;
    const changed = [...this.#changed];
    this.#changed.clear();
    const isRed = (key: Key) => this.#sessionAt(key)?.decision.status === 'permission';
    const now = Date.now();
    this.#followClock();
    // Most changes are of sessions with nothing to tell, and must not cost a look at the queue or the screen.
    if (!isForced && !changed.some((key) => hasNotice(key) || isRed(key))) {
      this.#observe(changed, [], now);
      if (changed.some(hasNotice)) this.#schedule(now);
      return;
    }
    const queue = this.#options.prompts.list();
    this.#observe([...new Set([...changed, ...this.#board.watches.keys()])], queue, now);
    const { board, news } = tellDue(this.#board, now);
    this.#board = board;
    if (this.#failure && now >= this.#failure.edition + FAILURE_SHOWN_MS) this.#failure = undefined;
    this.#tell(news, queue);
    this.#schedule(now);
  }

  #followClock(): void {
    const byMs = this.#options.store.setBackMs - this.#setBackMs;
    if (byMs === 0) return;
    this.#setBackMs += byMs;
    this.#policy = { ...this.#policy, startedAt: this.#policy.startedAt - byMs };
    // Only this host's sessions are dated anew, and a notice must keep its session's date.
    const move = (key: Key, watch: Watch) => (typeof key === 'number' ? setBackWatch(watch, byMs) : watch);
    const watches = new Map([...this.#board.watches].map(([key, watch]) => [key, move(key, watch)]));
    this.#board = { ...this.#board, watches };
  }

  #sessionAt(key: Key): Session | undefined {
    return typeof key === 'number' ? this.#options.store.get(key) : this.#options.remotes?.get(key)?.session;
  }

  #observe(keys: readonly Key[], queue: readonly QueuedPrompt[], now: number): void {
    const watches = new Map(this.#board.watches);
    for (const key of keys) {
      const session = this.#sessionAt(key);
      const oldest = queue.find((prompt) => prompt.session.pid === key);
      const promptId = oldest?.answers.length ? oldest.id : undefined;
      if (!session?.listed) watches.delete(key);
      else watches.set(key, observe(watches.get(key) ?? UNWATCHED, session, promptId, this.#policy, now));
    }
    this.#board = { ...this.#board, watches };
  }

  #schedule(now: number): void {
    clearTimeout(this.#timer);
    const failureEndsAt = (this.#failure?.edition ?? Infinity) + FAILURE_SHOWN_MS;
    const wait = Math.min(nextDueAt(this.#board) ?? Infinity, failureEndsAt) - now;
    const offersAnswers = this.#cards.some(({ buttons }) => buttons.some(({ deed }) => deed.kind !== 'jump'));
    if (wait < Infinity || offersAnswers) {
      this.#timer = setTimeout(() => this.#update(true), Math.max(1, Math.min(wait, RECHECK_MS)));
    }
  }

  #tell(news: readonly Entry[][], queue: readonly QueuedPrompt[]): void {
    const { settings, remotes } = this.#options;
    let projects: Projects | undefined;
    const itemsOf = (entries: readonly Entry[]): Items[] => {
      const [first, ...rest] = entries.flatMap(({ key, notice }): Item[] => {
        const session = this.#sessionAt(key);
        if (!session) return [];
        projects ??= new Projects();
        const row = (typeof key === 'string' && remotes?.get(key)?.wire) || wireSession(session);
        const label = withHost(row, projects.describe(row).label);
        return [{ notice, session, row, label, prompts: queue.filter((prompt) => prompt.session.pid === key) }];
      });
      return first ? [[first, ...rest]] : [];
    };
    if (settings.desktop) {
      const groups = [...standing(this.#board).values()].flatMap(itemsOf);
      this.#cards = groups.map((items) => cardFor(items, settings.desktop_shows_request));
      this.#desktop.show(this.#failure ? [...this.#cards, this.#failure] : this.#cards);
    }
    for (const items of news.flatMap(itemsOf)) this.#command?.run(variablesFor(items, settings.command_gets_request));
  }

  async #press(key: string, button: string): Promise<void> {
    const deed = this.#cards.find((card) => card.key === key)?.buttons.find((known) => known.key === button)?.deed;
    if (!deed) return;
    try {
      if (deed.kind === 'jump') await this.#options.navigator.focus(deed.target);
      else await this.#options.prompts.answer(deed.promptId, { kind: deed.kind });
    } catch (error) {
      // The person would otherwise take it for done. The cause may quote the prompt, so it is not logged.
      this.#failure = failureCard(deed, messageOf(error), Date.now());
    }
    this.#update(true);
  }
}

/** Call it before the first session is found. */
export function startNotifications(options: NotificationOptions): void {
  const { on, desktop, command } = options.settings;
  if (on.length === 0 || !(desktop || command)) return;
  const notifications = new Notifications(options);
  options.store.onChange((before, after) => {
    const session = after ?? before;
    if (session) notifications.changed(session.pid);
  });
  options.remotes?.onChange((key) => notifications.changed(key));
}
