/** What the shared server says of threads. */
import * as v from 'valibot';
import { lenient, parseOrNothing } from '../../../protocol/json.ts';
import { filePath, label, type Thread, type ThreadState, threadId } from './threads.ts';

/** The MCP server that each TUI runs for its own threads, on a loopback port. */
export const TUI_SERVER = 'codex_tui';

export const INTRODUCTION = {
  clientInfo: { name: 'switchboard', version: '1' },
  capabilities: { experimentalApi: true },
};

export function textInput(text: string): object[] {
  return [{ type: 'text', text, text_elements: [] }];
}

const statusSchema = v.object({ type: v.string(), activeFlags: lenient(v.array(v.unknown())) });

const threadSchema = v.object({
  thread: v.object({
    id: threadId,
    parentThreadId: lenient(threadId),
    attachedToThreadId: lenient(threadId),
    ephemeral: lenient(v.boolean()),
    agentNickname: label,
    agentRole: label,
    name: label,
    model: label,
    path: filePath,
    recencyAt: lenient(v.number()),
    status: v.optional(v.unknown()),
  }),
});

const noticeSchema = v.object({ threadId, status: v.optional(v.unknown()), threadName: label });
const listSchema = v.object({ data: v.array(threadId), nextCursor: lenient(v.string()) });
const serversSchema = v.object({ data: v.array(v.object({ name: label, httpOrigin: label })) });

export interface ThreadRecord extends Thread {
  readonly isEphemeral: boolean;
  readonly name?: string;
  readonly model?: string;
  readonly promptedAt: number;
  readonly state?: ThreadState;
}

/** Nothing for a thread that is not loaded, and for a status that this version does not know. */
function stateOf(status: unknown): ThreadState | undefined {
  const { type, activeFlags: flags } = parseOrNothing(statusSchema, status) ?? {};
  if (type === 'idle') return 'idle';
  if (type === 'systemError') return 'failed';
  if (type !== 'active' || !flags) return undefined;
  if (flags.includes('waitingOnApproval')) return 'approval';
  return flags.some((flag) => typeof flag === 'string' && flag.startsWith('waitingOn')) ? 'user_input' : 'working';
}

export function parseThread(message: unknown): ThreadRecord | undefined {
  const thread = parseOrNothing(threadSchema, message)?.thread;
  return (
    thread && {
      id: thread.id,
      // A side chat is attached to the thread beside which it is shown.
      parentId: thread.parentThreadId ?? thread.attachedToThreadId,
      nickname: thread.agentNickname,
      role: thread.agentRole,
      path: thread.path,
      isEphemeral: thread.ephemeral ?? false,
      name: thread.name,
      model: thread.model,
      promptedAt: (thread.recencyAt ?? 0) * 1000,
      state: stateOf(thread.status),
    }
  );
}

export function parseNotice(params: unknown): { id: string; state?: ThreadState; name?: string } | undefined {
  const notice = parseOrNothing(noticeSchema, params);
  return notice && { id: notice.threadId, state: stateOf(notice.status), name: notice.threadName };
}

export function parseThreadList(result: unknown): v.InferOutput<typeof listSchema> | undefined {
  return parseOrNothing(listSchema, result);
}

export function parseTuiPort(result: unknown): number | undefined {
  const origin = parseOrNothing(serversSchema, result)?.data.find(({ name }) => name === TUI_SERVER)?.httpOrigin;
  return Number(/^http:\/\/127\.0\.0\.1:(\d+)$/.exec(origin ?? '')?.[1]) || undefined;
}
