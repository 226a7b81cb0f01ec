import { setImmediate as nextTurn } from 'node:timers/promises';
import type { Conversation } from '../../core/session.ts';
import { messageOf } from '../../protocol/errors.ts';
import { type Cursor, type LogReader, newCursor, type Variables } from './logs/reader.ts';
import { stampOf } from './logs/stamp.ts';
import type { Request } from './request.ts';

/** Follows the requests that one conversation and its children make themselves, leaving out what a fork inherited. */
export class Meter {
  readonly reader: LogReader;
  readonly #environment: Variables;
  readonly #since: number;
  readonly #logs = new Map<string, { cursor: Cursor; version?: string }>();

  constructor(reader: LogReader, environment: Variables, since = 0) {
    this.reader = reader;
    this.#environment = environment;
    this.#since = since;
  }

  /** Hands over what is new, and lets the event loop turn between chunks. Throws after it has read all that it can. */
  async read(conversation: Conversation, take: (request: Request) => void): Promise<void> {
    let fault: Error | undefined;
    for (const path of this.reader.logsOf(conversation, this.#environment)) {
      try {
        await this.#readLog(path, conversation.id, take);
      } catch (error) {
        fault ??= new Error(`cannot read ${path}: ${messageOf(error)}`, { cause: error });
      }
    }
    if (fault) throw fault;
  }

  async #readLog(path: string, conversationId: string, take: (request: Request) => void): Promise<void> {
    const log = this.#logs.get(path) ?? { cursor: newCursor() };
    this.#logs.set(path, log);
    const version = stampOf(path)?.version;
    if (!version || version === log.version) return;
    const since = this.#since;
    for await (const requests of this.reader.read({ path, cursor: log.cursor, conversationId, since })) {
      for (const request of requests) if (!request.copied && request.at >= since) take(request);
      await nextTurn();
    }
    log.version = version;
  }
}
