import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import type { Conversation } from '../../../core/session.ts';
import { codeOf } from '../../../protocol/errors.ts';
import type { Request } from '../request.ts';

export type Variables = Readonly<Record<string, string | undefined>>;

/** How far a log has been read. It is plain data, so that a cache can keep it. */
export interface Cursor {
  offset: number;
  /** Of the bytes before the offset, to notice a file that was rewritten. */
  fingerprint: string;
  /** What earlier lines said that later ones rely on. Never content. */
  context: Record<string, string | undefined>;
}

export interface Reading {
  readonly path: string;
  /** Advanced in place. */
  readonly cursor: Cursor;
  /** Hints: a reader may pass over the requests of other conversations, and of earlier times. */
  readonly conversationId?: string;
  readonly since?: number;
}

export interface LogReader {
  readonly agent: string;
  allLogs(environment: Variables): string[];
  /** The logs of one conversation and its children. */
  logsOf(conversation: Conversation, environment: Variables): string[];
  /** What is new since the cursor, in batches that each take a moment. A request may come more than once. */
  read(reading: Reading): AsyncIterable<readonly Request[]>;
}

export function newCursor(): Cursor {
  return { offset: 0, fingerprint: '', context: {} };
}

const MAX_DEPTH = 6;

/** A missing folder has none. Any other failure is thrown, so that it cannot pass for no usage. */
export function filesUnder(folder: string, pattern: RegExp, depth = MAX_DEPTH): string[] {
  try {
    return readdirSync(folder, { withFileTypes: true }).flatMap((entry) => {
      const path = join(folder, entry.name);
      if (pattern.test(entry.name) && !entry.isDirectory()) return [path];
      return depth > 0 && !entry.isFile() ? filesUnder(path, pattern, depth - 1) : [];
    });
  } catch (error) {
    if (codeOf(error) === 'ENOENT' || codeOf(error) === 'ENOTDIR') return [];
    throw error;
  }
}
