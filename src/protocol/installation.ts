/** Where this package is, and which build it is. */
import { existsSync, readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';

export const DIST = dirname(createRequire(import.meta.url).resolve('#addon'));

/** A file that the package carries, like `systemd/switchboard.service`. */
export function packagedText(path: string): string {
  return readFileSync(join(DIST, '..', path), 'utf8');
}

/** Tells apart two installs of one version, as from git. scripts/setup.mjs writes the digest. */
export function installedBuild(): string {
  const digest = join(DIST, '.bundles');
  return existsSync(digest) ? readFileSync(digest, 'utf8').slice(0, 12) : '';
}
