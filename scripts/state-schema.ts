import { toJsonSchema } from '@valibot/to-json-schema';
import { snapshotSchema } from '../src/protocol/snapshot.ts';

export function stateSchemaText(): string {
  const { $schema, ...body } = toJsonSchema(snapshotSchema);
  return `${JSON.stringify({ $schema, title: 'Switchboard state.json', ...body }, null, 2)}\n`;
}
