/** How an agent can reach this package. */
import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { shellWord } from '../../core/shell.ts';
import { DIST } from '../../protocol/installation.ts';
import { pathFolders } from '../../seams/agents/install-locations.ts';
import { isSameFile } from '../../seams/process/files.ts';
import type { HookProgram } from './hook-settings.ts';
import { HUB_PROGRAM } from './server-entry.ts';

const CTL = 'switchboard-ctl';

/** `npm run` and `npx` add folders that an agent's shell will not have. */
export function lastingFolders(): string[] {
  return pathFolders().filter((folder) => !folder.endsWith('/node_modules/.bin'));
}

function findOnPath(name: string): string | undefined {
  return lastingFolders()
    .map((folder) => join(folder, name))
    .find((path) => existsSync(path));
}

function unquote(word: string): string {
  const bare = word.startsWith("'") ? word.slice(1, -1).replaceAll("'\\''", "'") : word.replace(/^"|"$/g, '');
  return bare.replace(/^(~|\$HOME|\$\{HOME\})(?=\/)/, () => homedir());
}

function programNamed(name: string, own: string, spell: (path: string) => string): HookProgram {
  const onPath = findOnPath(name);
  return {
    // The bare name survives upgrades, and suits dotfiles that other machines share.
    word: onPath && isSameFile(onPath, own) ? name : spell(own),
    works: (word) => (word === name ? onPath !== undefined : unquote(word).includes('$') || existsSync(unquote(word))),
  };
}

export function hookProgram(): HookProgram {
  return programNamed(CTL, join(DIST, CTL), shellWord);
}

/** Agents start an MCP server with no shell. */
export function hubProgram(): HookProgram {
  return programNamed(HUB_PROGRAM, join(DIST, `${HUB_PROGRAM}.js`), (path) => path);
}
