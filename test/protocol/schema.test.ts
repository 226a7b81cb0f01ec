import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import Ajv from 'ajv';
import { expect } from 'vitest';
import { stateSchemaText } from '../../scripts/state-schema.ts';
import { StandInClaude } from '../support/stand-in-claude.ts';
import { live, test } from '../support/test.ts';
import { ROOT } from '../support/tools.ts';

const published = readFileSync(join(ROOT, 'docs/state.schema.json'), 'utf8');

test('the published JSON Schema is the one that `npm run schema` writes', () => {
  expect(published).toBe(stateSchemaText());
});

test('docs/state-schema.md names every key', () => {
  const page = readFileSync(join(ROOT, 'docs/state-schema.md'), 'utf8');
  const keys = new Set();
  JSON.parse(published, (key, value) => {
    if (key === 'properties') for (const name of Object.keys(value)) keys.add(name);
    return value;
  });
  expect(keys).toContain('status_since');
  expect([...keys].filter((key) => !page.includes(`\`${key}\``))).toEqual([]);
});

live('a real state.json fits the schema, with its keys in wire order', async ({ world }) => {
  const claude = await StandInClaude.launch(world, { command: 'claude -p' });
  await claude.hook('PermissionRequest', { tool_name: 'Bash', tool_input: { command: 'make' } });
  claude.record({ status: 'waiting', name: 'named', entrypoint: 'sdk-cli' });
  const row = await world.row(claude.pid, { resolved_name: 'named' });
  const validate = new Ajv({ validateFormats: false }).compile(JSON.parse(published));
  expect([validate(world.state()), validate.errors]).toEqual([true, null]);
  const order = Object.keys(JSON.parse(published).properties.sessions.items.properties);
  expect(Object.keys(row)).toEqual(order.filter((key) => key in row));
  expect(Object.keys(world.state())).toEqual(['schema_version', 'sessions', 'updated_at', 'capabilities']);
});
