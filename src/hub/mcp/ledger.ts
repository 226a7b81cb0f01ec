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
const STANDING = ['subscriptions/listen', 'events/stream'];
const INTERRUPTED = new HubError(
  'OUTCOME_UNKNOWN',
  'the hub stopped before it answered, so this may or may not have taken effect; it was not sent again. ' +
    'Check first, or retry with the same requestId if it had one',
);

export function refusal({ id, method }: Message, error: HubError): Message {
  const outcome =
    method === 'tools/call'
      ? { result: { ...toolError(error), resultType: 'complete' } }
      : { error: { code: -32603, message: error.message, data: { code: error.code } } };
  return { jsonrpc: '2.0', id, ...outcome };
}

export class Ledger {
  /** The 2025 era's handshake and subscriptions, which a hub keeps only in memory. */
  readonly #settings = new Map<string, Message>();
  readonly #pending = new Map<Id, Pending>();
  #readOnlyTools: readonly string[] = [];

  /** `call` is worth starting a hub for. A `subscription` only waits for one. */
  get waiting(): 'call' | 'subscription' | undefined {
    const methods = [...this.#pending.values()].map(({ message }) => message.method ?? '');
    if (methods.some((method) => !STANDING.includes(method))) return 'call';
    return methods.length > 0 || this.#settings.size > 1 ? 'subscription' : undefined;
  }

  fromAgent(message: Message, isSent: boolean): void {
    const { id, method, params } = message;
    if (method === 'notifications/cancelled') this.#pending.delete(params?.requestId ?? '');
    else if (id !== undefined && method !== undefined) this.#pending.set(id, { message, sent: Number(isSent) });
  }

  /** Whether the agent should see it. */
  fromHub({ id, method, result }: Message): boolean {
    if (id === undefined || method !== undefined) return true;
    const request = this.#pending.get(id)?.message;
    this.#pending.delete(id);
    if (request && result) this.#remember(request);
    return !String(id).startsWith(REPLAYED_ID);
  }

  /** What to send to a hub that has just been reached. */
  connected(readOnlyTools: readonly string[]): Message[] {
    this.#readOnlyTools = readOnlyTools;
    const settings = [...this.#settings.values()].map((message, index) => ({
      ...message,
      id: `${REPLAYED_ID}-${index}`,
    }));
    const requests = [...this.#pending.values()];
    for (const request of requests) request.sent++;
    return [...settings, ...requests.map(({ message }) => message)];
  }

  /** The answers to what must not be sent again. */
  disconnected(): Message[] {
    return this.#refuse(INTERRUPTED, ({ message: { method = '', params }, sent }) => {
      if (STANDING.includes(method)) return false;
      return sent >= MAX_SENDS || (method === 'tools/call' && !this.#readOnlyTools.includes(params?.name ?? ''));
    });
  }

  /** The answers to the calls that wait for a hub, when none can be started. */
  unreachable(reason: string): Message[] {
    return this.#refuse(
      new HubError('HUB_UNAVAILABLE', reason),
      ({ message }) => !STANDING.includes(message.method ?? ''),
    );
  }

  #refuse(error: HubError, applies: (request: Pending) => boolean): Message[] {
    const refused = [...this.#pending].filter(([, request]) => applies(request));
    for (const [id] of refused) this.#pending.delete(id);
    return refused.map(([, { message }]) => refusal(message, error));
  }

  #remember(request: Message): void {
    const { method, params } = request;
    if (method === 'initialize') this.#settings.set(method, request);
    if (method === 'resources/subscribe') this.#settings.set(`uri ${params?.uri}`, request);
    if (method === 'resources/unsubscribe') this.#settings.delete(`uri ${params?.uri}`);
  }
}
