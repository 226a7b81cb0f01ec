/** A PermissionRequest hook's input and output. */
import * as v from 'valibot';
import { lenient, parseOrNothing } from '../../../protocol/json.ts';
import type { Answer, AnswerKind } from '../../../protocol/prompts.ts';
import { type PromptContent, renderInput } from '../control.ts';

const questionsSchema = v.object({
  questions: v.pipe(
    v.array(
      v.object({
        question: v.string(),
        multiSelect: lenient(v.boolean()),
        options: v.array(v.object({ label: v.string(), description: lenient(v.string()) })),
      }),
    ),
    v.nonEmpty(),
  ),
});

/** The kinds that are understood well enough to be put into words. Any other is never applied. */
const suggestionSchema = v.variant('type', [
  v.object({
    type: v.literal('addRules'),
    behavior: v.literal('allow'),
    rules: v.array(v.object({ toolName: v.string(), ruleContent: v.optional(v.string()) })),
  }),
  v.object({ type: v.literal('addDirectories'), directories: v.array(v.string()) }),
  v.object({ type: v.literal('setMode'), mode: v.literal('acceptEdits') }),
]);

type Suggestion = v.InferOutput<typeof suggestionSchema>;

export interface PermissionRequest {
  readonly tool_name?: string;
  readonly tool_input?: unknown;
  readonly permission_suggestions?: readonly unknown[];
}

export function contentOf(tool: string | undefined, input: unknown): PromptContent {
  const asked = tool === 'AskUserQuestion' ? parseOrNothing(questionsSchema, input) : undefined;
  if (!asked) return { text: renderInput(input, ['command', 'plan']) };
  const questions = asked.questions.map(({ question, options, multiSelect }) => ({
    question,
    options,
    multiple: multiSelect || undefined,
  }));
  return { text: questions.map(({ question }) => question).join('\n'), questions };
}

function suggestionsOf({ permission_suggestions: suggestions = [] }: PermissionRequest): Suggestion[] {
  return suggestions.flatMap((entry) => parseOrNothing(suggestionSchema, entry) ?? []);
}

function inWords(suggestion: Suggestion): string[] {
  if (suggestion.type === 'setMode') return ['all file edits'];
  if (suggestion.type === 'addDirectories') return suggestion.directories.map((folder) => `access to ${folder}`);
  return suggestion.rules.map(({ toolName, ruleContent }) => (ruleContent ? `${toolName}(${ruleContent})` : toolName));
}

export function answersFor(request: PermissionRequest): { answers: AnswerKind[]; sessionGrant?: string } {
  if (request.tool_name === 'AskUserQuestion') {
    return { answers: contentOf(request.tool_name, request.tool_input).questions ? ['choose', 'deny'] : ['deny'] };
  }
  const sessionGrant = suggestionsOf(request).flatMap(inWords).join(', ');
  return sessionGrant ? { answers: ['allow', 'allow-session', 'deny'], sessionGrant } : { answers: ['allow', 'deny'] };
}

export function denialText({ message }: { message?: string }): string {
  return message || 'The user declined this.';
}

export function decisionFor(request: PermissionRequest, answer: Answer): object {
  const { tool_name: tool, tool_input: input } = request;
  if (answer.kind === 'deny') return { behavior: 'deny', message: denialText(answer) };
  if (answer.kind === 'choose') {
    const chosen = contentOf(tool, input).questions?.map(({ question }, index) => [
      question,
      answer.choices[index]?.join(', '),
    ]);
    return { behavior: 'allow', updatedInput: { ...(input as object), answers: Object.fromEntries(chosen ?? []) } };
  }
  // Claude Code suggests saving some rules to a settings file. Ours end with the session.
  const grants =
    answer.kind === 'allow-session'
      ? suggestionsOf(request).map((entry) => ({ ...entry, destination: 'session' }))
      : undefined;
  // A bare allow is ignored for a tool that always asks.
  return { behavior: 'allow', updatedInput: tool === 'ExitPlanMode' ? input : undefined, updatedPermissions: grants };
}

export function outputFor(request: PermissionRequest, answer: Answer): string {
  return JSON.stringify({
    hookSpecificOutput: { hookEventName: 'PermissionRequest', decision: decisionFor(request, answer) },
  });
}
