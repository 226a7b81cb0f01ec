import { writeFileSync } from 'node:fs';
import { stateSchemaText } from './state-schema.ts';

writeFileSync('docs/state.schema.json', stateSchemaText());
