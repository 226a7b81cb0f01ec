/** What a permission request or a question says, and how it can be answered. */
import type { Answer } from '../../../protocol/prompts.ts';
import { renderInput } from '../control.ts';
import type { WaitContent } from '../plugin-report.ts';
import type { PermissionRequest, QuestionRequest, Request, ToolInput } from './events.ts';

const REPLY = { allow: 'once', 'allow-session': 'always', deny: 'reject' } as const;

function permissionContent(request: PermissionRequest, input: ToolInput | undefined): WaitContent {
  const { permission, patterns = [], always = [], metadata = {} } = request;
  // A diff says all that the tool's input and the list of files do. An MCP tool's request has only its input.
  const { files: _files, ...change } = metadata;
  const fields = metadata.diff ? change : { ...input, ...metadata };
  const isRepeat = patterns.every((pattern) => pattern === '*' || Object.values(fields).includes(pattern));
  const shown = Object.entries({ ...fields, patterns: isRepeat ? undefined : patterns.join('\n') });
  const text = renderInput(Object.fromEntries(shown.filter(([, value]) => value !== undefined)), [
    'command',
    'filepath',
  ]);
  if (always.length === 0) return { text, answers: ['allow', 'deny'] };
  // OpenCode keeps what it calls "always" in memory only.
  const granted = always.map((pattern) => `${permission}(${pattern})`).join(', ');
  const sessionGrant = `${granted}, in all of this project's conversations until OpenCode exits`;
  return { text, answers: ['allow', 'allow-session', 'deny'], sessionGrant };
}

function questionContent({ questions: asked = [] }: QuestionRequest): WaitContent {
  const questions = asked.map(({ question, options, multiple }) => ({ question, options, multiple }));
  const canChoose = questions.length > 0 && questions.every(({ options }) => options?.length > 0);
  const text = questions.map(({ question }) => question).join('\n');
  return { text, questions, answers: canChoose ? ['choose', 'deny'] : ['deny'] };
}

export function contentOf(request: Request, input: ToolInput | undefined): WaitContent {
  return 'permission' in request ? permissionContent(request, input) : questionContent(request);
}

export function routeFor(request: Request, answer: Answer): [url: string, body?: object] {
  const message = answer.kind === 'deny' ? answer.message : undefined;
  if ('permission' in request) {
    if (answer.kind === 'choose') throw new Error('a permission request has nothing to choose');
    return [`/permission/${request.id}/reply`, { reply: REPLY[answer.kind], message }];
  }
  if (answer.kind === 'choose') return [`/question/${request.id}/reply`, { answers: answer.choices }];
  if (!message) return [`/question/${request.id}/reject`];
  // A rejection carries no words, but any question takes an answer of the user's own.
  const answers = request.questions?.map(() => [`Declined to answer: ${message}`]);
  return [`/question/${request.id}/reply`, { answers }];
}
