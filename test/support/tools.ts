import { mkdirSync } from 'node:fs';
import { join } from 'node:path';

export const ROOT = join(import.meta.dirname, '../..');
export const PTY = join(ROOT, 'build/tools/pty');
export const PTY_HOST = join(ROOT, 'build/tools/pty-host');
export const STAND_IN = join(ROOT, 'build/tools/stand-in');

/** Vitest's global set-up. */
export async function setup(): Promise<void> {
  const { compile } = await import(join(ROOT, 'scripts/native.mjs'));
  mkdirSync(join(ROOT, 'build/tools'), { recursive: true });
  compile('test/support/pty.c', PTY);
  compile('test/support/pty-host.c', PTY_HOST);
  compile('test/support/stand-in.c', STAND_IN);
}
