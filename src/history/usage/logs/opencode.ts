import { existsSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { parseJsonOrNothing } from '../../../protocol/json.ts';
import { homeOf } from '../../../protocol/paths.ts';
import { textOf } from '../../log/line.ts';
import { type Fields, fieldsOf, usdOf } from '../fields.ts';
import { isCountable, type Request } from '../request.ts';
import { countOf, promptTokens, totalTokens } from '../tokens.ts';
import { filesUnder, type LogReader, type Reading, type Variables } from './reader.ts';

const LOCK_WAIT_MS = 200;

async function query(path: string, sql: string): Promise<unknown[]> {
  const { DatabaseSync } = await import('@photostructure/sqlite');
  const database = new DatabaseSync(path, { readOnly: true, timeout: LOCK_WAIT_MS });
  try {
    return database.prepare(sql).all();
  } finally {
    database.close();
  }
}

/** Asks for counts alone, never content. */
function statementFor({ conversationId, since = 0 }: Reading): string {
  const roots = conversationId
    ? `id = '${conversationId.replaceAll("'", "''")}'`
    : 'parent_id IS NULL OR parent_id NOT IN (SELECT id FROM session)';
  return `WITH RECURSIVE tree(id, root, born, cwd) AS (
      SELECT id, id, time_created, directory FROM session WHERE ${roots}
      UNION SELECT child.id, root, child.time_created, cwd FROM session child JOIN tree ON child.parent_id = tree.id)
    SELECT root, born, cwd, data ->> '$.time.created' AS created, data ->> '$.time.completed' AS completed,
      data ->> '$.providerID' AS provider, data ->> '$.modelID' AS model, data ->> '$.cost' AS cost,
      data ->> '$.tokens' AS tokens
    FROM tree JOIN message ON message.session_id = tree.id
    WHERE time_updated >= ${Math.floor(since)} AND json_valid(data) AND data ->> '$.role' = 'assistant'
      AND completed IS NOT NULL`;
}

export function requestOfRow(row: Fields): Request {
  const tokens = fieldsOf(parseJsonOrNothing(textOf(row.tokens) ?? ''));
  const [cache, output, reasoning] = [fieldsOf(tokens.cache), countOf(tokens.output), countOf(tokens.reasoning)];
  const prompt = {
    input_tokens: countOf(tokens.input),
    cached_input_tokens: countOf(cache.read),
    cache_write_input_tokens: countOf(cache.write),
  };
  // Older releases count reasoning inside the output, and their total shows it.
  const outputHasReasoning = tokens.total === promptTokens(prompt) + output;
  const usage = {
    ...prompt,
    output_tokens: outputHasReasoning ? output : output + reasoning,
    reasoning_output_tokens: reasoning,
  };
  return {
    // A fork gives each message a new id, and keeps its times.
    id: `${row.created}:${row.completed}:${totalTokens(usage)}`,
    at: countOf(row.completed),
    session: textOf(row.root) ?? '',
    cwd: textOf(row.cwd) ?? '',
    copied: countOf(row.created) < countOf(row.born),
    identity: { agent: 'opencode', execution_provider: textOf(row.provider), model: textOf(row.model) },
    usage,
    reportedUsd: usdOf(row.cost),
  };
}

function allLogs(environment: Variables): string[] {
  const folder = join(environment.XDG_DATA_HOME || join(homeOf(environment), '.local/share'), 'opencode');
  if (environment.OPENCODE_DB) return [resolve(folder, environment.OPENCODE_DB)].filter((path) => existsSync(path));
  return filesUnder(folder, /^opencode(-.+)?\.db$/, 0);
}

export const opencode: LogReader = {
  agent: 'opencode',
  allLogs,
  logsOf: (_conversation, environment) => allLogs(environment),
  async *read(reading) {
    const rows = await query(reading.path, statementFor(reading));
    yield rows.map(fieldsOf).map(requestOfRow).filter(isCountable);
  },
};
