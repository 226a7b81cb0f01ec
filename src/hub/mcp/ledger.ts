/** What the pipe remembers of a conversation, so that it can carry on with another hub. It does no I/O. */
import { HubError } from '../errors.ts';
import { toolError } from './results.ts';

type Id = string | number;

export interface Message {
  readonly jsonrpc?: string;
  readonly id?: Id;
  readonly method?: string;
  readonly params?: { readonly name?: string; readonly uri?: string; readonly requestId?: Id };
  readonly result?: unknown;
}

interface Pending {
  readonly message: Message;
  /** How many hubs have been sent it. */
  sent: number;
}

/** A read that has seen this many hubs die may be what kills them. */
const MAX_SENDS = 3;
const REPLAYED_ID = 'switchboard-replay';
const CANCELLED = 'notifications/cancelled';
const STANDING = ['subscriptions/listen', 'events/stream'];
const INTERRUPTED = new HubError(
  'OUTCOME_UNKNOWN',
  'the hub stopped before it answered, so this may or may not have taken effect; it was not sent again. ' +
    'Check first, or retry with the same requestId if it had one',
);

/** A client that checks on its servers must not restart a hub that the person stopped. */
export function pong({ id }: Message): Message {
  return { jsonrpc: '2.0', id, result: {} };
}

export function refusal({ id, method }: Message, error: HubError): Message {
  const outcome =
    method === 'tools/call'
      ? { result: { ...toolError(error), resultType: 'complete' } }
      : { error: { code: -32603, message: error.message, data: { code: error.code } } };
  return { jsonrpc: '2.0', id, ...outcome };
}

function cancellation(requestId: Id): Message {
  return { jsonrpc: '2.0', method: CANCELLED, params: { requestId } };
}

export class Ledger {
  /** The 2025 era's handshake and subscriptions, which a hub keeps only in memory. */
  readonly #settings = new Map<string, Message>();
  readonly #pending = new Map<Id, Pending>();
  /** The hub's own ids for its open requests to the agent, by alias. */
  readonly #questions = new Map<Id, Id>();
  #readOnlyTools: readonly string[] = [];
  #hubs = 0;

  /** `call` is worth starting a hub for. A `subscription` only waits for one. */
  get waiting(): 'call' | 'subscription' | undefined {
    const methods = [...this.#pending.values()].map(({ message }) => message.method ?? '');
    if (methods.some((method) => !STANDING.includes(method))) return 'call';
    return methods.length > 0 || this.#settings.size > 1 ? 'subscription' : undefined;
  }

  /** What to pass on, if anything. */
  fromAgent(message: Message, isSent: boolean): Message | undefined {
    const { id, method, params } = message;
    if (method === undefined) return this.#closeQuestion(id, (own) => ({ ...message, id: own }));
    if (method === CANCELLED) this.#pending.delete(params?.requestId ?? '');
    else if (id !== undefined) this.#pending.set(id, { message, sent: Number(isSent) });
    return message;
  }

  /** What to pass on, if anything. */
  fromHub(message: Message): Message | undefined {
    const { id, method, params, result } = message;
    if (id === undefined) {
      const alias = this.#aliasOf(params?.requestId);
      return (method === CANCELLED && this.#closeQuestion(alias, () => cancellation(alias))) || message;
    }
    if (method !== undefined) {
      this.#questions.set(this.#aliasOf(id), id);
      return { ...message, id: this.#aliasOf(id) };
    }
    const request = this.#pending.get(id)?.message;
    this.#pending.delete(id);
    if (request && result) this.#remember(request);
    return String(id).startsWith(REPLAYED_ID) ? undefined : message;
  }

  /** What to send to a hub that has just been reached. */
  connected(readOnlyTools: readonly string[]): Message[] {
    this.#hubs++;
    this.#readOnlyTools = readOnlyTools;
    const settings = [...this.#settings.values()].map((message, index) => ({
      ...message,
      id: `${REPLAYED_ID}-${index}`,
    }));
    const requests = [...this.#pending.values()];
    for (const request of requests) request.sent++;
    return [...settings, ...requests.map(({ message }) => message)];
  }

  /** What to tell the agent: which dialogs to close, and the answers to what must not be sent again. */
  disconnected(): Message[] {
    const withdrawn = [...this.#questions.keys()].map(cancellation);
    this.#questions.clear();
    const refused = this.#refuse(INTERRUPTED, ({ message: { method = '', params }, sent }) => {
      if (STANDING.includes(method)) return false;
      if (method === 'ping') return true;
      return sent >= MAX_SENDS || (method === 'tools/call' && !this.#readOnlyTools.includes(params?.name ?? ''));
    });
    return [...withdrawn, ...refused];
  }

  /** The answers to the calls that wait for a hub, when none can be started. */
  unreachable(reason: string): Message[] {
    return this.#refuse(
      new HubError('HUB_UNAVAILABLE', reason),
      ({ message }) => !STANDING.includes(message.method ?? ''),
    );
  }

  /** Every hub counts from zero, and the answer to one's question must never reach the next. */
  #aliasOf(id: Id | undefined): string {
    return `hub${this.#hubs}-${id}`;
  }

  #closeQuestion(alias: Id = '', last: (own: Id) => Message): Message | undefined {
    const own = this.#questions.get(alias);
    this.#questions.delete(alias);
    return own === undefined ? undefined : last(own);
  }

  #refuse(error: HubError, applies: (request: Pending) => boolean): Message[] {
    const refused = [...this.#pending].filter(([, request]) => applies(request));
    for (const [id] of refused) this.#pending.delete(id);
    return refused.map(([, { message }]) => (message.method === 'ping' ? pong(message) : refusal(message, error)));
  }

  #remember(request: Message): void {
    const { method, params } = request;
    if (method === 'initialize') this.#settings.set(method, request);
    if (method === 'resources/subscribe') this.#settings.set(`uri ${params?.uri}`, request);
    if (method === 'resources/unsubscribe') this.#settings.delete(`uri ${params?.uri}`);
  }
}
