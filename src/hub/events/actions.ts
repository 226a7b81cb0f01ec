import * as z from 'zod';
import { type Action, action } from '../action.ts';
import type { Caller } from '../caller.ts';
import { HubError } from '../errors.ts';
import type { PostOffice } from '../peers/courier.ts';
import { requireLocal } from '../peers/directory.ts';
import { addressField, waitField } from '../peers/fields.ts';
import { CATALOG, EVENT_TYPES, type EventType, type HubEvent, UNSUPPORTED } from './catalog.ts';
import type { Follows } from './follows.ts';
import { type Journal, OLDEST } from './journal.ts';

const HOUR_MS = 3_600_000;
const PAGE = 100;

const cursorField = z.string().max(64);

/** The names are left out of the schema, which every agent would have to carry. */
function typesField(allowed: readonly EventType[]) {
  const isAllowed = (name: string): name is EventType => allowed.includes(name as EventType);
  return z
    .array(z.string().refine(isAllowed, `must be one of ${allowed.join(', ')}`))
    .min(1)
    .max(allowed.length);
}

/** Such an address need not be live: the journal outlasts its sessions. */
export function isWholeAddress(text: string): boolean {
  return /^(host:.+:started:|worker:|token:|agent:|person$)/.test(text);
}

export function eventActions(office: PostOffice, journal: Journal, follows: Follows): Action[] {
  const { hub, directory } = office;

  function* eventsSince(from: string | undefined, reader: Caller, address: string): Generator<HubEvent> {
    for (let cursor = from; cursor !== undefined; ) {
      const page = journal.read(cursor, { reader, address, limit: PAGE });
      yield* page.events;
      cursor = page.more ? page.cursor : undefined;
    }
  }

  return [
    action({
      name: 'events_catalog',
      description: 'List the types of event.',
      input: z.object({}),
      readOnly: true,
      run: () => ({ events: CATALOG, unsupported: UNSUPPORTED, kept_ms: hub.config.events.keep, cursor: journal.head }),
    }),
    action({
      name: 'events_watch',
      description:
        'Read the journal of what sessions and workers did. Pass the cursor that it returns to miss nothing.',
      input: z.object({
        cursor: cursorField.optional().describe(`Default: from now. "${OLDEST}" for all that is kept`),
        address: addressField.optional(),
        types: typesField(EVENT_TYPES).optional().describe('From events_catalog'),
        timeoutMs: waitField(0).describe('Wait this long for the first'),
        limit: z.int().min(1).max(500).default(50),
      }),
      readOnly: true,
      async run({ cursor = journal.head, address, types, timeoutMs, limit }, { caller, signal }) {
        const whole =
          address === undefined || isWholeAddress(address) ? address : directory.resolve(address, caller).address;
        const query = { reader: caller, address: whole, types, limit };
        return { ...(await journal.watch(cursor, () => query, timeoutMs, signal)), observing: !!hub.daemon.snapshot };
      },
    }),
    action({
      name: 'events_follow',
      description: 'Be woken by a notice when a session or worker does something, instead of waiting for it.',
      input: z.object({
        address: addressField.optional(),
        types: typesField(EVENT_TYPES.filter((type) => !/^(ticket|message|observation)\./.test(type))).default([
          'turn.ended',
          'turn.failed',
          'input.requested',
        ]),
        count: z.int().min(1).max(20).default(1).describe('How many notices'),
        forMs: z
          .int()
          .min(1)
          .max(24 * HOUR_MS)
          .default(4 * HOUR_MS),
        cursor: cursorField.optional().describe('From events_watch: also count what came after it'),
        to: addressField.optional().describe('Whom to tell, if not you'),
        cancel: z.string().max(64).optional().describe('The id of a follow to end instead'),
      }),
      readOnly: false,
      run({ address: wanted, to, cursor, cancel, ...order }, { caller }) {
        if (cancel !== undefined && wanted === undefined) {
          follows.cancel(cancel, caller);
          return { cancelled: cancel };
        }
        if (cancel !== undefined || wanted === undefined)
          throw new HubError('BAD_INPUT', 'give either address or cancel');
        const { address } = directory.resolve(wanted, caller);
        const recipient = to === undefined ? caller.address : requireLocal(directory.resolve(to, caller)).address;
        if (recipient === address) throw new HubError('BAD_INPUT', 'it would be woken by its own turns');
        return follows.add({ ...order, address, recipient }, caller, eventsSince(cursor, caller, address));
      },
    }),
  ];
}
