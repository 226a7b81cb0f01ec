/** One JSON value a line, each way, over an agent's stdio. */
import * as v from 'valibot';
import { messageOf } from '../../../protocol/errors.ts';
import { lenient, parseJsonOrNothing, parseOrNothing } from '../../../protocol/json.ts';
import { LineSplitter } from '../../../protocol/lines.ts';
import type { Listener, Pipes } from './driver.ts';

export const MAX_LINE_BYTES = 64 * 1024 * 1024;
const METHOD_NOT_FOUND = -32601;

export const text = lenient(v.string());
export const count = lenient(v.number());

export type Send = (message: object) => void;

/** Any line that does not fit the schema is passed over: wrappers and plugins print there too. */
export function jsonLines<Schema extends v.GenericSchema>(
  { stdin, stdout }: Pipes,
  listener: Listener,
  schema: Schema,
  receive: (message: v.InferOutput<Schema>) => void,
): Send {
  const splitter = new LineSplitter(MAX_LINE_BYTES);
  stdout.on('data', (chunk) => {
    for (const line of splitter.push(chunk)) {
      if (line === null) return listener.broke(`it sent a message longer than ${MAX_LINE_BYTES} bytes`);
      const message = parseOrNothing(schema, parseJsonOrNothing(line));
      try {
        if (message) receive(message);
      } catch (error) {
        // It may have been a request, for whose answer the agent would wait for ever.
        return listener.broke(`it sent a message that could not be read: ${messageOf(error)}`);
      }
    }
  });
  return (message) => void stdin.write(`${JSON.stringify(message)}\n`);
}

export interface Deferred<Value> {
  readonly promise: Promise<Value>;
  resolve(value: Value): void;
}

/** Node 20 has no `Promise.withResolvers`. */
export function deferred<Value>(): Deferred<Value> {
  let resolve: Deferred<Value>['resolve'] = () => {};
  const promise = new Promise<Value>((settle) => {
    resolve = settle;
  });
  return { promise, resolve };
}

export class Refusal extends Error {
  readonly code: number | undefined;

  constructor(message: string, code?: number) {
    super(message);
    this.code = code;
  }
}

/** Requests that await their replies. */
export class Calls {
  readonly #open = new Map<unknown, Deferred<unknown>>();
  #count = 0;

  async make(send: (id: string) => void): Promise<unknown> {
    const [id, reply] = [`hub-${++this.#count}`, deferred()];
    this.#open.set(id, reply);
    send(id);
    const result = await reply.promise;
    if (result instanceof Refusal) throw result;
    return result;
  }

  settle(id: unknown, resultOrRefusal: unknown): void {
    this.#open.get(id)?.resolve(resultOrRefusal);
    this.#open.delete(id);
  }
}

const rpcSchema = v.object({
  id: v.optional(v.unknown()),
  method: text,
  params: v.optional(v.unknown()),
  result: v.optional(v.unknown()),
  error: lenient(v.object({ code: count, message: v.string(), data: v.optional(v.unknown()) })),
});

export interface RpcHandlers {
  notified(method: string, params: unknown): void;
  /** Returns whether it will reply. If not, the request is refused. */
  asked(id: unknown, method: string, params: unknown): boolean;
}

export class JsonRpc {
  readonly #calls = new Calls();
  readonly #send: Send;

  constructor(pipes: Pipes, listener: Listener, handlers: RpcHandlers) {
    const send = jsonLines(pipes, listener, rpcSchema, ({ id, method, params, result, error }) => {
      if (error) {
        const detail = Object(error.data).details;
        this.#calls.settle(id, new Refusal(detail ? `${error.message}: ${detail}` : error.message, error.code));
      } else if (!method) this.#calls.settle(id, result);
      else if (id === undefined) handlers.notified(method, params);
      else if (!handlers.asked(id, method, params)) {
        this.#send({ id, error: { code: METHOD_NOT_FOUND, message: 'Switchboard cannot answer this request' } });
      }
    });
    this.#send = (message) => send({ jsonrpc: '2.0', ...message });
  }

  call(method: string, params: object): Promise<unknown> {
    return this.#calls.make((id) => this.#send({ id, method, params }));
  }

  notify(method: string, params?: object): void {
    this.#send({ method, params });
  }

  reply(id: unknown, result: object): void {
    this.#send({ id, result });
  }
}
