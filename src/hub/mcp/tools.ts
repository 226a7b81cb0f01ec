/** The registry's chores as MCP tools. */
import type { StandardSchemaWithJSON, ToolAnnotations } from '@modelcontextprotocol/server';
import * as z from 'zod';
import type { Action } from '../action.ts';
import type { Registry } from '../registry.ts';

interface ToolConfig {
  readonly description: string;
  readonly inputSchema: StandardSchemaWithJSON;
  readonly annotations?: ToolAnnotations;
}

export function toolsOf(registry: Registry): Action[] {
  return registry.list().filter(({ access = 'chore', tool = true }) => tool && access === 'chore');
}

/** Limits that a sensible call never meets, and that a refusal names. */
const UNSAID = ['minLength', 'maxLength', 'pattern', 'minItems', 'maxItems', 'minimum', 'exclusiveMinimum'];

/** Every word of it is in each agent's context, so what tells a model nothing is left out. */
function jsonSchemaOf({ input, readOnly }: Action): Record<string, unknown> {
  const { $schema: _, ...schema } = z.toJSONSchema(
    readOnly ? input : input.safeExtend({ requestId: z.string().optional() }),
    {
      io: 'input',
      unrepresentable: 'any',
      override({ jsonSchema }) {
        for (const key of UNSAID) delete jsonSchema[key];
        if (jsonSchema.maximum === Number.MAX_SAFE_INTEGER) delete jsonSchema.maximum;
        if (jsonSchema.additionalProperties === false) delete jsonSchema.additionalProperties;
        if (!jsonSchema.default) delete jsonSchema.default;
      },
    },
  );
  return schema;
}

const configs = new WeakMap<Action, ToolConfig>();

/** The SDK is told the schema but checks nothing: the registry does, so that the error has its code. */
export function toolConfigOf(action: Action): ToolConfig {
  const known = configs.get(action);
  if (known) return known;
  const schema = jsonSchemaOf(action);
  const jsonSchema = { input: () => schema, output: () => schema };
  const config: ToolConfig = {
    description: action.description,
    inputSchema: { '~standard': { version: 1, vendor: 'switchboard', validate: (value) => ({ value }), jsonSchema } },
    annotations: action.readOnly ? { readOnlyHint: true } : undefined,
  };
  configs.set(action, config);
  return config;
}
