import { fstatSync, readSync } from 'node:fs';
import * as v from 'valibot';
import { codeOf } from '../../protocol/errors.ts';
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

/** Read on demand, and kept nowhere. Nothing if the agent has not replied yet. */
export function lastReply({ title, replyIn }: Agent, transcript: string | undefined): string | undefined {
  if (!replyIn) throw new Error(`${title} keeps no transcript that can be read`);
  if (!transcript) return undefined;
  try {
    for (const bytes of TAIL_BYTES) {
      for (const line of withOpenFile(transcript, (fd) => tailLines(fd, bytes)).reverse()) {
        const entry = parseJsonOrNothing(line);
        const reply = entry && typeof entry === 'object' ? replyIn(entry as Record<string, unknown>) : undefined;
        if (reply?.trim()) return reply;
      }
    }
  } catch (error) {
    if (codeOf(error) !== 'ENOENT') throw error;
  }
  return undefined;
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
