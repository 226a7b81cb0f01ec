/** What git says of a run's work, for the person who decides on it. */
import { counted, printable } from '../../core/text.ts';
import { unpushedSubmodules } from '../git/leftovers.ts';
import { git } from '../git/run.ts';
import { inspectWorktree, type Worktree } from '../git/worktree.ts';
import { firstOf } from './wording.ts';

const MOST_LISTED = 40;
/** A larger change is better read in the person's own tools. */
export const MOST_QUOTED = { lines: 150, characters: 20_000 };
/** The repository's own settings could otherwise hide a change. */
const PLAIN_DIFF = ['--no-ext-diff', '--no-textconv', '--no-renames', '--ignore-submodules=none'];
/** Not `^`, which also matches after a CR or U+2028 in a changed line, and would hide the rest of it. */
const FILE_HEADERS = /(?<=\n)index [^\n]*\n(--- [^\n]*\n\+\+\+ [^\n]*\n)?/g;

export interface FileChange {
  readonly path: string;
  /** Lines. Not a number in a binary file. */
  readonly added: number;
  readonly removed: number;
}

export async function changesOf({ root, baseBranch }: Worktree, commit: string): Promise<FileChange[]> {
  const output = await git(
    root,
    'diff',
    ...PLAIN_DIFF,
    '--numstat',
    '-z',
    `refs/heads/${baseBranch}...${commit}`,
    '--',
  );
  return output
    .split('\0')
    .filter(Boolean)
    .map((entry) => {
      const [added, removed, ...path] = entry.split('\t');
      return { path: path.join('\t'), added: Number(added), removed: Number(removed) };
    });
}

export function linesIn(changes: readonly FileChange[]): number {
  return changes.reduce((sum, { added, removed }) => sum + added + removed, 0);
}

async function commitsOf({ root, baseBranch }: Worktree, commit: string): Promise<string[]> {
  const range = [commit, '--not', `refs/heads/${baseBranch}`, '--'];
  return (await git(root, 'log', '--no-show-signature', '--format=%h %s', ...range)).split('\n').filter(Boolean);
}

/** A path may hold a line break, and must not pass for two. */
function section(heading: string, items: readonly string[]): string[] {
  return items.length > 0 ? [heading, ...firstOf(items, MOST_LISTED).map((item) => `  ${printable(item)}`)] : [];
}

export function diffOf(root: string, base: string, commit: string): Promise<string> {
  return git(root, 'diff', ...PLAIN_DIFF, '--no-color', `refs/heads/${base}...${commit}`, '--');
}

/** Nothing if it is too long for a card. */
async function patchOf(
  { root, baseBranch }: Worktree,
  commit: string,
  changes: readonly FileChange[],
): Promise<string> {
  if (!(linesIn(changes) <= MOST_QUOTED.lines)) return '';
  const patch = await diffOf(root, baseBranch, commit);
  return patch.length <= MOST_QUOTED.characters ? patch.replace(FILE_HEADERS, '') : '';
}

export async function describeWork(worktree: Worktree, commit: string): Promise<string> {
  const [commits, changes] = await Promise.all([commitsOf(worktree, commit), changesOf(worktree, commit)]);
  const files = changes.map(
    ({ path, added, removed }) => `${path}  ${Number.isNaN(added) ? 'binary' : `+${added} -${removed}`}`,
  );
  return [
    ...section(`${counted(commits.length, 'commit')} on ${worktree.branch}:`, commits),
    ...section(`${counted(files.length, 'file')} changed:`, files),
    (await patchOf(worktree, commit, changes)) ||
      `Read it with: git diff ${worktree.baseBranch}...${commit.slice(0, 12)}`,
  ].join('\n');
}

export interface Losses {
  /** Empty if removing the worktree loses nothing. */
  readonly lines: readonly string[];
  /** Changes whenever what would be lost does. */
  readonly fingerprint: string;
}

/** Ignored files count too: git removes them without a word, and one may be a `.env`. */
export async function lossesIn(worktree: Worktree): Promise<Losses> {
  const { exists, head, ahead, dirty } = await inspectWorktree(worktree);
  const inTree = async (...args: string[]) => (exists ? git(worktree.path, ...args) : '');
  const [commits, ignored, edits, untracked, submodules] = await Promise.all([
    head && ahead > 0 ? commitsOf(worktree, head).catch(() => []) : [],
    inTree('ls-files', '-z', '--others', '--ignored', '--exclude-standard', '--directory', '--no-empty-directory'),
    inTree('diff', ...PLAIN_DIFF, 'HEAD', '--'),
    inTree('ls-files', '-z', '--others', '--exclude-standard'),
    exists ? unpushedSubmodules(worktree.path) : [],
  ]);
  const unlisted = ahead > commits.length ? [`${counted(ahead - commits.length, 'commit')} off its branch`] : [];
  const lines = [
    ...section(`${counted(ahead, 'commit')} not in ${worktree.baseBranch}:`, [...commits, ...unlisted]),
    ...section('uncommitted changes to:', dirty),
    ...section('unpushed commits in the submodules:', submodules),
    ...section('ignored files:', ignored.split('\0').filter(Boolean)),
  ];
  return { lines, fingerprint: JSON.stringify([head, ahead, dirty, ignored, edits, untracked, submodules]) };
}
