/** The format of a plan: Markdown, with its fields in YAML front matter or in lines under its title. */
import { createRequire } from 'node:module';
import { messageOf } from '../../protocol/errors.ts';

export const MAX_TITLE_LENGTH = 200;
const MAX_FRONT_MATTER_LENGTH = 32 * 1024;
/** More of a line is never a title or a field, and would only slow the patterns. */
const MAX_LINE_LENGTH = 2000;

/** What a file says of itself. */
export interface Declared {
  topic?: string;
  complexity?: string;
  tags?: string;
  project?: string;
  files?: string[];
}

export interface ParsedPlan {
  readonly declared: Declared;
  readonly problem?: string;
  readonly isConflicted?: true;
}

interface Fields {
  readonly values: Map<string, unknown>;
  readonly problem?: string;
}

let library: typeof import('yaml') | undefined;

function yaml(): typeof import('yaml') {
  library ??= createRequire(import.meta.url)('yaml') as typeof import('yaml');
  return library;
}

export function oneLine(text: string): string {
  return text.replace(/\s+/g, ' ').trim().normalize('NFC');
}

export function listOf(value: string | readonly string[]): string[] {
  const items = typeof value === 'string' ? value.split(/[,\n]/) : value;
  return [...new Set(items.map((item) => oneLine(item).replace(/^`(.*)`$/, '$1')).filter(Boolean))];
}

/** Takes `5`, `5/10`, `5 (medium)` and `5 - medium`. */
export function complexityOf(text: string): string | undefined {
  return /^unknown$/i.test(text)
    ? 'Unknown'
    : /^0?(10|[1-9])(?: ?\/ ?10)?(?: \(.*\)| [-–—] \p{L}.*)?$/u.exec(text)?.[1];
}

function readYaml(lines: readonly string[], linesBefore: number): Fields {
  // Pasted text has no-break spaces, which YAML does not take for spaces.
  const source = lines.join('\n').replaceAll('\u00a0', ' ');
  const values = new Map<string, unknown>();
  if (source.length > MAX_FRONT_MATTER_LENGTH) {
    return { values, problem: `the front matter is longer than ${MAX_FRONT_MATTER_LENGTH} characters` };
  }
  try {
    // Every scalar stays text: a title may well be `1.10` or `no`.
    const document = yaml().parseDocument(source, { schema: 'failsafe', prettyErrors: false });
    const [error] = document.errors;
    if (error) {
      const line = linesBefore + source.slice(0, error.pos[0]).split('\n').length;
      return { values, problem: `line ${line}: the front matter is not valid YAML (${error.message.slice(0, 200)})` };
    }
    const map: unknown = document.toJS({ mapAsMap: true });
    if (map && !(map instanceof Map)) return { values, problem: 'the front matter is not lines of `name: value`' };
    for (const [key, value] of map instanceof Map ? map : []) {
      if (typeof key === 'string') values.set(key.toLowerCase(), value);
    }
    return { values };
  } catch (error) {
    return { values, problem: `the front matter is not valid YAML (${messageOf(error)})` };
  }
}

/** A document may also open with a rule. A slip in the first field must not pass for that. */
function isFrontMatter(lines: readonly string[]): boolean {
  const isField = (line = '') => /^\s*["']?[\w-]+["']?\s*:/.test(line);
  const isProse = (line: string) => !line.trim() || line.startsWith('#');
  return isField(lines.find((line) => !isProse(line))) || (!lines.some(isProse) && lines.some((line) => isField(line)));
}

function splitFrontMatter(lines: readonly string[]): Fields & { body: readonly string[] } {
  const start = lines.findIndex((line) => line.trim());
  if (lines[start]?.trim() !== '---') return { values: new Map(), body: lines };
  const end = lines.findIndex((line, index) => index > start && /^(---|\.\.\.)\s*$/.test(line));
  const inside = lines.slice(start + 1, end < 0 ? undefined : end);
  if (!isFrontMatter(inside)) return { values: new Map(), body: lines.slice(start + 1) };
  if (end < 0) return { values: new Map(), body: inside, problem: 'the front matter has no closing `---`' };
  return { ...readYaml(inside, start + 1), body: lines.slice(end + 1) };
}

/** Trimmed, with code blocks and comments blanked. */
function proseOf(lines: readonly string[]): string[] {
  let closing: string | undefined;
  return lines.map((whole) => {
    const line = oneLine(whole.slice(0, MAX_LINE_LENGTH));
    if (closing === undefined && !line.startsWith('<!--')) {
      closing = /^(`{3,}(?=[^`]*$)|~{3,})/.exec(line)?.[0];
      return closing ? '' : line;
    }
    closing ??= '-->';
    if (closing === '-->' ? whole.includes(closing) : line.startsWith(closing)) closing = undefined;
    return '';
  });
}

