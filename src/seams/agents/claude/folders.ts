import { existsSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { homeOf } from '../../../protocol/paths.ts';
import { listFolder } from '../../process/files.ts';
import type { Environment } from '../../process/proc.ts';

export function configFolder(environment: Environment, cwd: string): string {
  return resolve(cwd, environment.CLAUDE_CONFIG_DIR || join(homeOf(environment), '.claude'));
}

export function usualTranscriptPath(config: string, cwd: string, conversationId: string): string {
  return join(config, 'projects', cwd.replace(/[^a-zA-Z0-9]/g, '-'), `${conversationId}.jsonl`);
}

/** It is elsewhere if the folder's name was long enough to be shortened, or the conversation began in another. */
export function searchTranscript(config: string, conversationId: string): string | undefined {
  const projects = join(config, 'projects');
  return listFolder(projects)
    .map((project) => join(projects, project, `${conversationId}.jsonl`))
    .find((path) => existsSync(path));
}
