/** The REST routes and their catalog, generated from the actions that have a `route`. */
import type { Context } from 'hono';
import * as z from 'zod';
import { type Action, action } from '../action.ts';
import { HubError } from '../errors.ts';
import type { Registry } from '../registry.ts';

function inputSchemaOf({ input }: Action) {
  const { $schema: _, ...schema } = z.toJSONSchema(input, { io: 'input', unrepresentable: 'any' });
  return schema;
}

export function actionAt(registry: Registry, method: string, path: string): Action {
  const atPath = registry.list().filter(({ route }) => route?.path === path);
  const found = atPath.find(({ route }) => route?.method === method);
  if (found) return found;
  const hint =
    atPath.length > 0
      ? `it takes ${atPath.map(({ route }) => route?.method).join(', ')}`
      : 'GET /catalog lists the routes';
  throw new HubError('NOT_FOUND', `there is no ${method} ${path.slice(0, 200)}; ${hint}`);
}

/** A query string has only text, so a value is a number or a boolean where the field takes no text. */
function typed({ input }: Action, name: string, text: string): unknown {
  const field: z.ZodType | undefined = Object.hasOwn(input.shape, name) ? input.shape[name] : undefined;
  return /^(-?(0|[1-9]\d*)(\.\d+)?|true|false)$/.test(text) && !field?.safeParse(text).success
    ? JSON.parse(text)
    : text;
}

/** The query and the body as one input. Whatever the action does not know is left for its schema to refuse. */
export function inputOf(target: Action, { req }: Context, body: unknown): unknown {
  if (typeof body !== 'object' || body === null || Array.isArray(body))
    throw new HubError('BAD_INPUT', 'the body must be a JSON object');
  const fields = new Map(Object.entries(body));
  for (const [name, text] of new URL(req.url).searchParams) {
    if (fields.has(name)) throw new HubError('BAD_INPUT', `${name.slice(0, 200)} is given twice`);
    fields.set(name, typed(target, name, text));
  }
  return Object.fromEntries(fields);
}

export function envelopeOf({ route }: Action, result: unknown): object {
  const isFields = typeof result === 'object' && !Array.isArray(result) && (route?.method !== 'GET' || route.unwrapped);
  return isFields ? { success: true, ...result } : { success: true, data: result };
}

export function catalogAction(registry: Registry): Action {
  return action({
    name: 'hub_catalog',
    description: 'Every route, with the JSON Schema of its input.',
    input: z.object({}),
    readOnly: true,
    tool: false,
    route: { method: 'GET', path: '/catalog' },
    run: () => ({
      endpoints: registry.list().map((entry) => {
        const { name, description, readOnly, access = 'chore', route } = entry;
        const { method, path } = route ?? { method: 'POST', path: `/actions/${name}` };
        return {
          method,
          path,
          prefix: false,
          action: name,
          description,
          readOnly,
          access,
          input: inputSchemaOf(entry),
        };
      }),
    }),
  });
}
