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

export type Method =
  | 'initialize'
  | 'mcpServerStatus/list'
  | `thread/${'loaded/list' | 'read' | 'resume' | 'unsubscribe' | 'queue/add'}`
  | `turn/${'start' | 'steer'}`;

export interface Listener {
  notified(method: string, params: unknown, at: number): void;
  /** The TUI is asked too. Any reply, even an error, would decide it. */
  asked(id: unknown, method: string, params: unknown): void;
}

export class Rpc {
  readonly opened: Promise<unknown>;
  readonly closed: Promise<void>;
  readonly #socket: Ws;
  readonly #pending = new Map<unknown, (result: unknown) => void>();
  #lastId = 0;

  constructor(path: string, listener: Listener) {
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
      if (!method) this.#pending.get(id)?.(result);
      else if (id === undefined) listener.notified(method, params, Math.min(emittedAtMs, Date.now()));
      else listener.asked(id, method, params);
    });
  }

  get isOpen(): boolean {
    return this.#socket.readyState === WebSocket.OPEN;
  }

  /** Nothing for a refusal, a silence or a closed link. */
  call(method: Method, params: object, timeoutMs = TIMEOUT_MS): Promise<unknown> {
    if (!this.isOpen) return Promise.resolve(undefined);
    const id = ++this.#lastId;
    return new Promise((resolve) => {
      const settle = (result?: unknown) => {
        clearTimeout(timer);
        this.#pending.delete(id);
        resolve(result);
      };
      const timer = setTimeout(settle, timeoutMs);
      this.#pending.set(id, settle);
      this.#socket.send(JSON.stringify({ id, method, params }));
    });
  }

  reply(id: unknown, result: object): void {
    this.#socket.send(JSON.stringify({ id, result }));
  }

  finishHandshake(): void {
    this.#socket.send(JSON.stringify({ method: 'initialized' }));
  }

  close(): void {
    this.#socket.terminate();
  }
}
