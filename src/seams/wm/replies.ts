import * as v from 'valibot';
import { lenient, parseJsonOrNothing, parseOrNothing } from '../../protocol/json.ts';

export const Id = v.pipe(v.number(), v.safeInteger(), v.minValue(0));

/** Window managers write an unknown pid as 0, -1 or null. */
export const Pid = lenient(v.pipe(Id, v.minValue(1)));

export const Text = v.fallback(v.string(), '');

/** An item that has changed shape is left out, and the others still count. */
export function listOf<Schema extends v.GenericSchema>(item: Schema) {
  return v.pipe(
    v.array(v.unknown()),
    v.transform((items) =>
      items.flatMap((value): v.InferOutput<Schema>[] => {
        const parsed = parseOrNothing(item, value);
        return parsed === undefined ? [] : [parsed];
      }),
    ),
  );
}

/** The error leaves the text out, because titles may hold what the person typed. */
export function parseReply<Schema extends v.GenericSchema>(schema: Schema, text: string, request: string) {
  const reply = parseOrNothing(schema, parseJsonOrNothing(text));
  if (reply === undefined) throw new Error(`the reply to ${request} is not in the expected format`);
  return reply;
}
