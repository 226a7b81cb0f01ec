import { statSync } from 'node:fs';

export interface Stamp {
  /** Differs after any write. */
  readonly version: string;
  readonly bytes: number;
  readonly bornAt: number;
}

/** Nothing for a log that is not there. A database's newest rows are in the file beside it. */
export function stampOf(path: string): Stamp | undefined {
  const paths = path.endsWith('.jsonl') ? [path] : [path, `${path}-wal`];
  const stats = paths.map((file) => statSync(file, { throwIfNoEntry: false }));
  const version = stats.map((stat) => (stat?.size ? `${stat.ino}:${stat.size}:${stat.mtimeMs}` : '')).join();
  const [log] = stats;
  return log && { version, bytes: log.size, bornAt: log.birthtimeMs };
}
