import { readFileSync, statSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import * as v from 'valibot';
import { parseJsonOrNothing, parseOrNothing } from '../../../protocol/json.ts';
import { homeOf } from '../../../protocol/paths.ts';
import { attempt, listFolder } from '../../process/files.ts';
import type { Environment } from '../../process/proc.ts';

const projectsSchema = v.object({ projects: v.record(v.string(), v.string()) });

export function configFolder(environment: Environment): string {
  return join(environment.GEMINI_CLI_HOME || homeOf(environment), '.gemini');
}

export function projectsFile(config: string): string {
  return join(config, 'projects.json');
}

/** Nothing until Gemini CLI has first run in that folder. */
export function chatsFolder(config: string, cwd: string): string | undefined {
  const text = attempt(() => readFileSync(projectsFile(config), 'utf8')) ?? '';
  const name = parseOrNothing(projectsSchema, parseJsonOrNothing(text))?.projects[cwd];
  return name && join(config, 'tmp', basename(name), 'chats');
}

export function childrenFolder(transcript: string, conversationId: string): string {
  return join(dirname(transcript), conversationId);
}

export function modifiedAt(path: string): number {
  return attempt(() => statSync(path).mtimeMs) ?? 0;
}

export function transcriptsSince(folder: string, since: number): string[] {
  const paths = listFolder(folder).map((name) => join(folder, name));
  return paths.filter((path) => path.endsWith('.jsonl') && modifiedAt(path) >= since);
}
