/** What was read from each log, so that a repeat run reads only what is new. It holds counts, ids and paths. */
import { createHash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { type PricingIdentity, sameIdentity } from '../pricing/billable.ts';
import { savePrivately } from '../pricing/private-file.ts';
import type { Cursor } from './logs/reader.ts';
import type { Request } from './request.ts';
import { USAGE_KEYS } from './tokens.ts';

/** Raise it when a reader or the layout changes. */
const FORMAT = 2;
/** A session that is at work makes one of these files stale, and not all. */
const SHARDS = 32;
const CHECKSUM_LENGTH = 40;

interface Origin {
  readonly session: string;
  readonly cwd: string;
  readonly identity: PricingIdentity;
  readonly copied?: boolean;
}

/** In columns, which parse several times faster than objects. */
export interface CachedLog {
  readonly version: string;
  readonly cursor: Cursor;
  readonly origins: Origin[];
  readonly ids: string[];
  readonly covers: string[];
  /** Per request: its origin, time and reported cost, then its counts. */
  readonly numbers: number[];
}

const STRIDE = 3 + USAGE_KEYS.length;

export function pack(version: string, cursor: Cursor, requests: readonly Request[]): CachedLog {
  const log: CachedLog = { version, cursor, origins: [], ids: [], covers: [], numbers: [] };
  for (const { id, at, session, cwd, identity, copied, covers = '', usage, reportedUsd = 0 } of requests) {
    const known = log.origins.findLastIndex(
      (it) => it.session === session && it.cwd === cwd && it.copied === copied && sameIdentity(it.identity, identity),
    );
    const origin = known < 0 ? log.origins.push({ session, cwd, identity, copied }) - 1 : known;
    log.ids.push(id);
    log.covers.push(covers);
    log.numbers.push(origin, at, reportedUsd, ...USAGE_KEYS.map((key) => usage[key] ?? 0));
  }
  return log;
}

export function unpack({ origins, ids, covers, numbers }: CachedLog): Request[] {
  return ids.map((id, index) => {
    let next = index * STRIDE;
    const { session, cwd, identity, copied } = origins[numbers[next++] as number] as Origin;
    const [at = 0, reportedUsd] = [numbers[next++], numbers[next++]];
    // In the order of USAGE_KEYS. Spelled out, because this is most of a repeat run.
    const usage = {
      input_tokens: numbers[next++],
      cached_input_tokens: numbers[next++],
      cache_write_input_tokens: numbers[next++],
      cache_write_5m_input_tokens: numbers[next++],
      cache_write_1h_input_tokens: numbers[next++],
      output_tokens: numbers[next++],
      reasoning_output_tokens: numbers[next++],
      total_tokens: numbers[next++],
      web_search_requests: numbers[next++],
      web_fetch_requests: numbers[next++],
      code_execution_requests: numbers[next++],
      unclassified_server_tool_units: numbers[next],
    };
    return { id, at, session, cwd, identity, copied, covers: covers[index], usage, reportedUsd };
  });
}

function checksumOf(body: Buffer | string): string {
  return createHash('sha1').update(`${FORMAT}`).update(body).digest('hex');
}

function shardOf(path: string): number {
  let sum = 0;
  for (let index = 0; index < path.length; index++) sum += path.charCodeAt(index);
  return sum % SHARDS;
}

function loadShard(path: string): Map<string, CachedLog> {
  try {
    const bytes = readFileSync(path);
    const body = bytes.subarray(CHECKSUM_LENGTH);
    const isIntact = bytes.toString('latin1', 0, CHECKSUM_LENGTH) === checksumOf(body);
    return new Map(isIntact ? JSON.parse(body.toString()) : []);
  } catch {
    return new Map();
  }
}

export class UsageCache {
  readonly #shards: { path: string; logs: Map<string, CachedLog>; isChanged: boolean }[];

  constructor(folder: string) {
    this.#shards = Array.from({ length: SHARDS }, (_, index) => {
      const path = join(folder, `${index}.cache`);
      return { path, logs: loadShard(path), isChanged: false };
    });
  }

  get(path: string): CachedLog | undefined {
    return this.#shards[shardOf(path)]?.logs.get(path);
  }

  set(path: string, log: CachedLog): void {
    const shard = this.#shards[shardOf(path)];
    shard?.logs.set(path, log);
    if (shard) shard.isChanged = true;
  }

  save(isKept: (path: string) => boolean): void {
    for (const { path, logs, isChanged } of this.#shards) {
      const kept = [...logs].filter(([log]) => isKept(log));
      if (!isChanged && kept.length === logs.size) continue;
      const body = JSON.stringify(kept);
      savePrivately(path, checksumOf(body) + body);
    }
  }
}
