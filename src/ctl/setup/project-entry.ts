/** Changes one entry of projects.json, and leaves every other byte as it was. */
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { ProjectEntry } from '../../core/project.ts';
import { messageOf } from '../../protocol/errors.ts';
import { stateFolder } from '../../protocol/paths.ts';
import { projectsPath, rootOfKey } from '../../protocol/projects-file.ts';
import { Lock, LockHeldError } from '../../seams/process/lock.ts';
import { append, nodeAt, parseDocument, replaceValue } from './json-edit.ts';
import { checkWritable, readUserFile, writeUserFile } from './user-file.ts';

const LOCK_RETRY_MS = 20;
const LOCK_ATTEMPTS = 500;

const parse = (text: string) => parseDocument(text, { allowTrailingComma: true });

function withValue(text: string, path: readonly string[], value: unknown): string {
  const document = parse(text);
  const existing = nodeAt(document, path);
  if (existing) return replaceValue(text, existing, value);
  const [parentPath, key = ''] = [path.slice(0, -1), path.at(-1)];
  const parent = nodeAt(document, parentPath);
  if (parent?.type === 'object') return append(text, parent, value, key);
  if (parent && parent.type !== 'null') throw new Error(`"${parentPath.at(-1)}" is not an object`);
  return withValue(text, parentPath, { [key]: value });
}

export function withEntry(current: string, root: string, entry: ProjectEntry): string {
  const text = current.trim() === '' ? '{}\n' : current;
  const keys = nodeAt(parse(text), ['projects'])?.children?.map((property) => `${property.children?.[0]?.value}`);
  const key = keys?.findLast((spelling) => rootOfKey(spelling) === root) ?? root;
  return Object.entries(entry).reduce(
    (edited, [field, value]) => withValue(edited, ['projects', key, field], value),
    text,
  );
}

/** Held until this process ends, so that two commands at once do not lose one another's entry. */
async function holdLock(): Promise<void> {
  const lock = new Lock(join(stateFolder(), 'projects.lock'));
  for (let attempt = 1; ; attempt++) {
    try {
      return lock.hold();
    } catch (error) {
      if (!(error instanceof LockHeldError)) throw error;
      if (attempt === LOCK_ATTEMPTS) throw new Error(`${error.message} is changing it`);
      await sleep(LOCK_RETRY_MS);
    }
  }
}

export async function saveProjectEntry(root: string, entry: ProjectEntry): Promise<void> {
  const path = projectsPath();
  try {
    await holdLock();
    const current = readUserFile(path);
    const text = withEntry(current ?? '', root, entry);
    checkWritable(path);
    writeUserFile(path, current, text);
  } catch (cause) {
    throw new Error(`${path} is left untouched: ${messageOf(cause)}`, { cause });
  }
}
