import { formatAge } from '../core/duration.ts';
import { printable } from '../core/text.ts';
import type { QueuedPrompt } from '../protocol/prompts.ts';

const INDENT = '    ';

/** Indented, so that no line of a request can pass for one of ours. */
function quoted(text: string): string[] {
  return text.split('\n').map((line) => `${INDENT}│ ${line.replaceAll('\t', '  ')}`);
}

function contentLines({ text, questions }: QueuedPrompt): string[] {
  if (!questions) return text ? quoted(text) : [];
  return questions.flatMap(({ question, options, multiple }) => [
    ...quoted(multiple ? `${question} (any of)` : question),
    ...options.map(
      ({ label, description }, index) => `${INDENT}  ${index + 1}. ${label}${description ? `: ${description}` : ''}`,
    ),
  ]);
}

function answerLines({ id, answers, session, session_grant: grant, questions = [] }: QueuedPrompt): string[] {
  if (answers.length === 0) return [`${INDENT}answer it in its terminal: switchboard-ctl focus pid:${session.pid}`];
  const forms = answers.map((answer) =>
    answer === 'choose' ? questions.map(() => '--choose OPTION').join(' ') : answer,
  );
  return [
    `${INDENT}switchboard-ctl answer ${id} ${forms.join(' | ')}`,
    ...(grant ? [`${INDENT}allow-session also allows: ${grant}`] : []),
  ];
}

export function formatPrompts(prompts: readonly QueuedPrompt[], now: number): string {
  const blocks = prompts.map((prompt) => {
    const { id, session, child, kind, tool, since } = prompt;
    const asker = `${session.name ?? session.agent}${child ? ` › ${child.name ?? child.id}` : ''}`;
    const what = kind === 'user_input' ? 'question' : (tool ?? 'approval');
    const heading = [id, asker, what, formatAge(now - Date.parse(since)), session.cwd].join('  ');
    return `${[heading, ...contentLines(prompt), ...answerLines(prompt)].map(printable).join('\n')}\n`;
  });
  return blocks.join('\n') || 'no open prompts\n';
}

export function formatReplies(replies: readonly string[]): string {
  const lines = (reply: string) =>
    reply
      .trim()
      .split(/\r?\n/)
      .map((line) => line.split('\t').map(printable).join('\t'));
  return replies.map((reply) => `${lines(reply).join('\n')}\n`).join('\n---\n\n');
}
