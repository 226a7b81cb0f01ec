/** The pane under the list, while the selected session has a prompt open. */
import type { QueuedPrompt } from '../protocol/prompts.ts';
import type { Page, Reading } from './answering.ts';
import { type Line, span, widthOf, wrap } from './line.ts';

export interface PromptPane {
  readonly lines: readonly Line[];
  readonly page: Page;
}

/** A request can be a whole file, and the pane is drawn at every key and tick. */
let lastQuoted: { text: string; width: number; lines: Line[] } | undefined;

function quoted(text: string, width: number): Line[] {
  if (lastQuoted?.text !== text || lastQuoted.width !== width) {
    lastQuoted = { text, width, lines: wrap(text, width - 4).map((line) => [span('  │ ', 'dim'), span(line)]) };
  }
  return lastQuoted.lines;
}

function body(
  { text, questions, session_grant: grant }: QueuedPrompt,
  { chosen, ticked }: Reading,
  width: number,
): Line[] {
  const question = questions?.[chosen.length];
  if (!question) {
    const granted = grant
      ? wrap(`for the session, also: ${grant}`, width - 2).map((line) => [span(`  ${line}`, 'dim')])
      : [];
    return [...(text ? quoted(text, width) : []), ...granted];
  }
  const options = question.options.flatMap(({ label, description }, index) => {
    const tick = question.multiple ? `[${ticked.includes(label) ? 'x' : ' '}] ` : '';
    const lines = wrap(`${tick}${label}${description ? `: ${description}` : ''}`, width - 6);
    return lines.map(
      (line, row): Line => [span(row === 0 ? `  ${index + 1}`.padEnd(5) : '     ', 'accent'), span(line)],
    );
  });
  return [...quoted(question.question, width), ...options];
}

function keysLine({ answers, questions }: QueuedPrompt, { chosen }: Reading, unseen: number): Line {
  const question = answers.includes('choose') ? questions?.[chosen.length] : undefined;
  const canAllow = unseen === 0;
  const keys: (false | undefined | [string, string])[] = [
    unseen > 0 && ['space', `${unseen} more lines`],
    question && [`1-${Math.min(9, question.options.length)}`, question.multiple ? 'tick' : 'choose'],
    question?.multiple && ['y', 'done'],
    canAllow && answers.includes('allow') && ['y', 'allow'],
    answers.includes('deny') && ['n', 'deny'],
    canAllow && answers.includes('allow-session') && ['a', 'allow for the session'],
    answers.length === 0 && ['enter', 'answer it in its terminal'],
  ];
  return keys.flatMap((entry) => (entry ? [span(`  ${entry[0]} `, 'accent'), span(entry[1])] : []));
}

export function promptPane(
  prompt: QueuedPrompt,
  reading: Reading,
  others: number,
  width: number,
  maxHeight: number,
): PromptPane {
  const { session, child, kind, tool, questions = [] } = prompt;
  const asker = `${session.name ?? session.agent}${child ? ` › ${child.name ?? child.id}` : ''}`;
  const progress = questions.length > 1 ? ` ${reading.chosen.length + 1} of ${questions.length}` : '';
  const what = kind === 'user_input' ? `question${progress}` : (tool ?? 'approval');
  const rest = ` · ${asker}${others > 0 ? ` · ${others} more after this` : ''} `;
  const all = body(prompt, reading, width);
  const room = Math.max(1, maxHeight - 2);
  const start = Math.max(0, Math.min(reading.width === width ? reading.scroll : 0, all.length - room));
  const shown = all.slice(start, start + room);
  const unseen = all.length - start - shown.length;
  const rule = '─'.repeat(Math.max(0, width - widthOf(what + rest) - 3));
  return {
    lines: [
      [span('── ', 'dim'), span(what, 'alarm'), span(rest + rule, 'dim')],
      ...shown,
      keysLine(prompt, reading, unseen),
    ],
    page: { width, start, shown: shown.length, unseen },
  };
}
