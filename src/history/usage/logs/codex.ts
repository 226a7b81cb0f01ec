import { basename, dirname, join } from 'node:path';
import { homeOf } from '../../../protocol/paths.ts';
import { textOf } from '../../log/line.ts';
import { type Fields, fieldsOf, timeOf } from '../fields.ts';
import type { Request } from '../request.ts';
import { countOf, withCacheOutOfInput } from '../tokens.ts';
import { bytesAt, type LineFormat, readLineLog, withLog } from './line-log.ts';
import { type Cursor, filesUnder, type LogReader } from './reader.ts';

type Context = Cursor['context'];

const ROLLOUT = /\.jsonl(\.zst)?$/;
const DAY_FOLDER = /\/\d{4}\/\d\d\/\d\d\/[^/]+$/;
const TIME_ORDERED_ID = /^[\da-f]{8}-[\da-f]{4}-7/;
/** A fork writes its inherited lines at once, and no reply comes this fast. */
const REPLAY_MS = 1000;
const HEAD_BYTES = 2048;

const COUNTS = [
  'input_tokens',
  'cached_input_tokens',
  'cache_write_input_tokens',
  'output_tokens',
  'reasoning_output_tokens',
] as const;

const countsOf = (usage: unknown) => COUNTS.map((key) => countOf(fieldsOf(usage)[key]));

function takeMeta({ timestamp }: Fields, meta: Fields, context: Context): void {
  const spawn = fieldsOf(fieldsOf(fieldsOf(meta.source).subagent).thread_spawn);
  const spawner = textOf(meta.parent_thread_id) ?? textOf(spawn.parent_thread_id);
  const [id, parent] = [textOf(meta.id), textOf(meta.forked_from_id) ?? spawner];
  // A fork repeats its ancestors' headers after its own, so the last one names the oldest.
  context.family = parent ?? id;
  if (context.thread) return;
  context.thread = id;
  context.session = spawner ? (textOf(meta.session_id) ?? spawner) : id;
  context.forkedAt = parent && textOf(timestamp);
  context.cwd = textOf(meta.cwd);
  context.provider = textOf(meta.model_provider);
}

function isInherited({ forkedAt, turn = '', thread = '' }: Context, at: number): boolean {
  if (!forkedAt) return false;
  return TIME_ORDERED_ID.test(turn) && TIME_ORDERED_ID.test(thread) ? turn < thread : at < timeOf(forkedAt) + REPLAY_MS;
}

function requestOf(line: Fields, context: Context, path: string, counts: number[]): Omit<Request, 'id'> {
  const payload = fieldsOf(line.payload);
  return {
    at: timeOf(line.timestamp),
    session: context.session ?? basename(path, '.jsonl'),
    cwd: context.cwd ?? '',
    identity: {
      agent: 'codex',
      execution_provider: context.provider,
      model: textOf(payload.model) ?? context.model,
      service_tier: textOf(payload.service_tier) ?? context.tier,
    },
    usage: withCacheOutOfInput(Object.fromEntries(COUNTS.map((key, index) => [key, counts[index]]))),
  };
}

/** A running total names a request within a family of forks, which replay it under new timestamps. */
function totalId({ family }: Context, path: string, total: readonly number[]): string {
  return `${family ?? basename(path)}:${total.join()}`;
}

function fromRecord(line: Fields, record: Fields, context: Context, path: string): Request[] {
  context.hasRecords = 'yes';
  const [id, total] = [textOf(record.response_id), totalId(context, path, countsOf(record.thread_token_usage))];
  const copied = Boolean(context.forkedAt) && (record.thread_id ?? context.thread) !== context.thread;
  const request = requestOf(line, context, path, countsOf(record.usage));
  return [{ ...request, id: id ?? `${context.thread}:${total}`, covers: total, copied }];
}

/** All that older releases write. It repeats whenever only the rate limits have changed. */
function fromRunningTotal(line: Fields, info: Fields, context: Context, path: string): Request[] {
  const total = countsOf(info.total_token_usage);
  if (context.hasRecords || !info.total_token_usage || total.join() === context.total) return [];
  const before = context.total?.split(',').map(Number) ?? [];
  context.total = total.join();
  const growth = total.map((count, index) => Math.max(0, count - (before[index] ?? 0)));
  const request = requestOf(line, context, path, info.last_token_usage ? countsOf(info.last_token_usage) : growth);
  return [{ ...request, id: totalId(context, path, total), copied: isInherited(context, request.at) }];
}

const format: LineFormat = {
  usageMarks: ['"token_usage_record"', '"token_count"'],
  contextMarks: ['"session_meta"', '"turn_context"', '"thread_settings_applied"'],
  parse(line, context, path) {
    const payload = fieldsOf(line.payload);
    if (line.type === 'token_usage_record') return fromRecord(line, payload, context, path);
    if (payload.type === 'token_count') return fromRunningTotal(line, fieldsOf(payload.info), context, path);
    if (line.type === 'session_meta') takeMeta(line, payload, context);
    if (payload.type === 'thread_settings_applied') {
      context.tier = textOf(fieldsOf(payload.thread_settings).service_tier);
    }
    if (line.type === 'turn_context') {
      context.turn = textOf(payload.turn_id);
      context.model = textOf(payload.model);
      context.cwd = textOf(payload.cwd) ?? context.cwd;
    }
    return [];
  },
};

/** By rollout: the threads that its header says it works for. */
const rootsByPath = new Map<string, string[]>();

function rootsOf(path: string): string[] {
  const known = rootsByPath.get(path);
  if (known) return known;
  const head = withLog(path, (fd) => bytesAt(fd, 0, HEAD_BYTES).toString());
  const roots = [...head.matchAll(/"(?:session_id|parent_thread_id)":"([^"]+)"/g)].map(([, id = '']) => id);
  if (head) rootsByPath.set(path, roots);
  return roots;
}

export const codex: LogReader = {
  agent: 'codex',
  allLogs(environment) {
    const home = environment.CODEX_HOME || join(homeOf(environment), '.codex');
    return ['sessions', 'archived_sessions'].flatMap((folder) => filesUnder(join(home, folder), ROLLOUT));
  },
  logsOf({ id, transcript }) {
    if (!transcript) return [];
    // Folders are days, and a child is never older than its root.
    const later = filesUnder(transcript.replace(DAY_FOLDER, ''), /\.jsonl$/).filter(
      (path) => path !== transcript && path >= dirname(transcript),
    );
    return [transcript, ...later.filter((path) => rootsOf(path).includes(id))];
  },
  read(reading) {
    if (reading.path.endsWith('.zst')) throw new Error('it is compressed; unpack it with zstd -d');
    return readLineLog(format, reading);
  },
};
