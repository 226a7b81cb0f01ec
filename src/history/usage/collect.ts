/** Every request in the agents' own logs, once. */
import { existsSync } from 'node:fs';
import { messageOf } from '../../protocol/errors.ts';
import { type CachedLog, pack, UsageCache, unpack } from './cache.ts';
import { distinctRequests } from './distinct.ts';
import { continues } from './logs/line-log.ts';
import { type LogReader, newCursor, type Variables } from './logs/reader.ts';
import { type Stamp, stampOf } from './logs/stamp.ts';
import { type Request, RequestSet } from './request.ts';

export interface CollectOptions {
  readonly readers: readonly LogReader[];
  readonly environment: Variables;
  readonly cacheFolder: string;
  progress?(doneBytes: number, totalBytes: number): void;
}

export interface Collection {
  /** Can be gone through once. */
  readonly requests: Iterable<Request>;
  /** Sources that could not be read, and so are missing from the requests. */
  readonly unread: readonly string[];
  /** Costs only time. */
  readonly cacheFault?: string;
}

interface Log extends Stamp {
  readonly reader: LogReader;
  readonly path: string;
}

async function readLog(log: Log, cached: CachedLog | undefined, advanced: (to: number) => void) {
  const { reader, path, version } = log;
  const earlier = cached && continues(path, cached.cursor) ? cached : undefined;
  const cursor = earlier ? structuredClone(earlier.cursor) : newCursor();
  const found = new RequestSet();
  for (const request of earlier ? unpack(earlier) : []) found.add(request);
  for await (const requests of reader.read({ path, cursor })) {
    for (const request of requests) found.add(request);
    advanced(cursor.offset);
  }
  return pack(version, cursor, found.values());
}

export async function collect({ readers, environment, cacheFolder, progress }: CollectOptions): Promise<Collection> {
  const unread: string[] = [];
  const logs: Log[] = [];
  for (const reader of readers) {
    try {
      for (const path of reader.allLogs(environment)) {
        const stamp = stampOf(path);
        if (stamp) logs.push({ ...stamp, reader, path });
      }
    } catch (error) {
      unread.push(`cannot list the logs of ${reader.agent}: ${messageOf(error)}`);
    }
  }
  // Where nothing marks a copy, the older file has the original.
  logs.sort((a, b) => a.bornAt - b.bornAt);

  const cache = new UsageCache(cacheFolder);
  const changed = logs.filter(({ path, version }) => cache.get(path)?.version !== version);
  const totalBytes = changed.reduce((sum, { bytes }) => sum + bytes, 0);
  let doneBytes = 0;
  for (const log of changed) {
    try {
      const advanced = (offset: number) => progress?.(doneBytes + offset, totalBytes);
      cache.set(log.path, await readLog(log, cache.get(log.path), advanced));
    } catch (error) {
      unread.push(`cannot read ${log.path}: ${messageOf(error)}`);
    }
    doneBytes += log.bytes;
  }

  const current = logs.flatMap(({ path, version }) => {
    const log = cache.get(path);
    return log?.version === version ? [log] : [];
  });
  const requests = distinctRequests(current);
  const listed = new Set(logs.map(({ path }) => path));
  try {
    cache.save((path) => listed.has(path) || existsSync(path));
    return { requests, unread };
  } catch (error) {
    return { requests, unread, cacheFault: messageOf(error) };
  }
}
