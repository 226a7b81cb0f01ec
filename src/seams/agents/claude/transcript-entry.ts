/** The fields that are read from a transcript's lines. */
import * as v from 'valibot';
import { lenient, parseJsonOrNothing } from '../../../protocol/json.ts';

const text = lenient(v.string());
const flag = lenient(v.boolean());
const number = lenient(v.pipe(v.number(), v.finite()));

const blockSchema = v.object({
  type: text,
  text,
  id: text,
  name: text,
  tool_use_id: text,
  is_error: flag,
  input: v.optional(v.unknown()),
});

const messageSchema = v.object({
  model: text,
  stop_reason: text,
  content: lenient(
    v.union([
      v.pipe(
        v.string(),
        v.transform((said): Block[] => [{ type: 'text', text: said }]),
      ),
      v.array(blockSchema),
    ]),
  ),
  usage: lenient(
    v.object({ input_tokens: number, cache_read_input_tokens: number, cache_creation_input_tokens: number }),
  ),
});

const entrySchema = v.object({
  type: v.picklist(['user', 'assistant', 'system', 'queue-operation', 'call-started']),
  subtype: text,
  timestamp: lenient(v.pipe(v.string(), v.transform(Date.parse), v.number())),
  isMeta: flag,
  isSidechain: flag,
  isCompactSummary: flag,
  queueTranscriptOnly: flag,
  message: lenient(messageSchema),
  operation: text,
  content: text,
  toolUseId: text,
  compactMetadata: lenient(v.object({ postTokens: number })),
  isApiErrorMessage: flag,
  error: text,
  apiError: text,
  quotaLimits: lenient(v.object({ resetsAt: number, rateLimitType: text })),
});

export type Block = v.InferOutput<typeof blockSchema>;
export type Entry = v.InferOutput<typeof entrySchema>;

/** Nothing for the many lines that are bookkeeping. */
export function parseEntry(line: string): Entry | undefined {
  const result = v.safeParse(entrySchema, parseJsonOrNothing(line), { abortEarly: true });
  return result.success ? result.output : undefined;
}
