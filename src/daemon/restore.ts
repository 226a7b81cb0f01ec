/** Carries what an earlier daemon knew over a restart. Its state.json is all that is kept. */
import { readFileSync } from 'node:fs';
import * as v from 'valibot';
import type { Prompt, Report, Session } from '../core/session.ts';
import { parseJsonOrNothing, parseOrNothing } from '../protocol/json.ts';
import { SCHEMA_VERSION, sessionSchema, type WirePrompt, type WireSession } from '../protocol/snapshot.ts';
import { attempt } from '../seams/process/files.ts';

const fileSchema = v.object({
  schema_version: v.literal(SCHEMA_VERSION),
  updated_at: v.pipe(v.string(), v.transform(Date.parse), v.number()),
  sessions: v.array(v.unknown()),
});

function promptFrom({ writer, tool, input_hash, call_id, attention = 'approval', since }: WirePrompt): Prompt {
  return { writer, tool, inputHash: input_hash, callId: call_id, attention, since: Date.parse(since) };
}

function merge(found: Session, row: WireSession, savedAt: number): Session {
  const { status } = row;
  const block = row.claude;
  const known: Session = {
    ...found,
    listed: true,
    startedAt: Date.parse(row.started_at),
    name: row.resolved_name,
    conversation: block?.session_id ? { id: block.session_id, transcript: block.transcript } : undefined,
  };
  if (status === 'unknown' || !row.status_since) return known;
  const since = Date.parse(row.status_since);
  const prompts = block?.pending_prompts?.map(promptFrom) ?? [];
  const source = 'restored_last_known';
  // It stands only until the agent's own word is read or found missing.
  const report: Report = { activity: status === 'permission' ? 'approval' : status, source, at: savedAt };
  const turn =
    status === 'permission' && prompts.length === 0
      ? undefined
      : ({ running: status !== 'idle', source, at: since } as const);
  return { ...known, report, turn, prompts, decision: { status, since } };
}

export class EarlierState {
  readonly #rows = new Map<number, WireSession>();
  readonly #savedAt: number;

  /** A missing or damaged file, or one of another version, gives an empty state. */
  constructor(path: string) {
    const file = parseOrNothing(fileSchema, parseJsonOrNothing(attempt(() => readFileSync(path, 'utf8')) ?? ''));
    this.#savedAt = file?.updated_at ?? 0;
    for (const entry of file?.sessions ?? []) {
      const row = parseOrNothing(sessionSchema, entry);
      if (row) this.#rows.set(row.pid, row);
    }
  }

  restore(found: Session): Session {
    const row = this.#rows.get(found.pid);
    if (row?.birth !== found.birth || row.agent !== found.agent) return found;
    this.#rows.delete(found.pid);
    return merge(found, row, this.#savedAt);
  }

  /** The sessions that discovery has not found again. */
  takeUnclaimed(): WireSession[] {
    const rows = [...this.#rows.values()];
    this.#rows.clear();
    return rows;
  }
}
