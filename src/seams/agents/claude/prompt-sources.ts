/** What Claude Code's files say about a prompt. */
import { join } from 'node:path';
import { MAIN, type Prompt, type Session } from '../../../core/session.ts';
import { parseJsonOrNothing } from '../../../protocol/json.ts';
import { attempt, readSmallFile } from '../../process/files.ts';
import type { PromptContent } from '../control.ts';
import { inputHash } from '../input-hash.ts';
import { findFromEnd } from '../last-reply.ts';
import { contentOf } from './permission.ts';
import { parseEntry } from './transcript-entry.ts';

function childFile({ conversation, children }: Session, id: string, extension: string): string | undefined {
  const run = children.find((child) => child.id === id)?.workflowId;
  const folder = conversation?.transcript?.replace(/\.jsonl$/, '');
  return folder && join(folder, 'subagents', run ? `workflows/${run}` : '', `agent-${id}.${extension}`);
}

export function transcriptOf(session: Session, writer: string): string | undefined {
  return writer === MAIN ? session.conversation?.transcript : childFile(session, writer, 'jsonl');
}

/** A background child's dialog is not drawn until the hook returns, and the same goes for any child beneath one. */
export function isInForeground(session: Session, writer: string): boolean {
  if (writer === MAIN) return true;
  const meta = parseJsonOrNothing(attempt(() => readSmallFile(childFile(session, writer, 'meta.json') ?? '')) ?? '');
  const { requestShape, spawnDepth, inWorkflowRun } = (meta ?? {}) as Record<string, unknown>;
  return requestShape === 'foreground' && spawnDepth === 1 && !inWorkflowRun;
}

export function describeWait(session: Session, { writer, callId, inputHash: hash }: Prompt): PromptContent | undefined {
  const path = transcriptOf(session, writer);
  if (!path || !(callId || hash)) return undefined;
  const callIn = (line: string) =>
    parseEntry(line)?.message?.content?.find(
      ({ type, id, input }) => type === 'tool_use' && (callId ? id === callId : inputHash(input) === hash),
    );
  const [call] = attempt(() => findFromEnd(path, 1, callIn)) ?? [];
  return call && contentOf(call.name, call.input);
}
