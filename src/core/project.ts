/** What a project is called, and how that goes with a session's name. */

/** The user's choices for one project, as in projects.json. */
export interface ProjectEntry {
  readonly canonical?: string;
  readonly full?: string;
  readonly aliases?: readonly string[];
}

export interface Project {
  /** The abbreviation that starts a label. Empty for a session with no folder. */
  readonly canonical: string;
  readonly full: string;
  /** A name that starts with one of these already says which project it is. */
  readonly aliases: readonly string[];
}

export function folderNameOf(path: string): string {
  return path.split('/').findLast(Boolean) ?? '';
}

/** Keeps the letters and digits of every script. */
export function slugOf(text: string): string {
  return text
    .toLowerCase()
    .replace(/[^\p{L}\p{M}\p{N}]+/gu, '-')
    .replace(/^-|-$/g, '');
}

function titleOf(folder: string): string {
  const words = folder.split(/[-_. ]+/).filter(Boolean);
  return words.map((word) => word.replace(/^./u, (initial) => initial.toUpperCase())).join(' ');
}

export function projectAt(root: string, entry: ProjectEntry = {}): Project {
  const folder = folderNameOf(root);
  const canonical = entry.canonical || slugOf(folder) || folder;
  return {
    canonical,
    full: entry.full || titleOf(folder) || folder,
    aliases: [canonical, ...(entry.aliases ?? [])].filter(Boolean),
  };
}

/** The length of the longest alias that the name is, or starts with; 0 if there is none. */
function prefixLength(name: string, { aliases }: Project): number {
  const starts = ({ length }: string, index: number) =>
    name.slice(0, length).toLowerCase() === aliases[index]?.toLowerCase() && (name[length] ?? '-') === '-';
  return Math.max(0, ...aliases.filter(starts).map(({ length }) => length));
}

/** `project-name`, unless the name already says which project it is. */
export function withProject(name: string, project: Project): string {
  return prefixLength(name, project) > 0 ? name : [project.canonical, name].filter(Boolean).join('-');
}

export function withoutProject(name: string, project: Project): string {
  const length = prefixLength(name, project);
  return (length > 0 && name.slice(length + 1)) || name;
}
