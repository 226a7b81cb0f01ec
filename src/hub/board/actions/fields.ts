/** What the board's actions have in common. */
import * as z from 'zod';
import { type Action, action, type Route } from '../../action.ts';
import { HubError } from '../../errors.ts';
import { complexityOf, listOf, MAX_TITLE_LENGTH, oneLine } from '../plan-file.ts';

export const name = z.string().min(1).max(200);
export const ids = z.array(name).min(1).max(1000);
export const text = z
  .string()
  .max(1_000_000)
  .refine((value) => !value.includes('\0'), 'must not hold a NUL');
export const path = text.min(1).max(4096);
export const workspaceRoot = path.optional();
export const line = text.max(MAX_TITLE_LENGTH).transform(oneLine);
export const title = line.refine(Boolean, 'must not be empty');
export const list = z.union([text.max(4096), z.array(path).max(200)]).transform(listOf);

export const flag = z
  .union([z.boolean(), z.literal([0, 1, 'true', 'false'])])
  .transform((value) => value === 'true' || Number(value) === 1);

export const complexity = z
  .union([z.string().max(20), z.number()])
  .transform((value) => complexityOf(`${value}`) ?? '')
  .refine(Boolean, 'must be 1 to 10, or Unknown');

/** A plan's id, under either of its names. */
export const planNames = { planId: name.optional(), sessionId: name.optional(), workspaceRoot };

export function idOf({ planId, sessionId }: { planId?: string; sessionId?: string }): string {
  const id = planId ?? sessionId;
  if (id === undefined || (sessionId ?? id) !== id) throw new HubError('BAD_INPUT', 'give one planId');
  return id;
}

/** An action that is reached by its route, and is not worth a tool of its own. */
export function routed<Schema extends z.ZodObject, Output>(
  method: Route['method'],
  path: string,
  definition: Omit<Action<Schema, Output>, 'readOnly' | 'route'> & { readonly readOnly?: boolean },
): Action<Schema, Output> {
  return action({ readOnly: method === 'GET', tool: false, route: { method, path }, ...definition });
}
