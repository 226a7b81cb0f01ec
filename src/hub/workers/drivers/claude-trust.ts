/** With --print, Claude Code skips its dialogs and takes rules, hooks and MCP servers from any folder. */
import { readFile } from 'node:fs/promises';
import { dirname, join, resolve } from 'node:path';
import { parseJsonOrNothing } from '../../../protocol/json.ts';
import { homeOf } from '../../../protocol/paths.ts';
import { repositoryRoot } from '../../git/repository.ts';
import type { Launch } from './driver.ts';

type Fields = Record<string, unknown>;

async function fieldsIn(...path: string[]): Promise<Fields> {
  const text = await readFile(join(...path), 'utf8').catch(() => '');
  return Object(parseJsonOrNothing(text.trimStart()));
}

function upwardsFrom(folder: string, last = '/'): string[] {
  return folder === last || folder === '/' ? [folder] : [folder, ...upwardsFrom(dirname(folder), last)];
}

/** Those in any `.mcp.json` at or above the folder, to which none of the settings says yes. */
async function unapprovedServers(cwd: string, settings: readonly Fields[]): Promise<string[]> {
  if (settings.some(({ enableAllProjectMcpServers }) => enableAllProjectMcpServers === true)) return [];
  const approved = settings.flatMap(({ enabledMcpjsonServers }) => enabledMcpjsonServers);
  const files = await Promise.all(upwardsFrom(cwd).map((folder) => fieldsIn(folder, '.mcp.json')));
  return files.flatMap(({ mcpServers }) => Object.keys(Object(mcpServers))).filter((name) => !approved.includes(name));
}

/** Holds it to what the user has accepted in those dialogs: for the folder, its repository, or a folder between. */
export async function trustArguments({ cwd, environment }: Launch): Promise<string[]> {
  const [home, configured] = [homeOf(environment), environment.CLAUDE_CONFIG_DIR];
  const { projects } = await fieldsIn(resolve(cwd, configured || home), '.claude.json');
  const root = await repositoryRoot(cwd).catch(() => undefined);
  const entryOf = (folder: string): Fields => Object(Object(projects)[folder]);
  const own = root === undefined ? [cwd] : [cwd, root];
  if (![...upwardsFrom(cwd, root), ...own].some((folder) => entryOf(folder).hasTrustDialogAccepted === true))
    return ['--setting-sources', 'user'];
  const settings = await Promise.all([
    fieldsIn(resolve(cwd, configured || join(home, '.claude')), 'settings.json'),
    fieldsIn(cwd, '.claude/settings.json'),
    ...own.map((folder) => fieldsIn(folder, '.claude/settings.local.json')),
  ]);
  const unapproved = await unapprovedServers(cwd, [...settings, ...own.map(entryOf)]);
  const deniedMcpServers = unapproved.map((serverName) => ({ serverName }));
  // A --settings would replace any in the user's own command.
  return unapproved.length > 0 ? ['--managed-settings', JSON.stringify({ deniedMcpServers })] : [];
}
