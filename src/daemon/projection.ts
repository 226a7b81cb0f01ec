/** From the model to the wire. Key order is part of the format; a key with no value is left out. */
import type { Prompt, Session } from '../core/session.ts';
import type { AgentBlock, WirePrompt, WireSession } from '../protocol/snapshot.ts';

export function wireTime(ms: number): string {
  return new Date(ms).toISOString();
}

function wirePrompt({ writer, tool, inputHash, callId, attention, since }: Prompt): WirePrompt {
  return { writer, tool, input_hash: inputHash, call_id: callId, attention, since: wireTime(since) };
}

function agentBlock({ conversation, decision, prompts }: Session, since: string | undefined): AgentBlock | undefined {
  const { status } = decision;
  if (!conversation && status === 'unknown') return undefined;
  const shown = status === 'permission' && prompts.length > 0;
  const writers = shown ? [...new Set(prompts.map((prompt) => prompt.writer))].sort() : undefined;
  return {
    session_id: conversation?.id,
    transcript: conversation?.transcript,
    status: status === 'unknown' ? '' : status,
    status_since: since,
    pending_writers: writers,
    pending_prompts: writers?.flatMap((writer) => prompts.filter((prompt) => prompt.writer === writer).map(wirePrompt)),
  };
}

export function wireSession(session: Session): WireSession {
  const { status, since } = session.decision;
  const statusSince = status === 'unknown' ? undefined : wireTime(since);
  return {
    pid: session.pid,
    hostname: undefined,
    cwd: session.cwd,
    tty: session.tty,
    started_at: wireTime(session.startedAt),
    birth: session.birth,
    focused: false,
    suspended: session.suspended || undefined,
    headless: session.headless || undefined,
    agent: session.agent,
    status,
    status_since: statusSince,
    resolved_name: session.name,
    [session.agent]: agentBlock(session, statusSince),
  };
}
