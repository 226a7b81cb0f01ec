/** The questions of `request_user_input`, which a rollout and the server spell alike. */
import * as v from 'valibot';
import { lenient } from '../../../protocol/json.ts';
import type { Choice } from '../../../protocol/prompts.ts';

const optionSchema = v.object({ label: v.string(), description: lenient(v.string()) });

export const questionsSchema = v.pipe(
  v.array(v.object({ id: v.string(), question: v.string(), options: v.nullish(v.array(optionSchema)) })),
  v.nonEmpty(),
);

export function choicesOf(questions: v.InferOutput<typeof questionsSchema>): Choice[] {
  return questions.map(({ question, options }) => ({ question, options: options ?? [] }));
}
