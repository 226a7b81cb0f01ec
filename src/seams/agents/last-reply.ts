import { existsSync, fstatSync, readSync } from 'node:fs';
import * as v from 'valibot';
import { lenient, parseJsonOrNothing, parseOrNothing } from '../../protocol/json.ts';
import { withOpenFile } from '../process/files.ts';
import type { Agent } from './agent.ts';

/** The short read nearly always has it. */
const TAIL_BYTES = [64 * 1024, 2 * 1024 * 1024];

function tailLines(fd: number, bytes: number): string[] {
  const start = Math.max(0, fstatSync(fd).size - bytes);
  const tail = Buffer.allocUnsafe(bytes);
  return tail.toString('utf8', 0, readSync(fd, tail, 0, bytes, start)).split('\n');
}

/** The last `count` finds in a file of lines, oldest first. Only its end is searched. */
export function findFromEnd<Found>(path: string, count: number, pick: (line: string) => Found | undefined): Found[] {
  let found: Found[] = [];
  for (const bytes of TAIL_BYTES) {
    found = [];
    for (const line of withOpenFile(path, (fd) => tailLines(fd, bytes)).reverse()) {
      const item = pick(line);
      if (item !== undefined && found.unshift(item) >= count) return found;
    }
  }
  return found;
}

/** Read on demand, and kept nowhere. */
export function lastReplies({ title, replyIn }: Agent, transcript: string | undefined, count: number): string[] {
  if (!replyIn) throw new Error(`${title}'s replies cannot be read`);
  const replyOf = (line: string) => {
    const entry = parseJsonOrNothing(line);
    const reply = entry && typeof entry === 'object' ? replyIn(entry as Record<string, unknown>) : undefined;
    return reply?.trim() ? reply : undefined;
  };
  // The file appears at the first prompt.
  return transcript && existsSync(transcript) ? findFromEnd(transcript, count, replyOf) : [];
}

const textOrBlocks = v.union([
  v.string(),
  v.array(v.object({ type: lenient(v.string()), text: lenient(v.string()), thought: v.optional(v.unknown()) })),
]);
const messageSchema = v.object({ role: v.literal('assistant'), content: textOrBlocks });

/** The words of an assistant's message in the shape that the model APIs share, without its thinking or tool calls. */
export function assistantText(message: unknown): string | undefined {
  const content = parseOrNothing(messageSchema, message)?.content;
  if (typeof content !== 'object') return content;
  return content
    .flatMap(({ type = 'text', text, thought }) => (type.endsWith('text') && !thought ? (text ?? []) : []))
    .join('\n');
}
