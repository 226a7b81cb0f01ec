/** What the two sides of a link agree on, the Go Switchboard included. */
import * as v from 'valibot';
import { END_OF_TIME } from '../../protocol/snapshot.ts';

export const MAX_FRAME_BYTES = 4 * 1024 * 1024;
const MAX_HOSTNAME_BYTES = 253;

export const hostnameSchema = v.pipe(
  v.string(),
  v.maxLength(MAX_HOSTNAME_BYTES),
  v.regex(/^[a-z0-9_-]{1,63}(\.[a-z0-9_-]{1,63})*$/),
);

export const pidSchema = v.pipe(v.number(), v.safeInteger(), v.minValue(1));

/** Go writes a time that was never set as the year 1. */
export const startSchema = v.pipe(
  v.string(),
  v.regex(/^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d{1,9})?(Z|[+-]\d\d:\d\d)$/),
  v.check((time) => Date.parse(time) >= 0 && Date.parse(time) <= END_OF_TIME),
);

/** An SSH login whose terminal shows a session, itself or through a multiplexer. Only in frames. */
export const loginSchema = v.object({
  /** Its `SSH_CONNECTION`. */
  connection: v.pipe(v.string(), v.maxLength(200)),
  /** Opaque. It tells apart the logins that share a connection. */
  terminal: v.pipe(v.string(), v.maxLength(100)),
  /** The session's pane is the active one there. */
  showing: v.boolean(),
});

export type Login = v.InferOutput<typeof loginSchema>;

export const MAX_LOGINS = 8;

/** What a session tells the wezterm pane that shows it, in a user variable. */
export const bindingSchema = v.strictObject({
  v: v.literal(1),
  host: hostnameSchema,
  pid: pidSchema,
  started_at: v.pipe(startSchema, v.endsWith('Z')),
});

export type Binding = v.InferOutput<typeof bindingSchema>;
