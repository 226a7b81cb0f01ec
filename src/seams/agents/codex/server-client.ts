/** One connection to the shared server, and the threads that are loaded there. */
import { join } from 'node:path';
import { countFault } from '../diagnostics.ts';
import { loadTime, SERVER_SOCKET } from './host.ts';
import { OpenRequests } from './open-requests.ts';
import { Rpc } from './rpc.ts';
import {
  INTRODUCTION,
  parseNotice,
  parseThread,
  parseThreadList,
  parseTuiPort,
  type ThreadRecord,
  TUI_SERVER,
} from './server-messages.ts';
import type { LiveThread, ThreadState } from './threads.ts';

/** The server subscribes every client to each new child. These are the bulk of what that sends. */
const UNWANTED = `item/started item/completed item/agentMessage/delta item/plan/delta item/commandExecution/outputDelta
  item/reasoning/textDelta item/reasoning/summaryTextDelta turn/diff/updated`.split(/\s+/);

export interface ServedThread extends LiveThread {
  /** Where the TUI that owns a root listens. */
  readonly port?: number;
  /** When a user last opened it or began a turn in it. */
  readonly enteredAt: number;
}

/** Notifications write to it at once, and outrank the reply to a read that was under way. */
interface Entry {
  record?: ThreadRecord;
  state?: ThreadState;
  changedAt?: number;
  name?: string;
  port?: number;
  enteredAt: number;
  isBeingRead?: boolean;
}

export class ServerClient {
  readonly closed: Promise<void>;
  readonly rpc: Rpc;
  readonly requests: OpenRequests;
  readonly #home: string;
  readonly #changed: () => void;
  readonly #entries = new Map<string, Entry>();

  constructor(home: string, changed: () => void) {
    this.#home = home;
    this.#changed = changed;
    this.rpc = new Rpc(join(home, SERVER_SOCKET), {
      notified: (method, params, at) => this.#notified(method, params, at),
      asked: (id, method, params) => void this.requests.asked(id, method, params),
    });
    this.requests = new OpenRequests(this.rpc);
    this.closed = this.rpc.closed;
  }

  /** Resolves once every loaded thread is known. */
  async start(): Promise<void> {
    const rpc = this.rpc;
    await rpc.opened;
    const capabilities = { ...INTRODUCTION.capabilities, optOutNotificationMethods: UNWANTED };
    if (!(await rpc.call('initialize', { ...INTRODUCTION, capabilities }))) throw new Error('not initialized');
    rpc.finishHandshake();
    let cursor: string | undefined;
    do {
      const page = parseThreadList(await rpc.call('thread/loaded/list', { cursor }));
      if (!page) throw new Error('no thread list');
      await Promise.all(page.data.map((id) => this.#read(id, this.#entryOf(id))));
      cursor = page.nextCursor;
    } while (cursor);
    if (!rpc.isOpen) throw new Error('closed');
  }

  threads(): ServedThread[] {
    return [...this.#entries.values()].flatMap(({ record, state, changedAt, name, port, enteredAt }) =>
      record && state && !(record.isEphemeral && !record.parentId)
        ? [{ ...record, state, changedAt, name: name ?? record.name, port, enteredAt }]
        : [],
    );
  }

  close(): void {
    this.rpc.close();
  }

  #entryOf(id: string): Entry {
    const entry = this.#entries.get(id) ?? { enteredAt: 0 };
    this.#entries.set(id, entry);
    return entry;
  }

  #notified(method: string, params: unknown, at: number): void {
    if (method === 'serverRequest/resolved') this.requests.resolved(Object(params).requestId);
    const record = method === 'thread/started' ? parseThread(params) : undefined;
    const notice = record ?? parseNotice(params);
    if (!notice) return;
    const { id, state, name } = notice;
    const known = this.#entries.get(id);
    if (record || (method === 'thread/status/changed' && state)) {
      const entry = this.#entryOf(id);
      const beginsTurn = state === 'working' && (entry.state === 'idle' || entry.state === 'failed');
      if (!known || beginsTurn) entry.enteredAt = at;
      if (state !== entry.state && !(record && entry.state)) Object.assign(entry, { state, changedAt: at });
      if (!entry.record || (beginsTurn && !entry.port)) void this.#read(id, entry, record);
    } else if (method === 'thread/status/changed' || method === 'thread/closed') {
      this.#entries.delete(id);
    } else if (known && method === 'thread/name/updated') {
      known.name = name;
    } else if (method === 'thread/goal/updated') {
      this.requests.takeEcho(id);
      return;
    } else if (known && method === 'thread/goal/cleared') {
      // The only sign that a client has resumed a thread that was still loaded.
      if (!this.requests.takeEcho(id)) known.enteredAt = at;
    } else {
      return;
    }
    this.#changed();
  }

  async #read(threadId: string, entry: Entry, announced?: ThreadRecord): Promise<void> {
    if (entry.isBeingRead) return;
    entry.isBeingRead = true;
    const record = announced ?? parseThread(await this.rpc.call('thread/read', { threadId }));
    if (record?.parentId) {
      // A subscriber would keep the child loaded for ever. Its status comes regardless.
      this.requests.leaveUnlessWatched(threadId);
    } else if (record && !record.isEphemeral) {
      const query = { threadId, serverName: TUI_SERVER, detail: 'toolsAndAuthOnly' };
      entry.port = parseTuiPort(await this.rpc.call('mcpServerStatus/list', query));
    }
    entry.isBeingRead = false;
    if (!record) {
      if (this.rpc.isOpen) countFault('codex', 'thread_unreadable');
      return;
    }
    entry.record = record;
    entry.state ??= record.state;
    entry.enteredAt ||= Math.max(record.promptedAt, loadTime(this.#home, threadId));
    this.#changed();
  }
}
