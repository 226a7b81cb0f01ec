/** Where this package is, and how an agent's hook can reach it. */
import { existsSync } from 'node:fs';
import { createRequire } from 'node:module';
import { homedir } from 'node:os';
import { dirname, join } from 'node:path';
import { pathFolders } from '../../seams/agents/install-locations.ts';
import { isSameFile } from '../../seams/process/files.ts';
import type { HookProgram } from './hook-settings.ts';

const CTL = 'switchboard-ctl';

export const DIST = dirname(createRequire(import.meta.url).resolve('#addon'));

/** `npm run` and `npx` add folders that an agent's shell will not have. */
function ctlOnPath(): string | undefined {
  const lasting = pathFolders().filter((folder) => !folder.endsWith('/node_modules/.bin'));
  return lasting.map((folder) => join(folder, CTL)).find((path) => existsSync(path));
}

function unquote(word: string): string {
  const bare = word.startsWith("'") ? word.slice(1, -1).replaceAll("'\\''", "'") : word.replace(/^"|"$/g, '');
  return bare.replace(/^(~|\$HOME|\$\{HOME\})(?=\/)/, () => homedir());
}

export function hookProgram(): HookProgram {
  const own = join(DIST, CTL);
  const onPath = ctlOnPath();
  const quoted = /^[\w@%+=:,./-]+$/.test(own) ? own : `'${own.replaceAll("'", "'\\''")}'`;
  return {
    // The bare name survives upgrades, and suits dotfiles that other machines share.
    word: onPath && isSameFile(onPath, own) ? CTL : quoted,
    works: (word) => (word === CTL ? onPath !== undefined : unquote(word).includes('$') || existsSync(unquote(word))),
  };
}
