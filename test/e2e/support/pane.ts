import { join } from 'node:path';
import { ROOT } from '../../support/tools.ts';
import { sleep, until } from '../../support/wait.ts';
import type { World } from '../../support/world.ts';

export const PROGRAMS = join(ROOT, 'test/e2e/programs/node_modules');

/** A shell in the world's own tmux server, for a real agent CLI. */
export class Pane {
  readonly #world: World;
  #id = '';
  /** What it adds to the world's environment. */
  env: Record<string, string> = {};

  static async open(world: World, cwd: string, env: Record<string, string> = {}): Promise<Pane> {
    if (!process.env.E2E_ISOLATED) throw new Error('real agents run only through `npm run test:e2e`, with no network');
    const pane = new Pane(world);
    pane.env = env;
    const variables = Object.entries({ PS1: '$ ', ...env }).map(([name, value]) => `${name}=${value}`);
    const shell = ['env', ...variables, 'bash', '--norc', '--noprofile'];
    pane.#id = (
      await pane.#tmux('new-session', '-dP', '-F', '#{pane_id}', '-x', '120', '-y', '45', '-c', cwd, ...shell)
    ).trim();
    return pane;
  }

  constructor(world: World) {
    this.#world = world;
  }

  screen(): Promise<string> {
    return this.#tmux('capture-pane', '-p', '-t', this.#id);
  }

  async shows(pattern: RegExp, timeoutMs = 30_000): Promise<void> {
    let screen = '';
    const matches = async () => {
      await sleep(30);
      screen = await this.screen();
      return pattern.test(screen);
    };
    await until(matches, () => `${pattern} on:\n${screen}`, timeoutMs);
  }

  async press(...keys: string[]): Promise<void> {
    await this.#tmux('send-keys', '-t', this.#id, ...keys);
  }

  /** An Enter that comes with the text would be taken for part of a paste. */
  async say(text: string): Promise<void> {
    await this.press('-l', text);
    await sleep(400);
    await this.press('Enter');
  }

  async #tmux(...args: string[]): Promise<string> {
    const socket = join(this.#world.home, 'tmux.sock');
    const { code, stdout, stderr } = await this.#world.run('tmux', ['-u', '-f', '/dev/null', '-S', socket, ...args]);
    if (code !== 0) throw new Error(`tmux ${args.join(' ')}: ${stderr}`);
    return stdout;
  }
}
