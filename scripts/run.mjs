// Runs one of the checkout's TypeScript programs, which Node 20 cannot do by itself: run.mjs FILE [ARGUMENT...]
import { join } from 'node:path';
import { build } from 'esbuild';
import { commonOptions } from './bundle.mjs';
import { root } from './native.mjs';

const [source = ''] = process.argv.splice(2, 1);
// Two folders below the root, like the test support that these programs share.
const outfile = join(root, 'build/programs', `${source.replaceAll('/', '-')}.mjs`);
await build({ ...commonOptions, entryPoints: [source], outfile, packages: 'external' });
await import(outfile);
