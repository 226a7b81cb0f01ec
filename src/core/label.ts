/** What a session is called in a picker or on a bar. The result is other people's text: escape it for its target. */
import { folderNameOf, type ProjectEntry, projectAt, withoutProject, withProject } from './project.ts';
import { abbreviateHome } from './text.ts';

export interface Labelled {
  readonly pid: number;
  readonly cwd: string;
  readonly remote?: boolean;
  readonly hostname?: string;
  readonly local_workspace?: number;
  readonly hyprland?: { readonly workspace: string };
  readonly resolved_name?: string;
  readonly claude?: unknown;
  readonly codex?: { readonly session_id?: string };
  readonly wezterm?: { readonly window_title: string };
}

export interface Description {
  readonly label: string;
  /** The name without its project prefix. */
  readonly task: string;
  /** The project's full name. */
  readonly project: string;
}

const THREAD_PREFIX_LENGTH = 2;

/** Puts `host:` before a remote session's name or folder. */
export function withHost({ remote, hostname }: Labelled, text: string): string {
  return remote ? `${hostname}:${text}` : text;
}

/** This machine's home is not another host's. */
export function folderOf(session: Labelled, home: string): string {
  return session.remote ? withHost(session, session.cwd) : abbreviateHome(session.cwd, home);
}

export function workspaceOf({ hyprland, local_workspace }: Labelled): string {
  return hyprland?.workspace || `${local_workspace ?? ''}`;
}

function ownNameOf({ resolved_name, claude, codex, wezterm }: Labelled): string | undefined {
  // Only Claude Code puts its task in the title.
  const title = claude ? wezterm?.window_title : undefined;
  return resolved_name || title || codex?.session_id?.slice(0, THREAD_PREFIX_LENGTH);
}

export function describeSession(session: Labelled, root: string, entry?: ProjectEntry): Description {
  const project = projectAt(root, entry);
  const ownName = ownNameOf(session);
  const name = ownName || folderNameOf(session.cwd) || `pid ${session.pid}`;
  // The project's own folder would only name the project twice.
  const isProjectName = !ownName && session.cwd === root;
  return {
    label: isProjectName ? entry?.canonical || name : withProject(name, project),
    task: withoutProject(name, project),
    project: project.full,
  };
}
