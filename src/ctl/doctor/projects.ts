import { projectsPath, readProjects } from '../../protocol/projects-file.ts';
import type { Finding } from './finding.ts';

export function projectFindings(): Finding[] {
  const subject = 'Project names';
  const { entries, problems } = readProjects();
  if (problems.length > 0) {
    return problems.map((problem) => ({ subject, state: 'fault', message: `${projectsPath()}: ${problem}` }));
  }
  return entries.size > 0 ? [{ subject, state: 'ok', message: `${entries.size} in ${projectsPath()}` }] : [];
}