const HEADING = /^#{1,6} (.+?)(?: #+)?$/;
const FIELD = /^(?:[-*+] )?[*_]{0,2}(complexity|tags|project|files)[*_]{0,2} ?:[*_]{0,2} ?(.*)$/i;
const BULLET = /^[-*+] /;

/** Without the marks of bold or code around it, or around its whole line. */
function unmarked(value: string): string {
  return value.replace(/^(?:\*\*)?([^*]+)\*\*$/, '$1').replace(/^`([^`]+)`$/, '$1');
}

/** The items of the list that follows a line. */
function listAfter(prose: readonly string[], index: number): string[] | undefined {
  const items = [];
  for (
    let at = prose[index + 1] ? index + 1 : index + 2;
    BULLET.test(prose[at] ?? '') && !FIELD.test(prose[at] ?? '');
    at++
  ) {
    const item = prose[at]?.slice(2) ?? '';
    items.push(/^`([^`]+)`/.exec(item)?.[1] ?? item);
  }
  return items.length > 0 ? items : undefined;
}

/** The first heading, and the fields that stand before the first section or in one named Metadata. */
function readBody(lines: readonly string[]): Map<string, unknown> {
  const prose = proseOf(lines);
  const values = new Map<string, unknown>();
  let takesFields = true;
  for (const [index, line] of prose.entries()) {
    const heading = HEADING.exec(line)?.[1] ?? (line && /^=+$/.test(prose[index + 1] ?? '') ? line : undefined);
    const [, name = '', value] = FIELD.exec(line) ?? [];
    if (heading) {
      takesFields = !values.has('title') || /^metadata$/i.test(heading);
      if (!values.has('title')) values.set('title', heading);
    } else if (takesFields && name && !values.get(name.toLowerCase())) {
      values.set(name.toLowerCase(), value ? unmarked(value) : /^(files|tags)$/i.test(name) && listAfter(prose, index));
    }
  }
  return values;
}

const isTextList = (value: unknown): value is string[] =>
  Array.isArray(value) && value.every((item) => typeof item === 'string');

/** Never throws. Whatever can be read counts, and the first fault is named. */
export function parsePlan(text: string): ParsedPlan {
  if (!text.trim()) return { declared: {}, problem: 'the file is empty' };
  const lines = text.split(/\r\n?|\n/);
  const frontMatter = splitFrontMatter(lines);
  const body = readBody(frontMatter.body);
  const problems = frontMatter.problem ? [frontMatter.problem] : [];
  const conflict = lines.findIndex((line) => line.startsWith('<<<<<<< '));
  const isConflicted = conflict >= 0 && proseOf(lines)[conflict] ? true : undefined;
  if (isConflicted) problems.unshift(`line ${conflict + 1}: an unresolved merge conflict`);

  const given = (name: string) => frontMatter.values.get(name) || body.get(name) || '';
  const scalar = (name: string) => {
    const value = given(name);
    if (typeof value === 'string')
      return [...oneLine(value).slice(0, 2 * MAX_TITLE_LENGTH)].slice(0, MAX_TITLE_LENGTH).join('').trim() || undefined;
    return void problems.push(`${name} must be plain text; put it in quotes`);
  };
  const list = (name: string) => {
    const value = given(name);
    if (typeof value === 'string' || isTextList(value)) return value ? listOf(value) : undefined;
    return void problems.push(`${name} must be a list of plain text`);
  };
  const written = scalar('complexity');
  const complexity = written && complexityOf(written);
  if (written && !complexity) problems.push(`complexity must be 1 to 10, or Unknown, not "${written}"`);
  const declared = {
    topic: scalar('title'),
    complexity,
    tags: list('tags')?.join(', '),
    project: scalar('project'),
    files: list('files'),
  };
  return { declared, problem: problems[0], isConflicted };
}

export interface Draft {
  readonly title: string;
  readonly complexity?: string;
  readonly tags?: readonly string[];
  readonly project?: string;
  readonly files?: readonly string[];
  readonly description?: string;
  readonly body?: string;
}

export function renderPlan({ title, complexity, tags, project, files, description, body }: Draft): string {
  const fields = yaml().stringify({ title, complexity, tags, project, files }, { schema: 'failsafe', lineWidth: 0 });
  return `${[`---\n${fields}---`, `# ${title}`, description?.trim(), body?.trimEnd()].filter(Boolean).join('\n\n')}\n`;
}
