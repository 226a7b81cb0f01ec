import { type ProjectEntry, projectAt } from '../../core/project.ts';
import { projectRootOf } from '../../protocol/projects-file.ts';
import type { Track } from './track.ts';

export type FullNames = (track: Pick<Track, 'project' | 'cwd'>) => string | undefined;

/** The log has only the abbreviation. The rest comes from projects.json or, in full detail, from the folder. */
export function fullNamesFrom(entries: ReadonlyMap<string, ProjectEntry>): FullNames {
  const named = [...entries].map(([root, entry]) => projectAt(root, entry));
  return ({ project, cwd }) => {
    const root = cwd && projectRootOf(cwd);
    return root ? projectAt(root, entries.get(root)).full : named.find(({ canonical }) => canonical === project)?.full;
  };
}
