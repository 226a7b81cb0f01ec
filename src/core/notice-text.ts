/** What a notification says. The result is plain text: escape it for its target. */
import { formatAge } from './duration.ts';
import type { NoticeKind } from './notices.ts';
import type { Attention, TurnFailure } from './session.ts';
import { printable } from './text.ts';

/** One session's news. */
export interface Story {
  readonly kind: NoticeKind;
  readonly label: string;
  readonly agent: string;
  readonly folder: string;
  readonly turnMs?: number;
  readonly failure?: TurnFailure['kind'];
  readonly attention?: Attention;
  readonly tool?: string;
  readonly child?: string;
  /** Prompt content. Left out for a reader that may not have it. */
  readonly request?: string;
  /** The session's other open prompts. */
  readonly more?: number;
}

export interface Wording {
  readonly title: string;
  readonly body: string;
  /** The body begins with the request, and nothing of it is cut, changed or invisible. */
  readonly showsWholeRequest: boolean;
}

/** The smallest common pop-up, mako's default, has four lines of a little more than this many columns. */
const COLUMNS = 32;
const LINES = 4;
/** Servers fold line breaks into spaces, which would change what a command means. */
const LINE_BREAK = ' ↵ ';
const NAME_LENGTH = 24;
const EXCERPT_LENGTH = 80;
const LISTED_NAMES = 4;

/** Words that every server draws as they are: none that is invisible, combines, or runs from right to left. */
const PLAIN_WORD = /^(?:[!-~]|(?=\p{L})[\p{sc=Latin}\p{sc=Greek}\p{sc=Cyrillic}\p{sc=Han}\p{sc=Hira}\p{sc=Kana}])+$/u;

/** Errs on the wide side. */
function widthOf(word: string): number {
  return word.length + word.replace(/[!-~]/g, '').length;
}

function linesNeeded(text: string): number {
  let lines = 0;
  let room = 0;
  for (const width of text.split(' ').map(widthOf)) {
    if (width < room) {
      room -= width + 1;
    } else {
      lines += Math.ceil(width / COLUMNS);
      room = (COLUMNS - (width % COLUMNS)) % COLUMNS;
    }
  }
  return lines;
}

function onOneLine(text: string): string {
  return text.replaceAll('\n', LINE_BREAK);
}

/** Servers fold runs of spaces too, so only single ones pass. */
function fitsWhole(title: string, text: string): boolean {
  if (text.length > COLUMNS * LINES || !text.split(/[ \n]/).every((word) => PLAIN_WORD.test(word))) return false;
  return linesNeeded(title) + linesNeeded(onOneLine(text)) <= LINES;
}

export function clipped(text: string, length: number): string {
  const characters = [...printable(onOneLine(text.slice(0, 2 * length + 2)))];
  return characters.length > length ? `${characters.slice(0, length - 1).join('')}…` : characters.join('');
}

const nameIn = (text: string) => clipped(text, NAME_LENGTH);

function headlineOf({ kind, attention, failure }: Story): string {
  if (kind === 'permission') return attention === 'user_input' ? 'has a question' : 'needs approval';
  if (kind === 'error') return failure === 'auth' ? 'needs a sign-in' : 'has stopped';
  return kind === 'finished' ? 'has finished' : 'can go on';
}

function requestLine({ attention, tool, request }: Story): string {
  if (attention === 'user_input') return request ?? '';
  return [tool, request].filter(Boolean).join(': ');
}

function detailOf(story: Story): string {
  switch (story.kind) {
    case 'permission':
      return requestLine(story);
    case 'error':
      return story.failure === 'auth' ? 'The API refused its credentials' : 'The API cannot be reached';
    case 'finished':
      return `Worked for ${formatAge(story.turnMs ?? 0)}`;
    case 'limit_lifted':
      return 'Its usage limit has lifted';
  }
}

function wordOne(story: Story): Wording {
  const { label, agent, folder, child, more, request } = story;
  const detail = detailOf(story);
  const headline = headlineOf(story);
  const usualTitle = `${nameIn(label)} ${headline}`;
  // A long name gives way, if the line that it frees lets the request be shown whole.
  const titles = [usualTitle, `${clipped(label, COLUMNS - headline.length - 2)} ${headline}`];
  const fitting = titles.find((title) => fitsWhole(title, detail));
  const isWhole = fitting !== undefined;
  const asker = child ? `${agent} (${nameIn(child)})` : agent;
  const lines = [
    isWhole ? onOneLine(detail) : clipped(detail, EXCERPT_LENGTH),
    folder ? `${asker} in ${clipped(folder, EXCERPT_LENGTH)}` : asker,
    more ? `${more} more waiting` : '',
  ];
  return {
    title: fitting ?? usualTitle,
    body: lines.filter(Boolean).join('\n'),
    showsWholeRequest: isWhole && story.kind === 'permission' && !!request,
  };
}

const GROUP_HEADLINES: Readonly<Record<NoticeKind, string>> = {
  permission: 'need you',
  error: 'have stopped',
  finished: 'have finished',
  limit_lifted: 'can go on',
};

/** The stories are all of one kind. */
export function word(stories: readonly [Story, ...Story[]]): Wording {
  const [first] = stories;
  if (stories.length === 1) return wordOne(first);
  const names = stories.slice(0, LISTED_NAMES).map(({ label }) => nameIn(label));
  const rest = stories.length > names.length ? ` and ${stories.length - names.length} more` : '';
  const cause = first.kind === 'limit_lifted' ? 'The usage limit has lifted\n' : '';
  return {
    title: `${stories.length} sessions ${GROUP_HEADLINES[first.kind]}`,
    body: `${cause}${names.join(', ')}${rest}`,
    showsWholeRequest: false,
  };
}
