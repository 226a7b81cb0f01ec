import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { StandInClaude } from '../../support/stand-in-claude.ts';
import { sleep, until } from '../../support/wait.ts';
import type { World } from '../../support/world.ts';
import { Desktop } from './desktop.ts';

export interface Box {
  readonly left: number;
  readonly top: number;
  readonly right: number;
  readonly bottom: number;
}

const PATIENCE_MS = 40_000;

/** A screenshot, and where its colours are. */
export class Picture {
  readonly width: number;
  readonly #pixels: Buffer;

  /** From a binary PPM. */
  constructor(bytes: Buffer) {
    const [header = '', width] = /^P6\s(\d+) \d+\s255\s/.exec(bytes.toString('latin1', 0, 32)) ?? [];
    this.width = Number(width);
    this.#pixels = bytes.subarray(header.length);
  }

  /** The box around every pixel of a colour, like `f38ba8`. */
  find(colour: string): Box | undefined {
    const wanted = Buffer.from(colour, 'hex');
    let box: Box | undefined;
    for (let at = this.#pixels.indexOf(wanted); at >= 0; at = this.#pixels.indexOf(wanted, at + 1)) {
      if (at % 3 !== 0) continue;
      const [x, y] = [(at / 3) % this.width, Math.floor(at / 3 / this.width)];
      box = { left: Math.min(box?.left ?? x, x), right: Math.max(box?.right ?? x, x), top: box?.top ?? y, bottom: y };
    }
    return box;
  }
}

/** Sway in a window of a bare X server, because headless sway has no pointer to click with. */
export class WaybarDesktop extends Desktop {
  readonly #world: World;
  readonly #server: Desktop;

  constructor(world: World) {
    super(world, 'sway');
    this.#world = world;
    this.#server = new Desktop(world, 'openbox');
    // Without these, fuzzel takes its home folder from the password file.
    Object.assign(this.env, { XDG_CONFIG_HOME: world.folder('.config'), XDG_CACHE_HOME: world.folder('.cache') });
  }

  override async start(): Promise<void> {
    await this.#server.start();
    await this.#server.crash();
    await super.start();
    await this.message('focus_follows_mouse no; mouse_warping none');
    const address = `unix:path=${this.#world.path('run/bus')}`;
    this.spawn('dbus-daemon', ['--session', '--nofork', `--address=${address}`]);
    await until(() => existsSync(this.#world.path('run/bus')), undefined, PATIENCE_MS);
    Object.assign(this.env, { DBUS_SESSION_BUS_ADDRESS: address, NO_AT_BRIDGE: '1', GTK_USE_PORTAL: '0' });
  }

  override async stop(): Promise<void> {
    await super.stop();
    await this.#server.stop();
  }

  override spawn(command: string, args: readonly string[] = [], env: Record<string, string> = {}) {
    return super.spawn(command, args, env.WLR_BACKENDS ? { ...env, ...this.#server.env, WLR_BACKENDS: 'x11' } : env);
  }

  /** A stand-in agent in a window of its own, which has its name for a title. The daemon must be running. */
  async openAgent(name: string) {
    const cwd = this.#world.folder(`projects/${name}`);
    this.spawn('foot', ['--title', name, '--working-directory', cwd, 'claude']);
    await this.window(name);
    const bound = () => this.#world.state().sessions.find((session) => session.cwd === cwd && session.hyprland);
    const { pid } = await until(bound, undefined, PATIENCE_MS);
    // Its terminal is foot's, so it speaks through its files alone.
    return new StandInClaude(this.#world, undefined as never, pid, cwd, join(this.#world.home, '.claude'));
  }

  async picture(): Promise<Picture> {
    const path = join(this.#world.home, 'screen.ppm');
    await this.run('grim', '-t', 'ppm', path);
    return new Picture(readFileSync(path));
  }

  /** Waits until a colour is on the screen and has stopped moving. */
  async seen(colour: string): Promise<Box> {
    let last: Box | undefined;
    const settled = async () => {
      const before = last;
      await sleep(100);
      last = (await this.picture()).find(colour);
      return JSON.stringify(before) === JSON.stringify(last) ? last : undefined;
    };
    return until(settled, () => `no #${colour} on the screen`, PATIENCE_MS);
  }

  async vanished(colour: string): Promise<void> {
    await until(async () => !(await this.picture()).find(colour), undefined, PATIENCE_MS);
  }

  /** In two steps, since GTK starts a hover on motion and not on entry. */
  async point({ left, top, right, bottom }: Box): Promise<void> {
    const [x, y] = [Math.round((left + right) / 2), Math.round((top + bottom) / 2)];
    await this.input('mousemove', `${x - 1}`, `${y}`, 'sleep', '0.1', 'mousemove', `${x}`, `${y}`);
  }

  async click(box: Box, button = 1): Promise<void> {
    await this.point(box);
    await this.input('click', `${button}`);
  }

  /** `xdotool`. */
  input(...args: string[]): Promise<string> {
    return this.#server.run('xdotool', ...args);
  }
}
