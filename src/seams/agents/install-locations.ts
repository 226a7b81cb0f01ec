import { homedir } from 'node:os';
import { delimiter, isAbsolute, join } from 'node:path';
import type { Agent } from './agent.ts';

/** A service's PATH has none of the folders that a login shell adds. */
export const HOME_BIN_FOLDERS = ['.local/bin', 'bin', '.npm-global/bin', '.bun/bin', '.nix-profile/bin'];

export function pathFolders(): string[] {
  return (process.env.PATH ?? '').split(delimiter).filter(isAbsolute);
}

/** Where the agent may be installed. Most of these do not exist. */
export function installLocations({ commands, installPaths = [] }: Agent): string[] {
  const home = homedir();
  const folders = [...new Set([...pathFolders(), ...HOME_BIN_FOLDERS.map((folder) => join(home, folder))])];
  return [
    ...commands.flatMap((command) => folders.map((folder) => join(folder, command))),
    ...installPaths.map((path) => join(home, path)),
  ];
}
