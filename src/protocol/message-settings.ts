/** The `messages` and `events` sections of config.json. */
import * as v from 'valibot';
import { duration, durationSchema } from './notification-settings.ts';

const NOT_A_COUNT = 'must be a whole number, 1 or more';
const NOT_AN_ORIGIN = 'must be an origin with no path, like "http://127.0.0.1:8080"';
const NOT_A_LIST = 'must be a list, in square brackets';

function isOrigin(text: string): boolean {
  return URL.canParse(text) && /^https?:\/\/[^/@?#]+\/$/.test(new URL(text).href);
}

const origin = v.pipe(
  v.string(NOT_AN_ORIGIN),
  v.check(isOrigin, NOT_AN_ORIGIN),
  v.transform((text) => new URL(text).origin),
);

const delay = v.pipe(
  durationSchema,
  v.transform(Math.round),
  v.check((ms) => ms >= 1 && ms < 2 ** 31, 'must be from 1ms to 596h'),
);

export const messagesSchema = v.strictObject({
  keep: duration('168h'),
  max_hops: v.optional(v.pipe(v.number(NOT_A_COUNT), v.integer(NOT_A_COUNT), v.minValue(1, NOT_A_COUNT)), 30),
});

export const eventsSchema = v.strictObject({
  keep: duration('168h'),
  webhook_origins: v.optional(v.array(origin, NOT_A_LIST), []),
  webhook_ttl: v.optional(delay, '24h'),
  webhook_retries: v.optional(v.pipe(v.array(delay, NOT_A_LIST), v.maxLength(10, 'must have at most 10 entries')), [
    '5s',
    '30s',
    '2m',
    '5m',
  ]),
});

export type MessageSettings = v.InferOutput<typeof messagesSchema>;
export type EventSettings = v.InferOutput<typeof eventsSchema>;

export const DEFAULT_MESSAGES = v.parse(messagesSchema, {});
export const DEFAULT_EVENTS = v.parse(eventsSchema, {});

/** A section that cannot be read may have asked for a longer `keep`, and a typo must delete nothing. */
export function keepingAll<Settings extends { keep: number }>(defaults: Settings, isFaulty: boolean): Settings {
  return isFaulty ? { ...defaults, keep: Number.MAX_SAFE_INTEGER } : defaults;
}
