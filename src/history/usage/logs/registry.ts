import { claude } from './claude.ts';
import { codex } from './codex.ts';
import { gemini } from './gemini.ts';
import { opencode } from './opencode.ts';
import { pi } from './pi.ts';
import type { LogReader } from './reader.ts';

export const LOG_READERS: readonly LogReader[] = [claude, codex, opencode, pi, gemini];

export function logReaderFor(agent: string | undefined): LogReader | undefined {
  return LOG_READERS.find((reader) => reader.agent === agent);
}
