/** What a transcript's lines say of turns and tool calls. Nothing of their content is kept. */
import * as v from 'valibot';
import type { Evidence } from '../../../core/evidence.ts';
import { MAIN } from '../../../core/session.ts';
import { lenient, parseJsonOrNothing, parseOrNothing } from '../../../protocol/json.ts';
import { inputHash } from '../input-hash.ts';

const text = lenient(v.string());
const flag = lenient(v.boolean());

const blockSchema = v.object({
  type: text,
  text,
  id: text,
  name: text,
  tool_use_id: text,
  input: v.optional(v.unknown()),
});

const entrySchema = v.object({
  type: v.picklist(['user', 'assistant', 'system']),
  subtype: text,
  timestamp: v.pipe(v.string(), v.transform(Date.parse), v.number()),
  isMeta: flag,
  isSidechain: flag,
  isCompactSummary: flag,
  queueTranscriptOnly: flag,
  message: lenient(v.object({ stop_reason: text, content: lenient(v.union([v.string(), v.array(blockSchema)])) })),
});

type Entry = v.InferOutput<typeof entrySchema>;
type Block = v.InferOutput<typeof blockSchema>;

const INTERRUPTED = /^\[Request interrupted by user/;
/** `!` and `/` commands are logged as the user's words, but start no turn. */
const LOCAL_COMMAND = /^\s*<(local-command-|command-|bash-)/;

function blocksOf({ message }: Entry): Block[] {
  const content = message?.content ?? [];
  return typeof content === 'string' ? [{ type: 'text', text: content }] : content;
}

/** Nothing for a line that says neither. */
function isRunningAfter(entry: Entry): boolean | undefined {
  if (entry.type === 'system') return entry.subtype === 'turn_duration' ? false : undefined;
  if (entry.type === 'assistant') return !['end_turn', 'stop_sequence'].includes(entry.message?.stop_reason ?? '');
  const said = blocksOf(entry).find((block) => block.type === 'text')?.text;
  if (said === undefined || entry.isMeta || entry.isCompactSummary || entry.queueTranscriptOnly) return undefined;
  return LOCAL_COMMAND.test(said) ? undefined : !INTERRUPTED.test(said);
}

export function evidenceFromLine(line: string, writer: string): Evidence[] {
  const entry = parseOrNothing(entrySchema, parseJsonOrNothing(line));
  if (!entry || (entry.isSidechain && writer === MAIN)) return [];
  const at = entry.timestamp;
  const evidence = blocksOf(entry).flatMap((block): Evidence[] => {
    if (block.type === 'tool_use' && block.id) {
      return [
        {
          type: 'call_started',
          call: { writer, callId: block.id, tool: block.name, inputHash: inputHash(block.input), at },
        },
      ];
    }
    const isResult = block.type === 'tool_result' && block.tool_use_id;
    return isResult ? [{ type: 'call_finished', call: { writer, callId: block.tool_use_id }, at }] : [];
  });
  const running = isRunningAfter(entry);
  if (running !== undefined && writer === MAIN) {
    evidence.push({ type: 'turn_changed', turn: { running, source: 'claude_transcript', at } });
  } else if (running === false) {
    evidence.push({ type: 'writer_stopped', writer, at });
  }
  return evidence;
}
