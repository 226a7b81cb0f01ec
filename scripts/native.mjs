// Compiles native/ into dist/. It ships in the package, so it may use only runtime dependencies.
import { spawnSync } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { mkdirSync, renameSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';

export const root = join(import.meta.dirname, '..');
export const addonPath = join(root, 'dist/addon.node');
export const relayPath = join(root, 'dist/switchboard-ctl');

/** @returns {string[]} the compiler's command */
export function findCompiler() {
  const candidates = process.env.CC ? [process.env.CC] : ['cc', 'gcc', 'clang'];
  for (const candidate of candidates) {
    const [program = '', ...flags] = candidate.split(/\s+/);
    if (!spawnSync(program, [...flags, '--version']).error) return [program, ...flags];
  }
  throw new Error(
    `a C compiler is needed, and none was found (tried ${candidates.join(', ')}). Install gcc or clang ` +
      '(Debian and Ubuntu: apt install build-essential; Fedora: dnf install gcc; Arch: pacman -S gcc), or set CC.',
  );
}

/**
 * @param {string} source relative to the package
 * @param {string} output
 * @param {string[][]} flagChoices tried in order until one compiles
 */
export function compile(source, output, flagChoices = [[]]) {
  const [program = '', ...compilerFlags] = findCompiler();
  // A running daemon has the old file mapped, so it is replaced, never overwritten.
  const temporary = `${output}.${randomUUID()}`;
  let complaint = '';
  for (const flags of flagChoices) {
    const args = [...compilerFlags, '-O2', '-Wall', '-Wextra', '-s', ...flags, '-o', temporary, join(root, source)];
    const { status, stderr } = spawnSync(program, args, { encoding: 'utf8' });
    if (status === 0) return renameSync(temporary, output);
    complaint = stderr;
  }
  throw new Error(`${program} could not compile ${source}:\n${complaint}`);
}

export function compileNative() {
  const { include_dir: headers } = createRequire(import.meta.url)('node-api-headers');
  mkdirSync(join(root, 'dist'), { recursive: true });
  compile('native/addon.c', addonPath, [['-shared', '-fPIC', `-I${headers}`]]);
  // Static linking starts faster, but not every distribution installs a static libc.
  compile('native/relay.c', relayPath, [['-static'], []]);
}

/** @param {() => unknown} script */
export async function reportingFailure(script) {
  try {
    await script();
  } catch (error) {
    console.error(`switchboard: ${error instanceof Error ? error.message : error}`);
    process.exit(1);
  }
}
