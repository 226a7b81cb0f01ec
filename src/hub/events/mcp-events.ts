/** The journal as MCP Events: by poll, stream or signed webhook. The SDK signs, retries and rotates keys. */
import { isDeepStrictEqual } from 'node:util';
import type { ServerContext, ServerExtension } from '@modelcontextprotocol/server';
import {
  type CheckContext,
  type EventHandle,
  type EventResult,
  EventsError,
  EventsExtension,
} from '@modelcontextprotocol/server/ext/events';
import { nodeWebhookSender } from '@modelcontextprotocol/server/ext/events/node';
import * as z from 'zod';
import { logFault } from '../../protocol/log.ts';
import type { Caller } from '../caller.ts';
import { HubError } from '../errors.ts';
import { grantsAt } from '../grants.ts';
import type { PostOffice } from '../peers/courier.ts';
import { isWholeAddress } from './actions.ts';
import { CATALOG, EVENT_TYPES, type EventType, eventSchema } from './catalog.ts';
import type { Journal } from './journal.ts';
import type { WebhookStore } from './webhook-store.ts';

const ALL = 'all';
const METHODS = ['events/poll', 'events/stream', 'events/subscribe', 'events/unsubscribe'];
/** A check waits for its event, so an idle subscription costs nothing. This only spaces out checks that fail. */
const CHECK_INTERVAL_MS = 200;
const LONGEST_CHECK_MS = 3_600_000;
const POLL_MS = 2000;
const MAX_WEBHOOKS = 64;

const inputSchema = z.strictObject({
  address: z.string().max(500).refine(isWholeAddress, 'must be a whole address, as agent_sessions gives it').optional(),
});
const subscribeSchema = z.object({
  params: z.object({
    name: z.unknown().optional(),
    arguments: z.unknown().optional(),
    delivery: z.object({ url: z.url() }),
  }),
});

export type Subscriber = Pick<Caller, 'address'>;

export class McpEvents {
  readonly #office: PostOffice;
  readonly #journal: Journal;
  readonly #webhooks: WebhookStore;
  readonly #extension: EventsExtension;
  readonly #handles = new Map<string, EventHandle>();
  /** By the signal of each request, which is all that the SDK's hook and ours have in common. */
  readonly #principals = new WeakMap<AbortSignal, string>();
  /** Their first check is part of the request that subscribes, and so must not wait. */
  readonly #beginning = new Set<string>();

  constructor(office: PostOffice, journal: Journal, webhooks: WebhookStore) {
    this.#office = office;
    this.#journal = journal;
    this.#webhooks = webhooks;
    const { config, tokens } = office.hub;
    this.#extension = new EventsExtension({
      webhookSender: nodeWebhookSender(),
      webhookStore: webhooks,
      webhookTtlMs: config.events.webhook_ttl,
      webhookRetryDelaysMs: config.events.webhook_retries,
      trustedOrigins: config.events.webhook_origins,
      checkIntervalMs: CHECK_INTERVAL_MS,
      defaultNextPollMs: POLL_MS,
      getPrincipal: ({ mcpReq }) => this.#principals.get(mcpReq.signal) ?? null,
      onerror: (error) => logFault('events', error.message),
    });
    this.#register(ALL, 'Every event', undefined);
    for (const type of EVENT_TYPES) this.#register(type, CATALOG[type], type);
    tokens.revoked.on((address) => {
      const ended = new EventsError('forbidden', 'the token was revoked');
      const own = webhooks.all().filter(({ principal }) => principal === address);
      return Promise.all(own.map(({ id, name }) => this.#handles.get(name)?.terminate(ended, { subscriptionId: id })));
    });
  }

  /** The one extension, for a connection whose requests come from `subscriberOf`. */
  extensionFor(subscriberOf: (request: ServerContext) => Promise<Subscriber>): ServerExtension {
    return {
      id: this.#extension.id,
      setup: (context) => {
        this.#extension.setup(context);
        for (const method of METHODS) {
          context.use(method, async (request, requestContext, next) => {
            const { address } = await subscriberOf(requestContext);
            if (method === 'events/subscribe') {
              const wanted = subscribeSchema.safeParse(request).data?.params;
              this.#checkDestination(address, wanted?.delivery.url);
              this.#checkRoom(address, wanted);
            }
            this.#principals.set(requestContext.mcpReq.signal, address);
            return next(request, requestContext);
          });
        }
      },
    };
  }

  /** A local agent may be sandboxed from the network, and must not reach it through the hub. */
  #checkDestination(address: string, url: string | undefined): void {
    const isListed = url && this.#office.hub.config.events.webhook_origins.includes(new URL(url).origin);
    if (isListed || address.startsWith('token:')) return;
    throw new EventsError(
      'forbidden',
      "the URL's origin is not among events.webhook_origins in the user's config.json",
    );
  }

  /** Each is woken by every event. A refresh takes no more room. */
  #checkRoom(address: string, wanted: z.output<typeof subscribeSchema>['params'] | undefined): void {
    const own = this.#webhooks.all().filter(({ principal }) => principal === address);
    const key = [wanted?.name, wanted?.delivery.url, wanted?.arguments ?? {}];
    const isRefresh = own.some((old) => isDeepStrictEqual([old.name, old.url, old.arguments], key));
    if (own.length < MAX_WEBHOOKS || isRefresh) return;
    throw new EventsError('resourceExhausted', `you already have ${MAX_WEBHOOKS} webhooks; unsubscribe one`);
  }

  #register(name: string, description: string, type: EventType | undefined): void {
    const handle = this.#extension.registerEvent(name, {
      description,
      inputSchema,
      payloadSchema: eventSchema,
      onSubscribe: ({ mode, subscriptionId }) => void (mode !== 'poll' && this.#beginning.add(subscriptionId)),
      check: (context, { address }, cursor) =>
        this.#check(context, type, address, cursor).catch((error) => {
          if (context.signal.aborted) return { events: [], cursor };
          throw error instanceof HubError && error.code === 'BAD_INPUT'
            ? new EventsError('invalidParams', error.message)
            : error;
        }),
    });
    this.#handles.set(name, handle);
  }

  async #check(context: CheckContext, type: EventType | undefined, address: string | undefined, from: string | null) {
    const { mode, subscriptionId, principal, signal, maxEvents = 1 } = context;
    const { hub, workers } = this.#office;
    const start = from ?? this.#journal.head;
    const isPatient = !this.#beginning.delete(subscriptionId) && mode !== 'poll' && from !== null;
    // A webhook's events go one at a time, and the next check waits for the last to be settled.
    if (mode === 'webhook') this.#webhooks.reached(subscriptionId, start);
    const query = () => ({
      reader: { address: principal ?? '', grants: grantsAt(principal ?? '', hub.tokens, workers) },
      address,
      types: type && [type],
      limit: mode === 'poll' ? maxEvents : 1,
    });
    const page = await this.#journal.watch(start, query, isPatient ? LONGEST_CHECK_MS : 0, signal);
    const wanted = page.events.filter((event) => !type || event.type === type);
    return {
      events: wanted.map(({ cursor, ...data }) => ({ eventId: cursor, timestamp: data.at, data })),
      cursor: page.cursor,
      truncated: page.events.some((event) => event.type === 'observation.gap'),
      hasMore: mode === 'poll' ? page.more : page.events.length > 0,
    } satisfies EventResult;
  }
}
