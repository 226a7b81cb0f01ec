/** JSON-RPC over a WebSocket over the shared server's Unix socket. */
import { once } from 'node:events';
import { createRequire } from 'node:module';
import { connect } from 'node:net';
import * as v from 'valibot';
import type Ws from 'ws';
import { lenient, parseJsonOrNothing, parseOrNothing } from '../../../protocol/json.ts';

// An import would also start Node's CommonJS scanner, which costs megabytes.
const WebSocket: typeof Ws = createRequire(import.meta.url)('ws');

const TIMEOUT_MS = 15_000;

const messageSchema = v.object({
  id: v.optional(v.unknown()),
  method: lenient(v.string()),
  params: v.optional(v.unknown()),
  result: v.optional(v.unknown()),
  emittedAtMs: lenient(v.pipe(v.number(), v.minValue(0))),
});

/** None of these can change a thread. */
export type Method =
  'initialize' | 'thread/loaded/list' | 'thread/read' | 'thread/unsubscribe' | 'mcpServerStatus/list';

export class Rpc {
  readonly opened: Promise<unknown>;
  readonly closed: Promise<void>;
  readonly #socket: Ws;
  readonly #pending = new Map<unknown, (result: unknown) => void>();
  #lastId = 0;

  constructor(path: string, notified: (method: string, params: unknown, at: number) => void) {
    this.#socket = new WebSocket('ws://localhost/', {
      createConnection: () => connect(path),
      handshakeTimeout: TIMEOUT_MS,
      perMessageDeflate: false,
    });
    this.opened = once(this.#socket, 'open');
    // Every error is followed by a close.
    this.closed = new Promise((resolve) => this.#socket.on('error', () => {}).on('close', () => resolve()));
    void this.closed.then(() => {
      for (const settle of this.#pending.values()) settle(undefined);
    });
    this.#socket.on('message', (data) => {
      const message = parseOrNothing(messageSchema, parseJsonOrNothing(data.toString()));
      const { id, method, params, result, emittedAtMs = Number.POSITIVE_INFINITY } = message ?? {};
      // One with a method and an id is a request meant for the TUI. Any reply, even an error, would decide it.
      if (!method) this.#pending.get(id)?.(result);
      else if (id === undefined) notified(method, params, Math.min(emittedAtMs, Date.now()));
    });
  }

  get isOpen(): boolean {
    return this.#socket.readyState === WebSocket.OPEN;
  }

  /** Nothing for a refusal, a silence or a closed link. */
  call(method: Method, params: object): Promise<unknown> {
    if (!this.isOpen) return Promise.resolve(undefined);
    const id = ++this.#lastId;
    return new Promise((resolve) => {
      const settle = (result?: unknown) => {
        clearTimeout(timer);
        this.#pending.delete(id);
        resolve(result);
      };
      const timer = setTimeout(settle, TIMEOUT_MS);
      this.#pending.set(id, settle);
      this.#socket.send(JSON.stringify({ id, method, params }));
    });
  }

  finishHandshake(): void {
    this.#socket.send(JSON.stringify({ method: 'initialized' }));
  }

  close(): void {
    this.#socket.terminate();
  }
}
