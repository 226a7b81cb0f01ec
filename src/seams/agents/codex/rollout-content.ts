/** What is read from a rollout on demand, and kept nowhere. */
import * as v from 'valibot';
import { lenient, parseJsonOrNothing, parseOrNothing } from '../../../protocol/json.ts';
import { attempt } from '../../process/files.ts';
import { type PromptContent, renderInput } from '../control.ts';
import { assistantText, findFromEnd } from '../last-reply.ts';
import { choicesOf, questionsSchema } from './questions.ts';
import { parseRolloutLine } from './rollout.ts';

const callSchema = v.object({
  payload: v.object({
    type: v.picklist(['function_call', 'custom_tool_call']),
    call_id: v.string(),
    arguments: lenient(v.string()),
    input: lenient(v.string()),
  }),
});

export function replyIn({ type, payload }: Readonly<Record<string, unknown>>): string | undefined {
  return type === 'response_item' ? assistantText(payload) : undefined;
}

export function contentOfCall(rollout: string, callId: string): PromptContent | undefined {
  const callIn = (line: string) => {
    const call = line.includes(callId) ? parseOrNothing(callSchema, parseJsonOrNothing(line))?.payload : undefined;
    return call?.call_id === callId ? call : undefined;
  };
  const [call] = attempt(() => findFromEnd(rollout, 1, callIn)) ?? [];
  if (!call) return undefined;
  const input = call.input ?? parseJsonOrNothing(call.arguments ?? '') ?? call.arguments;
  const questions = parseOrNothing(questionsSchema, Object(input).questions);
  return questions ? { questions: choicesOf(questions) } : { text: renderInput(input, ['cmd', 'command']) };
}

export function wasPrompted(rollout: string, text: string, since: number): boolean {
  const promptIn = (line: string) => {
    const event = parseRolloutLine(line);
    if (event && event.at < since) return false;
    return (event?.type === 'prompted' && event.text.trim() === text.trim()) || undefined;
  };
  return attempt(() => findFromEnd(rollout, 1, promptIn))?.[0] ?? false;
}
