import { execFileSync } from 'node:child_process';
import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { World } from './world.ts';

/** A checkout in a scratch home, driven with the real git. */
export class Checkout {
  readonly path: string;
  readonly #world: World;

  /** A new repository with one commit on `main`. */
  static create(world: World, folder = 'repo'): Checkout {
    const checkout = new Checkout(world, world.folder(folder));
    checkout.git('init', '-q', '-b', 'main');
    checkout.git('config', 'user.name', 'Test');
    checkout.git('config', 'user.email', 'test@example.com');
    checkout.commit('README.md', 'A project.\n');
    return checkout;
  }

  constructor(world: World, path: string) {
    this.#world = world;
    this.path = path;
  }

  git(...args: string[]): string {
    return execFileSync('git', args, { cwd: this.path, env: this.#world.env, encoding: 'utf8', stdio: 'pipe' }).trim();
  }

  write(file: string, content: string | Uint8Array): string {
    const path = join(this.path, file);
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, content);
    return path;
  }

  commit(file: string, content = `${file}\n`, message = `Change ${file}`): void {
    this.write(file, content);
    this.git('add', file);
    this.git('commit', '-q', '-m', message);
  }
}
