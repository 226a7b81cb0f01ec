import type { ChildProcess } from 'node:child_process';
import { randomBytes, randomInt } from 'node:crypto';
import { once } from 'node:events';
import { existsSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { until } from '../../support/wait.ts';
import type { World } from '../../support/world.ts';

export type DesktopKind = 'sway' | 'i3' | 'openbox';

/** A window as the window manager's own tools report it. */
export interface ShownWindow {
  /** The container id on sway and i3, and the X window id on Openbox. */
  id: string;
  title: string;
  focused: boolean;
}

interface TreeNode {
  id: number;
  name: string;
  focused: boolean;
  pid?: number;
  window?: number | null;
  nodes: TreeNode[];
  floating_nodes: TreeNode[];
}

type Variables = Record<string, string>;

const START_TIMEOUT_MS = 60_000;

function windowsIn(node: TreeNode): ShownWindow[] {
  if (node.pid || node.window) return [{ id: String(node.id), title: node.name, focused: node.focused }];
  return [...node.nodes, ...node.floating_nodes].flatMap(windowsIn);
}

async function end(child: ChildProcess | undefined, signal: NodeJS.Signals): Promise<void> {
  if (child?.kill(signal)) await once(child, 'exit');
}

/** A real window manager with no screen, in a world's runtime folder. Call `stop` to leave no X socket behind. */
export class Desktop {
  readonly kind: DesktopKind;
  /** The variables that a program started on this desktop has, on top of the world's. They change on a restart. */
  readonly env: Variables = { LIBGL_ALWAYS_SOFTWARE: '1' };
  readonly #world: World;
  readonly #runtime: string;
  #server: ChildProcess | undefined;
  #manager: ChildProcess | undefined;
  #log = '';

  static async start(world: World, kind: DesktopKind): Promise<Desktop> {
    const desktop = new Desktop(world, kind);
    await desktop.start();
    return desktop;
  }

  /** Starts nothing yet, but an X desktop already has its `DISPLAY`. */
  constructor(world: World, kind: DesktopKind) {
    this.kind = kind;
    this.#world = world;
    this.#runtime = world.env.XDG_RUNTIME_DIR ?? '';
    if (kind === 'sway') return;
    // The folder of X sockets is shared with real displays, and Xvfb's own choice would replace one of theirs.
    do this.env.DISPLAY = `:${randomInt(1000, 50_000)}`;
    while (existsSync(this.#displaySocket));
    this.env.XAUTHORITY = world.path(`x11/authority-${this.env.DISPLAY.slice(1)}`);
  }

  /** The name that Switchboard gives it. */
  get backend(): string {
    return this.kind === 'openbox' ? 'x11' : this.kind;
  }

  /** The window manager's process. */
  get pid(): number {
    return this.#manager?.pid ?? 0;
  }

  /** The X server's process. */
  get serverPid(): number | undefined {
    return this.#server?.pid;
  }

  async start(): Promise<void> {
    if (this.kind !== 'sway' && !this.#server) await this.#startXvfb();
    await { sway: () => this.#startSway(), i3: () => this.#startI3(), openbox: () => this.#startOpenbox() }[
      this.kind
    ]();
  }

  /** Kills the window manager. Sway's windows go with it; an X server keeps its own. */
  async crash(): Promise<void> {
    await end(this.#manager, 'SIGKILL');
  }

  async restart(): Promise<void> {
    await this.crash();
    await this.start();
  }

  /** Ends the X server too. `start` brings up a new one on the same display. */
  async stop(): Promise<void> {
    await this.crash();
    if (!this.#server) return;
    await end(this.#server, 'SIGKILL');
    this.#server = undefined;
    rmSync(this.#displaySocket, { force: true });
  }

  spawn(command: string, args: readonly string[] = [], env: Variables = {}) {
    const child = this.#world.spawn(command, args, { env: { ...this.env, ...env } });
    for (const stream of [child.stdout, child.stderr]) {
      stream.on('data', (chunk) => {
        this.#log = `${this.#log}${chunk}`.slice(-4000);
      });
    }
    return child;
  }

  /** Runs a tool on the desktop, and returns its output. Throws if it fails. */
  async run(command: string, ...args: string[]): Promise<string> {
    const { code, stdout, stderr } = await this.#world.run(command, args, { env: this.env });
    if (code !== 0) throw new Error(`${command} ${args.join(' ')}: ${stderr}${stdout}`);
    return stdout;
  }

  async windows(): Promise<ShownWindow[]> {
    if (this.kind !== 'openbox') return windowsIn(JSON.parse(await this.message('-t', 'get_tree')));
    const active = Number(/0x\w+/.exec(await this.run('xprop', '-root', '_NET_ACTIVE_WINDOW'))?.[0]);
    // It fails until the first window opens, and when one closes under it.
    const list = await this.run('wmctrl', '-l').catch(() => '');
    return [...list.matchAll(/^(0x\w+) +\S+ +\S+ (.*)$/gm)].map(([, id, title = '']) => ({
      id: String(Number(id)),
      title,
      focused: Number(id) === active,
    }));
  }

  async focused(): Promise<ShownWindow | undefined> {
    return (await this.windows()).find(({ focused }) => focused);
  }

  async focusedTitle(): Promise<string | undefined> {
    return (await this.focused())?.title;
  }

  /** Waits for a window with this title. */
  window(title: string): Promise<ShownWindow> {
    return this.#until(async () => (await this.windows()).find((window) => window.title === title));
  }

  /** Focuses a window as the person would, behind Switchboard's back. */
  async focus(id: string): Promise<void> {
    await (this.kind === 'openbox' ? this.run('wmctrl', '-ia', id) : this.message(`[con_id=${id}] focus`));
    await this.#until(async () => (await this.focused())?.id === id);
  }

  /** Workspaces count from 1. Openbox has four. */
  async moveToWorkspace(id: string, workspace: number): Promise<void> {
    if (this.kind === 'openbox') await this.run('wmctrl', '-ir', id, '-t', `${workspace - 1}`);
    else await this.message(`[con_id=${id}] move container to workspace number ${workspace}`);
  }

  async showWorkspace(workspace: number): Promise<void> {
    if (this.kind === 'openbox') await this.run('wmctrl', '-s', `${workspace - 1}`);
    else await this.message(`workspace number ${workspace}`);
  }

  /** `swaymsg` or `i3-msg`. */
  message(...args: string[]): Promise<string> {
    return this.run(this.kind === 'sway' ? 'swaymsg' : 'i3-msg', ...args);
  }

  get #displaySocket(): string {
    return `/tmp/.X11-unix/X${this.env.DISPLAY?.slice(1)}`;
  }

  #until<Result>(probe: () => Result | Promise<Result>): Promise<NonNullable<Result>> {
    return until(probe, () => this.#log, START_TIMEOUT_MS);
  }

  async #untilAnswers(ask: () => Promise<string>): Promise<void> {
    await this.#until(() => ask().catch(() => ''));
  }

  async #startXvfb(): Promise<void> {
    const { DISPLAY = '', XAUTHORITY = '' } = this.env;
    await this.run('xauth', 'add', DISPLAY, '.', randomBytes(16).toString('hex'));
    const options = '-displayfd 1 -screen 0 1280x720x24 -nolisten tcp -noreset'.split(' ');
    this.#server = this.spawn('Xvfb', [DISPLAY, '-auth', XAUTHORITY, ...options]);
    await this.#untilAnswers(() => this.run('xprop', '-root'));
  }

  async #startSway(): Promise<void> {
    for (const name of ['SWAYSOCK', 'I3SOCK', 'WAYLAND_DISPLAY']) delete this.env[name];
    const config = this.#world.write(
      'sway.conf',
      'output * resolution 1280x720\nxwayland disable\nswaybg_command -\nexec echo "$WAYLAND_DISPLAY" > wayland-display\n',
    );
    // Sway refuses to run as root. In this namespace it sees another uid, while everyone else still sees the same user.
    const asUser = ['--user', '--map-user=1000', '--map-group=1000'];
    const headless = { WLR_BACKENDS: 'headless', WLR_RENDERER: 'pixman', WLR_LIBINPUT_NO_DEVICES: '1' };
    const note = this.#world.write('wayland-display', '');
    this.#manager = this.spawn('unshare', [...asUser, 'sway', '-c', config], headless);
    this.env.WAYLAND_DISPLAY = await this.#until(() => readFileSync(note, 'utf8').trim());
    this.env.SWAYSOCK = this.env.I3SOCK = join(this.#runtime, `sway-ipc.1000.${this.pid}.sock`);
    await this.#untilAnswers(() => this.message('-t', 'get_version'));
  }

  async #startI3(): Promise<void> {
    delete this.env.I3SOCK;
    const config = this.#world.write(
      'i3.conf',
      '# i3 config file (v4)\nfont pango:monospace 9\nfocus_follows_mouse no\n',
    );
    this.#manager = this.spawn('i3', ['-c', config]);
    this.env.I3SOCK = join(this.#runtime, `i3/ipc-socket.${this.pid}`);
    await this.#untilAnswers(() => this.message('-t', 'get_version'));
  }

  async #startOpenbox(): Promise<void> {
    // Openbox names itself on the root before it is ready to manage windows, and runs this command after.
    const ready = this.#world.path('openbox-ready');
    rmSync(ready, { force: true });
    this.#manager = this.spawn('openbox', ['--sm-disable', '--startup', `touch ${ready}`]);
    await this.#until(() => existsSync(ready));
  }
}
