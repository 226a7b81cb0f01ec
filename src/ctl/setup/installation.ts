/** How an agent's hook can reach this package. */
import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { shellWord } from '../../core/shell.ts';
import { DIST } from '../../protocol/installation.ts';
import { pathFolders } from '../../seams/agents/install-locations.ts';
import { isSameFile } from '../../seams/process/files.ts';
import type { HookProgram } from './hook-settings.ts';

const CTL = 'switchboard-ctl';

/** `npm run` and `npx` add folders that an agent's shell will not have. */
export function lastingFolders(): string[] {
  return pathFolders().filter((folder) => !folder.endsWith('/node_modules/.bin'));
}

function ctlOnPath(): string | undefined {
  return lastingFolders()
    .map((folder) => join(folder, CTL))
    .find((path) => existsSync(path));
}

function unquote(word: string): string {
  const bare = word.startsWith("'") ? word.slice(1, -1).replaceAll("'\\''", "'") : word.replace(/^"|"$/g, '');
  return bare.replace(/^(~|\$HOME|\$\{HOME\})(?=\/)/, () => homedir());
}

export function hookProgram(): HookProgram {
  const own = join(DIST, CTL);
  const onPath = ctlOnPath();
  return {
    // The bare name survives upgrades, and suits dotfiles that other machines share.
    word: onPath && isSameFile(onPath, own) ? CTL : shellWord(own),
    works: (word) => (word === CTL ? onPath !== undefined : unquote(word).includes('$') || existsSync(unquote(word))),
  };
}
