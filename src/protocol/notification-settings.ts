/** The `notifications` section of config.json. */
import * as v from 'valibot';
import { parseDuration } from '../core/duration.ts';
import { NOTICE_KINDS } from '../core/notices.ts';

const NOT_A_DURATION = 'must be a duration, like "500ms", "30s" or "5m"';
const NOT_A_COMMAND = 'must be a shell command, in quotes';

export const durationSchema = v.pipe(
  v.string(NOT_A_DURATION),
  v.transform((text) => parseDuration(text)),
  v.number(NOT_A_DURATION),
);

export function duration(fallback: string) {
  return v.optional(durationSchema, fallback);
}

export function flag(fallback: boolean) {
  return v.optional(v.boolean('must be true or false'), fallback);
}

const kind = v.picklist(NOTICE_KINDS, `must be one of ${NOTICE_KINDS.join(', ')}`);

export const notificationsSchema = v.strictObject({
  on: v.optional(v.array(kind, 'must be a list, in square brackets'), [...NOTICE_KINDS]),
  delay: duration('1s'),
  long_turn: duration('30s'),
  desktop: flag(true),
  desktop_shows_request: flag(true),
  command: v.optional(v.pipe(v.string(NOT_A_COMMAND), v.regex(/^[^\0]+$/, NOT_A_COMMAND))),
  command_gets_request: flag(false),
});

export type NotificationSettings = v.InferOutput<typeof notificationsSchema>;

export const DEFAULT_NOTIFICATIONS = v.parse(notificationsSchema, {});

/** For a section that cannot be read. It may have asked for privacy, and a typo must not silence a red. */
export const CAUTIOUS_NOTIFICATIONS: NotificationSettings = { ...DEFAULT_NOTIFICATIONS, desktop_shows_request: false };
