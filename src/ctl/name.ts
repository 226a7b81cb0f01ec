import { statSync } from 'node:fs';
import { type Project, projectAt, slugOf, withProject } from '../core/project.ts';
import { printable } from '../core/text.ts';
import type { Invocation } from '../protocol/command-line.ts';
import { UsageError } from '../protocol/errors.ts';
import { physicalPath, projectRootOf, projectsPath, readProjects } from '../protocol/projects-file.ts';
import { saveProjectEntry } from './setup/project-entry.ts';

interface Action {
  readonly operands?: readonly string[];
  run(invocation: Invocation): string | Promise<string>;
}

function projectOf({ values }: Invocation): Project {
  const root = projectRootOf(physicalPath(values.cwd ?? '.'));
  const { entries, problems } = readProjects();
  for (const problem of problems) console.error(printable(`switchboard-ctl: ${projectsPath()}: ${problem}`));
  return projectAt(root, entries.get(root));
}

/** A mistyped folder would otherwise rename the repository above it. */
function existingRoot(folder: string): string {
  const path = physicalPath(folder);
  if (!statSync(path, { throwIfNoEntry: false })?.isDirectory()) throw new Error(`${path} is not a folder`);
  return projectRootOf(path);
}

const ACTIONS: Readonly<Record<string, Action>> = {
  resolve: {
    run(invocation) {
      const [project, name] = [projectOf(invocation), invocation.values.name];
      return name ? withProject(name, project) : project.canonical;
    },
  },
  abbrev: { run: (invocation) => projectOf(invocation).canonical },
  full: { run: (invocation) => projectOf(invocation).full },
  set: {
    operands: ['DIR', 'ABBREV'],
    async run({ operands: [folder = '', abbreviation = ''] }) {
      const canonical = slugOf(abbreviation);
      if (!canonical) throw new UsageError(`the abbreviation "${abbreviation}" needs a letter or a digit`);
      const root = existingRoot(folder);
      await saveProjectEntry(root, { canonical, aliases: [canonical] });
      return `${root} -> ${canonical}`;
    },
  },
  'set-full': {
    async run({ values }) {
      const full = values.name?.trim();
      if (!full) throw new UsageError('name set-full needs --name');
      const root = existingRoot(values.cwd ?? '.');
      await saveProjectEntry(root, { full });
      return `${root} -> ${full}`;
    },
  },
};

export async function name(invocation: Invocation): Promise<void> {
  const [word = '', ...operands] = invocation.operands;
  const action = Object.hasOwn(ACTIONS, word) ? ACTIONS[word] : undefined;
  if (!action) throw new UsageError(`unknown action "${word}"; use ${Object.keys(ACTIONS).join(', ')}`);
  const expected = action.operands ?? [];
  if (operands.length !== expected.length) {
    throw new UsageError(`name ${word} takes ${expected.join(' and ') || 'only --cwd and --name'}`);
  }
  console.log(printable(await action.run({ ...invocation, operands })));
}
