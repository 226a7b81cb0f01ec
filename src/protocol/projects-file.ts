/** projects.json, which people also edit by hand. */
import { existsSync, readFileSync, realpathSync, statSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, join, resolve } from 'node:path';
import type { ParseError } from 'jsonc-parser';
import * as v from 'valibot';
import type { ProjectEntry } from '../core/project.ts';
import { messageOf } from './errors.ts';
import { configHome, expandHome } from './paths.ts';

export interface ProjectTable {
  /** By root. */
  readonly entries: ReadonlyMap<string, ProjectEntry>;
  /** What could not be read. The rest still counts. */
  readonly problems: readonly string[];
}

const text = v.nullish(v.pipe(v.string(), v.trim()), '');
const entrySchema = v.looseObject({ canonical: text, full: text, aliases: v.nullish(v.array(text), []) });
/** valibot takes a list for an object, and would find no projects in it. */
const notList = v.custom<unknown>((value) => !Array.isArray(value));
const fileSchema = v.looseObject({ projects: v.nullish(v.pipe(notList, v.record(v.string(), v.unknown())), {}) });

export function projectsPath(): string {
  return join(configHome(), 'switchboard/projects.json');
}

/** As the kernel spells a working folder: absolute, with no links and no final slash. */
export function physicalPath(path: string): string {
  const absolute = resolve(expandHome(path));
  return existsSync(absolute) ? realpathSync(absolute) : absolute;
}

/** Nothing for a key that is not an absolute path. */
export function rootOfKey(key: string): string | undefined {
  return /^(\/|~\/|~$)/.test(key) ? physicalPath(key) : undefined;
}

/** The nearest folder upwards that holds `.git`, else the folder itself. */
export function projectRootOf(cwd: string): string {
  for (let folder = cwd; folder !== dirname(folder); folder = dirname(folder)) {
    if (existsSync(join(folder, '.git'))) return folder;
  }
  return cwd;
}

export function parseJsonWithComments(content: string): unknown {
  // Loaded only by those who have the file, and by `require`, which costs megabytes less than `import`.
  const jsonc: typeof import('jsonc-parser') = createRequire(import.meta.url)('jsonc-parser');
  const errors: ParseError[] = [];
  const value = jsonc.parse(content, errors, { allowTrailingComma: true, allowEmptyContent: true });
  const [error] = errors;
  if (!error) return value === undefined ? {} : value;
  const line = content.slice(0, error.offset).split('\n').length;
  throw new Error(`it is not valid JSON in UTF-8 (${jsonc.printParseErrorCode(error.error)} on line ${line})`);
}

function describeIssue([issue]: [v.BaseIssue<unknown>, ...unknown[]]): string {
  return `${v.getDotPath(issue) ?? 'it'} must be ${issue.type === 'custom' ? 'Object' : issue.expected}, not ${issue.received}`;
}

function unknownKeys(value: object, { entries }: { entries: object }): string[] {
  const strangers = Object.keys(value).filter((key) => !Object.hasOwn(entries, key));
  return strangers.map((key) => `"${key}" is ignored: the keys there are ${Object.keys(entries).join(', ')}`);
}

/** Throws if none of it can be used. */
export function parseProjects(content: string): ProjectTable {
  const file = v.safeParse(fileSchema, parseJsonWithComments(content));
  if (!file.success) throw new Error(describeIssue(file.issues));
  const entries = new Map<string, ProjectEntry>();
  const problems = unknownKeys(file.output, fileSchema);
  for (const [key, value] of Object.entries(file.output.projects)) {
    const [root, entry] = [rootOfKey(key), v.safeParse(entrySchema, value)];
    if (root && entry.success) entries.set(root, entry.output);
    const faults = entry.success ? unknownKeys(entry.output, entrySchema) : [describeIssue(entry.issues)];
    problems.push(...(root ? faults.map((fault) => `in "${key}", ${fault}`) : [`"${key}" is not an absolute path`]));
  }
  return { entries, problems };
}

export function readProjects(): ProjectTable {
  try {
    const stat = statSync(projectsPath(), { throwIfNoEntry: false });
    if (!stat) return { entries: new Map(), problems: [] };
    if (!stat.isFile()) throw new Error('it is not a regular file');
    return parseProjects(new TextDecoder('utf-8', { fatal: true }).decode(readFileSync(projectsPath())));
  } catch (error) {
    return { entries: new Map(), problems: [messageOf(error)] };
  }
}
