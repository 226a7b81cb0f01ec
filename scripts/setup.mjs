// Makes a checkout ready to run: installs dependencies and builds, each only when its inputs have changed.
import { spawnSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { existsSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { compileNative, findCompiler, reportingFailure, root } from './native.mjs';

/** @param {string} path @returns {string[]} */
function filesUnder(path) {
  if (!statSync(path).isDirectory()) return [path];
  return readdirSync(path).flatMap((name) => filesUnder(join(path, name)));
}

/**
 * @param {string} stamp where the inputs' digest is kept
 * @param {string[]} inputs
 * @param {() => unknown} step
 */
async function whenChanged(stamp, inputs, step) {
  const hash = createHash('sha256').update(process.arch);
  for (const file of inputs.flatMap((input) => filesUnder(join(root, input)))) hash.update(readFileSync(file));
  const digest = hash.digest('hex');
  const stampPath = join(root, stamp);
  if (existsSync(stampPath) && readFileSync(stampPath, 'utf8') === digest) return;
  await step();
  writeFileSync(stampPath, digest);
}

function installDependencies() {
  findCompiler(); // Fail before the download, not after it.
  console.error('switchboard: installing dependencies');
  // A global install from git, or `npm pack --dry-run`, runs this with its own settings in the environment.
  const local = ['--global=false', '--location=project', '--dry-run=false', '--prefix', root];
  const args = ['ci', ...local, '--include=dev', '--ignore-scripts', '--no-audit', '--no-fund'];
  const { status, error } = spawnSync('npm', args, { cwd: root, stdio: ['ignore', 2, 2] });
  if (status !== 0) throw new Error(`npm ci failed${error ? `: ${error.message}` : ''}`);
}

await reportingFailure(async () => {
  await whenChanged('node_modules/.installed', ['package-lock.json'], installDependencies);
  await whenChanged('dist/.native', ['native', 'scripts/native.mjs'], compileNative);
  await whenChanged(
    'dist/.bundles',
    ['src', 'integrations', 'scripts/bundle.mjs', 'package.json', 'package-lock.json'],
    async () => {
      const { bundleProduct } = await import('./bundle.mjs');
      await bundleProduct();
    },
  );
});
