/** Writes a `usage_sample` line for each request of each live session. An idle session costs nothing. */
import type { Conversation, Session } from '../../core/session.ts';
import { type HistoryLog, SAMPLE_SOURCE, type SessionKeys } from '../../history/log/line.ts';
import { logReaderFor } from '../../history/usage/logs/registry.ts';
import { Meter } from '../../history/usage/meter.ts';
import type { Request } from '../../history/usage/request.ts';
import { sampleFields } from '../../history/usage/sample-line.ts';
import { messageOf } from '../../protocol/errors.ts';
import { logFault } from '../../protocol/log.ts';
import { wireTime } from '../../protocol/snapshot.ts';
import { readEnvironment } from '../../seams/process/proc.ts';
import { UsageRecall } from './usage-recall.ts';

/** An agent's log trails its status. */
const SETTLE_MS = 1000;
/** Children make requests that change nothing in the session. */
const BUSY_MS = 15_000;

interface Followed {
  readonly meter: Meter;
  conversation: Conversation;
  keys: SessionKeys;
  isBusy: boolean;
  dueAt: number;
}

export class UsageSampler {
  readonly #log: HistoryLog;
  readonly #recall = new UsageRecall();
  readonly #followed = new Map<number, Followed>();
  /** May hold conversations that have ended, for one last reading. */
  readonly #waiting = new Set<Followed>();
  #timer: NodeJS.Timeout | undefined;
  #isReading = false;
  #isStopped = false;

  constructor(log: HistoryLog, folder: string) {
    this.#log = log;
    try {
      this.#recall.read(folder);
    } catch (error) {
      logFault('usage', `cannot read the earlier log: ${messageOf(error)}`);
    }
  }

  /** Pass nothing for a session that has ended. */
  update(pid: number, session: Session | undefined, keysOf: (session: Session) => SessionKeys): void {
    const known = this.#followed.get(pid);
    if (known && known.conversation.id !== session?.conversation?.id) {
      this.#followed.delete(pid);
      known.isBusy = false;
      this.#schedule(known, SETTLE_MS);
    }
    if (!session?.conversation) return;
    const followed = this.#followed.get(pid) ?? this.#follow(session, session.conversation);
    if (!followed) return;
    const { status } = session.decision;
    followed.conversation = session.conversation;
    followed.keys = keysOf(session);
    followed.isBusy = status === 'working' || status === 'delegating';
    this.#schedule(followed, SETTLE_MS);
  }

  stop(): void {
    this.#isStopped = true;
    clearTimeout(this.#timer);
  }

  #follow({ pid, agent, startedAt }: Session, conversation: Conversation): Followed | undefined {
    const reader = logReaderFor(agent);
    if (!reader) return undefined;
    // What a resumed conversation did earlier belongs to the process that did it.
    const since = Math.max(startedAt, this.#recall.since(conversation.id));
    const environment = readEnvironment(pid) ?? process.env;
    const followed = { meter: new Meter(reader, environment, since), conversation, keys: {}, isBusy: false, dueAt: 0 };
    this.#followed.set(pid, followed);
    return followed;
  }

  #schedule(followed: Followed, delay: number): void {
    const dueAt = performance.now() + delay;
    // A busy session changes all the time and must still be read. The end of a turn waits for its last line.
    followed.dueAt = this.#waiting.has(followed) && followed.isBusy ? Math.min(followed.dueAt, dueAt) : dueAt;
    this.#waiting.add(followed);
    this.#arm();
  }

  #arm(): void {
    clearTimeout(this.#timer);
    if (this.#isReading || this.#isStopped || this.#waiting.size === 0) return;
    const dueAt = Math.min(...[...this.#waiting].map((followed) => followed.dueAt));
    this.#timer = setTimeout(() => void this.#readDue(), Math.max(1, dueAt - performance.now()));
  }

  async #readDue(): Promise<void> {
    this.#isReading = true;
    for (const followed of [...this.#waiting].filter(({ dueAt }) => dueAt <= performance.now())) {
      const { meter, conversation, keys } = followed;
      this.#waiting.delete(followed);
      await meter
        .read(conversation, (request) => this.#write(request, keys))
        .catch((error) => logFault(`${meter.reader.agent} usage`, messageOf(error)));
      if (followed.isBusy) this.#schedule(followed, BUSY_MS);
    }
    this.#isReading = false;
    this.#arm();
  }

  #write(request: Request, keys: SessionKeys): void {
    const fields = sampleFields(request.id, request);
    if (this.#isStopped || !this.#recall.takeIfNew(request.id, fields.usage_revision)) return;
    this.#log.append({
      ts: wireTime(request.at),
      type: 'usage_sample',
      ...keys,
      ...fields,
      usage_source: SAMPLE_SOURCE,
    });
  }
}
