/** What a session is called in a picker or on a bar. The result is other people's text: escape it for its target. */

export interface Labelled {
  readonly pid: number;
  readonly cwd: string;
  readonly resolved_name?: string;
  readonly claude?: unknown;
  readonly codex?: { readonly session_id?: string };
  readonly wezterm?: { readonly window_title: string };
}

const THREAD_PREFIX_LENGTH = 2;

export function slugOf(text: string): string {
  return text
    .toLowerCase()
    .replace(/[^a-z0-9]+/g, '-')
    .replace(/^-|-$/g, '');
}

/** `project-name`, unless the name already says which project it is. */
export function labelOf({ pid, cwd, resolved_name, claude, codex, wezterm }: Labelled): string {
  const folder = cwd.split('/').findLast(Boolean) ?? '';
  // Only Claude Code puts its task in the title.
  const title = claude ? wezterm?.window_title : undefined;
  const name = resolved_name || title || codex?.session_id?.slice(0, THREAD_PREFIX_LENGTH);
  if (!name) return folder || `pid ${pid}`;
  const project = slugOf(folder);
  const lowered = name.toLowerCase();
  return !project || lowered === project || lowered.startsWith(`${project}-`) ? name : `${project}-${name}`;
}
