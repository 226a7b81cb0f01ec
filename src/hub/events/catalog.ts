/** What can happen. No event holds a prompt, a reply, a message or a name. */
import * as z from 'zod';

export const CATALOG = {
  'session.started': 'A session or worker appeared. Has status',
  'session.ended': 'It has gone. With remote, its host may only be out of reach',
  'status.changed': 'Has status and previous',
  'turn.started': 'It took a prompt',
  'turn.ended': 'It is idle again, whether it finished or was interrupted',
  'turn.failed': 'Its status turned to error or limited',
  'input.requested': 'It waits for the user. Has kind and tool, where known',
  'conversation.changed': 'It began or resumed another conversation, as with /clear',
  'ticket.settled': 'A ticket of yours reached its last state. Has ticket and state',
  'message.received': 'A message reached your inbox. Has message and from',
  'observation.gap':
    'The hub or the daemon was down, so events may be missing. Has reason and since. Every watch gets it',
  'observation.resumed': 'Sessions are seen again. What differs follows, with after_gap',
} as const;

export type EventType = keyof typeof CATALOG;

export const EVENT_TYPES = Object.keys(CATALOG) as [EventType, ...EventType[]];

export const UNSUPPORTED = { 'output.block': 'Events carry no content: use agent_read after turn.ended' };

export const eventSchema = z.object({
  type: z.enum(EVENT_TYPES),
  at: z.string(),
  address: z.string().optional(),
  provider: z.string().optional(),
  status: z.string().optional(),
  previous: z.string().optional(),
  kind: z.string().optional(),
  tool: z.string().optional(),
  ticket: z.string().optional(),
  state: z.string().optional(),
  message: z.int().optional(),
  from: z.string().optional(),
  reason: z.enum(['hub_down', 'daemon_down', 'expired', 'unknown_cursor']).optional(),
  since: z.string().optional(),
  remote: z.boolean().optional(),
  /** It happened at some time during the gap. */
  after_gap: z.boolean().optional(),
});

export type EventFacts = Omit<z.output<typeof eventSchema>, 'at'>;

export interface HubEvent extends z.output<typeof eventSchema> {
  /** Its id, and where to read on from. */
  readonly cursor: string;
}
