import { basename, join } from 'node:path';
import { configHome, homeOf } from '../../../protocol/paths.ts';
import { textOf } from '../../log/line.ts';
import { type Fields, fieldsOf, listOf, timeOf } from '../fields.ts';
import type { Request } from '../request.ts';
import { countOf, type Usage } from '../tokens.ts';
import { type LineFormat, readLineLog } from './line-log.ts';
import { filesUnder, type LogReader } from './reader.ts';

const TRANSCRIPT = /\.jsonl$/;

function usageOf(usage: Fields): Usage {
  const [lifetimes, tools] = [fieldsOf(usage.cache_creation), fieldsOf(usage.server_tool_use)];
  const [short, long] = [countOf(lifetimes.ephemeral_5m_input_tokens), countOf(lifetimes.ephemeral_1h_input_tokens)];
  return {
    input_tokens: countOf(usage.input_tokens),
    cached_input_tokens: countOf(usage.cache_read_input_tokens),
    cache_write_input_tokens: Math.max(countOf(usage.cache_creation_input_tokens), short + long),
    cache_write_5m_input_tokens: short,
    cache_write_1h_input_tokens: long,
    output_tokens: countOf(usage.output_tokens),
    reasoning_output_tokens: countOf(fieldsOf(usage.output_tokens_details).thinking_tokens),
    web_search_requests: countOf(tools.web_search_requests),
    web_fetch_requests: countOf(tools.web_fetch_requests),
    code_execution_requests: countOf(tools.code_execution_requests),
  };
}

const format: LineFormat = {
  usageMarks: ['"usage"'],
  contextMarks: [],
  parse(line, _context, path) {
    const message = fieldsOf(line.message);
    const id = textOf(message.id) ?? textOf(line.requestId) ?? textOf(line.uuid);
    if (line.type !== 'assistant' || !id) return [];
    const usage = fieldsOf(message.usage);
    const session = textOf(line.sessionId) ?? basename(path, '.jsonl');
    const request: Request = {
      id,
      at: timeOf(line.timestamp),
      session,
      cwd: textOf(line.cwd) ?? '',
      copied: line.forkedFrom !== undefined,
      identity: {
        agent: 'claude',
        model: textOf(message.model),
        service_tier: textOf(usage.service_tier),
        speed: textOf(usage.speed),
        inference_geo: textOf(usage.inference_geo),
      },
      usage: usageOf(usage),
    };
    // The advisor tool calls another model, whose tokens the message's own counts leave out.
    const advice = listOf(usage.iterations)
      .map(fieldsOf)
      .filter(({ type }) => type === 'advisor_message')
      .map((iteration, index) => ({
        ...request,
        id: `${id}:advisor:${index}`,
        identity: { agent: 'claude', model: textOf(iteration.model) },
        usage: usageOf(iteration),
      }));
    return [request, ...advice];
  },
};

export const claude: LogReader = {
  agent: 'claude',
  allLogs(environment) {
    const usual = [join(homeOf(environment), '.claude'), join(configHome(environment), 'claude')];
    const folders = environment.CLAUDE_CONFIG_DIR ? [environment.CLAUDE_CONFIG_DIR] : usual;
    return folders.flatMap((folder) => filesUnder(join(folder, 'projects'), TRANSCRIPT));
  },
  logsOf: ({ transcript }) =>
    transcript ? [transcript, ...filesUnder(join(transcript.replace(TRANSCRIPT, ''), 'subagents'), TRANSCRIPT)] : [],
  read: (reading) => readLineLog(format, reading),
};
