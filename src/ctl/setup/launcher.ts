/** The script that the units start through. A service's PATH has neither a version manager's Node nor its programs. */
import { realpathSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { shellQuoted } from '../../core/shell.ts';
import { DIST } from '../../protocol/installation.ts';
import { isSameFile } from '../../seams/process/files.ts';
import { lastingFolders } from './installation.ts';

export interface Whereabouts {
  /** The folder that holds the programs. */
  readonly programs: string;
  readonly node: string;
}

/** The folder that nvm, fnm, asdf, mise and Volta give each Node version. */
const VERSION_FOLDER = /(?<=\/)v?\d+\.\d+\.\d+(?=\/)/;

/** Prefers folders that an upgrade keeps: a `bin` to the package itself, and a link to Node to what it leads to. */
export function whereabouts(): Whereabouts {
  const holding = (file: string, folders: readonly string[]) => {
    const folder = folders.find((candidate) => isSameFile(join(candidate, basename(file)), file));
    // fnm puts a link on PATH that lasts only as long as the shell.
    return folder?.includes('/fnm_multishells/') ? realpathSync(folder) : folder;
  };
  const npmBin = join(DIST, '../../../../bin');
  return {
    programs: holding(join(DIST, 'switchboard-ctl'), [npmBin, ...lastingFolders()]) ?? DIST,
    node: holding(process.execPath, lastingFolders()) ?? dirname(process.execPath),
  };
}

/** Shell words for the file, and for its like under every other Node version. */
function inEveryVersion(file: string): string {
  const version = VERSION_FOLDER.exec(file);
  if (!version) return shellQuoted(file);
  const [before, after] = [file.slice(0, version.index), file.slice(version.index + version[0].length)];
  return `${shellQuoted(file)} ${shellQuoted(before)}*${shellQuoted(after)}`;
}

export function launcherScript({ programs, node }: Whereabouts): string {
  return `# Runs a command with Switchboard and its Node on PATH.

# Of the files that exist, the folder of the one installed last goes first on PATH.
prefer_newest() {
  newest=
  for file in "$@"; do
    if [ -x "$file" ] && { [ -z "$newest" ] || [ "$file" -nt "$newest" ]; }; then newest=$file; fi
  done
  [ -z "$newest" ] || PATH=\${newest%/*}:$PATH
}

prefer_newest ${inEveryVersion(join(node, 'node'))}
prefer_newest ${inEveryVersion(join(programs, 'switchboard-ctl'))}
export PATH
exec "$@"
`;
}
