import { basename, join } from 'node:path';
import { homeOf } from '../../../protocol/paths.ts';
import { textOf } from '../../log/line.ts';
import { fieldsOf, timeOf, usdOf } from '../fields.ts';
import { countOf } from '../tokens.ts';
import { type LineFormat, readLineLog } from './line-log.ts';
import { filesUnder, type LogReader } from './reader.ts';

/** Replies, tool results, summaries and `usage` entries can all carry usage. */
const format: LineFormat = {
  usageMarks: ['"usage"'],
  contextMarks: ['"session"'],
  parse(line, context, path) {
    if (line.type === 'session') {
      context.session = textOf(line.id);
      context.cwd = textOf(line.cwd);
      context.forkedAt = line.parentSession ? textOf(line.timestamp) : undefined;
      return [];
    }
    const entry = line.type === 'message' ? fieldsOf(line.message) : line;
    const [usage, at] = [fieldsOf(entry.usage), timeOf(line.timestamp)];
    const writes = countOf(usage.cacheWrite);
    const long = Math.min(writes, countOf(usage.cacheWrite1h));
    return [
      {
        // An entry's id has only 32 bits. A fork keeps both it and the time.
        id: `${textOf(line.id)}:${at}`,
        at,
        session: context.session ?? basename(path, '.jsonl'),
        cwd: context.cwd ?? '',
        copied: at < timeOf(context.forkedAt),
        identity: { agent: 'pi', execution_provider: textOf(entry.provider), model: textOf(entry.model) },
        usage: {
          input_tokens: countOf(usage.input),
          cached_input_tokens: countOf(usage.cacheRead),
          cache_write_input_tokens: writes,
          cache_write_5m_input_tokens: usage.cacheWrite1h === undefined ? 0 : writes - long,
          cache_write_1h_input_tokens: long,
          output_tokens: countOf(usage.output),
          reasoning_output_tokens: countOf(usage.reasoning),
        },
        reportedUsd: usdOf(fieldsOf(usage.cost).total),
      },
    ];
  },
};

export const pi: LogReader = {
  agent: 'pi',
  allLogs(environment) {
    const home = environment.PI_CODING_AGENT_DIR || join(homeOf(environment), '.pi/agent');
    return filesUnder(environment.PI_CODING_AGENT_SESSION_DIR || join(home, 'sessions'), /\.jsonl$/);
  },
  logsOf: ({ transcript }) => (transcript ? [transcript] : []),
  read: (reading) => readLineLog(format, reading),
};
