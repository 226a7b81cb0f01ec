import * as v from 'valibot';
import { lenient, parseOrNothing } from '../../../protocol/json.ts';
import { safeId, timestamp, word } from './transcript.ts';

const payloadSchema = v.object({
  session_id: lenient(safeId),
  transcript_path: lenient(v.pipe(v.string(), v.startsWith('/'), v.maxLength(4096))),
  timestamp: lenient(timestamp),
  notification_type: word,
  /** What the dialog shows. It names neither the call nor who made it. */
  details: lenient(v.object({ type: word, command: lenient(v.string()) })),
  tool_name: word,
  tool_input: v.optional(v.unknown()),
});

export type HookPayload = v.InferOutput<typeof payloadSchema>;

export function parsePayload(payload: unknown): HookPayload {
  return parseOrNothing(payloadSchema, payload) ?? {};
}
