/** No line stands alone: a message is written again under its id whenever it changes, and /rewind takes some back. */
import { existsSync } from 'node:fs';
import * as v from 'valibot';
import { lenient, parseJsonOrNothing, parseOrNothing } from '../../../protocol/json.ts';
import { assistantText, findFromEnd } from '../last-reply.ts';

const recordSchema = v.union([
  v.object({ $rewindTo: v.string() }),
  v.object({ id: v.string(), type: v.string(), model: lenient(v.string()), content: v.optional(v.unknown()) }),
]);

type LoggedRecord = v.InferOutput<typeof recordSchema>;

const WIDENING = 8;

function repliesIn(records: readonly LoggedRecord[]): string[] {
  const texts = new Map<string, string | undefined>();
  for (const record of records) {
    if ('$rewindTo' in record) {
      const ids = [...texts.keys()];
      // One that is not here came before all of these.
      for (const id of ids.slice(Math.max(0, ids.indexOf(record.$rewindTo)))) texts.delete(id);
    } else {
      // With no model it is a filler, like the note that a reply was interrupted.
      const isReply = record.type === 'gemini' && record.model;
      texts.set(record.id, isReply ? assistantText({ role: 'assistant', content: record.content }) : undefined);
    }
  }
  return [...texts.values()].flatMap((text) => (text?.trim() ? text : []));
}

export function lastRepliesIn(transcript: string | undefined, count: number): string[] {
  if (!transcript || !existsSync(transcript)) return [];
  for (let wanted = count * WIDENING; ; wanted *= WIDENING) {
    const records = findFromEnd(transcript, wanted, (line) => parseOrNothing(recordSchema, parseJsonOrNothing(line)));
    const replies = repliesIn(records);
    if (replies.length >= count || records.length < wanted) return replies.slice(-count);
  }
}
