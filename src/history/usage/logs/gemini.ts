import { existsSync, readFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { homeOf } from '../../../protocol/paths.ts';
import { textOf } from '../../log/line.ts';
import { fieldsOf, listOf, timeOf } from '../fields.ts';
import { isCountable, type Request } from '../request.ts';
import { countOf, withCacheOutOfInput } from '../tokens.ts';
import { type LineFormat, readLineLog, withLog } from './line-log.ts';
import { type Cursor, filesUnder, type LogReader } from './reader.ts';

const CHAT = /\.jsonl?$/;

function takeHeader(id: string, context: Cursor['context'], path: string): void {
  // A child's chat is in a folder named for its parent.
  const isChild = basename(dirname(path)) !== 'chats';
  const marker = join(path, isChild ? '../../..' : '../..', '.project_root');
  context.session = isChild ? basename(dirname(path)) : id;
  context.cwd = existsSync(marker) ? readFileSync(marker, 'utf8').trim() : undefined;
}

function requestsOf(message: unknown, { session = '', cwd = '' }: Cursor['context']): Request[] {
  const { id, timestamp, model, tokens } = fieldsOf(message);
  const { input, tool, cached, output, thoughts } = fieldsOf(tokens);
  if (typeof id !== 'string') return [];
  const usage = withCacheOutOfInput({
    input_tokens: countOf(input) + countOf(tool),
    cached_input_tokens: countOf(cached),
    output_tokens: countOf(output) + countOf(thoughts),
    reasoning_output_tokens: countOf(thoughts),
  });
  return [{ id, at: timeOf(timestamp), session, cwd, identity: { agent: 'gemini', model: textOf(model) }, usage }];
}

const format: LineFormat = {
  usageMarks: ['"tokens"'],
  contextMarks: ['"sessionId"'],
  parse(line, context, path) {
    if (typeof line.sessionId === 'string') takeHeader(line.sessionId, context, path);
    const messages = [line, ...listOf(line.messages), ...listOf(fieldsOf(line.$set).messages)];
    return messages.flatMap((message) => requestsOf(message, context));
  },
};

export const gemini: LogReader = {
  agent: 'gemini',
  allLogs(environment) {
    const projects = join(environment.GEMINI_CLI_HOME || homeOf(environment), '.gemini/tmp');
    return filesUnder(projects, CHAT, 3).filter((path) => path.slice(projects.length).split('/')[2] === 'chats');
  },
  logsOf: ({ id, transcript }) =>
    transcript ? [transcript, ...filesUnder(join(dirname(transcript), basename(id)), CHAT)] : [],
  async *read(reading) {
    const { path } = reading;
    if (path.endsWith('.jsonl')) return yield* readLineLog(format, reading);
    // Older releases keep a chat as one document.
    const chat = JSON.parse(withLog(path, (fd) => readFileSync(fd, 'utf8')));
    yield format.parse(fieldsOf(chat), {}, path).filter(isCountable);
  },
};
