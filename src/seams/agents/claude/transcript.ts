/** What a transcript's lines say of turns, calls and children. Nothing of their content is kept. */
import { finished, running } from '../../../core/children.ts';
import type { Evidence } from '../../../core/evidence.ts';
import { type Lifecycle, MAIN } from '../../../core/session.ts';
import { inputHash } from '../input-hash.ts';
import { evidenceFromApiError } from './api-errors.ts';
import { mayAskFor } from './tools.ts';
import { type Entry, parseEntry } from './transcript-entry.ts';

const SOURCE = 'claude_transcript';
const INTERRUPTED = /^\[Request interrupted by user/;
/** `!` and `/` commands are logged as the user's words, but start no turn. */
const LOCAL_COMMAND = /^\s*<(local-command-|command-|bash-)/;
const TASK_NOTICE = /^\s*<task-notification>\s*<task-id>([\w-]+)<\/task-id>.*?<status>(\w+)<\/status>/s;
const NOTICE_ENDINGS: Readonly<Record<string, Lifecycle>> = {
  completed: 'completed',
  failed: 'errored',
  killed: 'interrupted',
};

function textOf({ message }: Entry): string | undefined {
  return message?.content?.find((block) => block.type === 'text')?.text;
}

/** Where the line leaves its writer. Nothing for a line that does not say. */
function stateAfter(entry: Entry): 'prompted' | Lifecycle | undefined {
  if (entry.type === 'system') return entry.subtype === 'turn_duration' ? 'completed' : undefined;
  if (entry.type === 'assistant') {
    if (entry.isApiErrorMessage) return 'errored';
    const handsBack = entry.message?.content?.some((block) => block.name === 'SubagentHandback');
    return handsBack || ['end_turn', 'stop_sequence'].includes(entry.message?.stop_reason ?? '')
      ? 'completed'
      : 'running';
  }
  const said = textOf(entry);
  if (said === undefined || entry.isMeta || entry.isCompactSummary || entry.queueTranscriptOnly) return undefined;
  if (INTERRUPTED.test(said)) return 'interrupted';
  return LOCAL_COMMAND.test(said) ? undefined : 'prompted';
}

function callsIn({ message }: Entry, writer: string, at: number): Evidence[] {
  return (message?.content ?? []).flatMap(({ type, id, name: tool, input, tool_use_id: answered }): Evidence[] => {
    if (type === 'tool_result' && answered) return [{ type: 'call_finished', call: { writer, callId: answered }, at }];
    if (type !== 'tool_use' || !id) return [];
    return [
      {
        type: 'call_started',
        call: { writer, callId: id, tool, inputHash: inputHash(input), at, mayAsk: mayAskFor(tool) },
      },
    ];
  });
}

function usageIn({ type, message, compactMetadata, isApiErrorMessage }: Entry): Evidence[] {
  if (compactMetadata) return [{ type: 'usage_seen', usage: { contextTokens: compactMetadata.postTokens } }];
  if (type !== 'assistant' || isApiErrorMessage || !message?.model || message.model === '<synthetic>') return [];
  const {
    input_tokens: fresh = 0,
    cache_read_input_tokens: read = 0,
    cache_creation_input_tokens: written = 0,
  } = message.usage ?? {};
  return [{ type: 'usage_seen', usage: { model: message.model, contextTokens: fresh + read + written || undefined } }];
}

/** A notice may as well be about a background shell, so the caller says which ids are children. */
function noticeIn(entry: Entry, at: number, isChild: (id: string) => boolean): Evidence[] {
  const [, id = '', status = ''] =
    TASK_NOTICE.exec((entry.operation === 'enqueue' ? entry.content : textOf(entry)) ?? '') ?? [];
  const ending = Object.hasOwn(NOTICE_ENDINGS, status) ? NOTICE_ENDINGS[status] : undefined;
  return ending && isChild(id) ? [{ type: 'child_seen', child: { id }, state: finished(ending, at) }] : [];
}

export interface MainContext {
  /** No hook has been heard, so nothing would tell of a prompt. */
  readonly blind: boolean;
  /** A resumed conversation's last failure was another process's. */
  readonly startedAt: number;
  isChild(id: string): boolean;
}

export function evidenceFromMainLine(line: string, { blind, startedAt, isChild }: MainContext): Evidence[] {
  const entry = parseEntry(line);
  if (entry?.type === 'call-started' && entry.toolUseId) {
    return [{ type: 'call_permitted', call: { writer: MAIN, callId: entry.toolUseId }, at: entry.timestamp ?? 0 }];
  }
  const at = entry?.timestamp;
  if (!entry || at === undefined || entry.isSidechain) return [];
  const state = stateAfter(entry);
  const isRunning = state === 'prompted' || state === 'running';
  const batch = [...callsIn(entry, MAIN, at), ...usageIn(entry), ...noticeIn(entry, at, isChild)];
  if (state === 'prompted') batch.push({ type: 'user_prompted', at });
  if (state)
    batch.push({ type: 'turn_changed', turn: { running: isRunning && at >= startedAt, source: SOURCE, at, blind } });
  if (state !== 'errored') return batch;
  const errors = evidenceFromApiError({ ...entry, text: textOf(entry) }, { source: SOURCE, at });
  return [...batch, ...errors.filter(({ type }) => type !== 'turn_failed' || at >= startedAt)];
}

export function evidenceFromChildLine(line: string, id: string): Evidence[] {
  const entry = parseEntry(line);
  const at = entry?.timestamp;
  if (!entry || at === undefined) return [];
  const state = stateAfter(entry);
  const calls = callsIn(entry, id, at);
  if (!state) return calls;
  return [
    ...calls,
    {
      type: 'child_seen',
      child: { id },
      state: state === 'prompted' || state === 'running' ? running(at) : finished(state, at),
    },
  ];
}
