import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import type { Environment } from '../../process/proc.ts';

export function configFolder(environment: Environment, cwd: string): string {
  return resolve(cwd, environment.CLAUDE_CONFIG_DIR || join(environment.HOME || homedir(), '.claude'));
}

/** Claude Code shortens a longer name with a hash of its own, so the path cannot be derived. */
const MAX_PROJECT_NAME = 200;

export function transcriptPath(config: string, cwd: string, conversationId: string): string | undefined {
  const project = cwd.replace(/[^a-zA-Z0-9]/g, '-');
  return project.length > MAX_PROJECT_NAME ? undefined : join(config, 'projects', project, `${conversationId}.jsonl`);
}

export function childTranscriptPath(transcript: string, childId: string): string {
  return join(transcript.replace(/\.jsonl$/, ''), 'subagents', `agent-${childId}.jsonl`);
}
