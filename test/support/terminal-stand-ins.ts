/** Terminals on a stand-in Hyprland. The processes, ptys and sockets are real; the protocols are spoken from here. */
import { existsSync, renameSync } from 'node:fs';
import { cliScript, installHost, LineServer, PtyHost } from './pty-host.ts';
import { untilInFront } from './terminal-conformance.ts';
import { until } from './wait.ts';
import { StandInHyprland } from './wm-hyprland.ts';

export abstract class StandInStage {
  readonly world;
  readonly compositor;
  host: PtyHost;
  api: LineServer;

  constructor(world) {
    this.world = world;
    this.compositor = new StandInHyprland(world);
  }

  abstract launch(script: string): Promise<unknown>;

  start() {
    return this.compositor.start();
  }

  stop() {
    this.api?.stop();
    return this.compositor.stop();
  }

  async open(script, title) {
    await this.launch(script);
    await untilInFront(this, { name: title });
  }

  ptyOf({ pid }) {
    return this.host.ptys.find((pty) => pty.pid === pid);
  }

  async lookAway() {
    await this.compositor.open('elsewhere', 1);
  }

  async frontTitle() {
    return this.compositor.focused?.title;
  }

  /** A window of `host` that takes its title from a new pty. */
  async openWindow(host, command) {
    const pty = await host.run(command);
    pty.window = await this.compositor.open(pty.title, host.pid);
    host.onTitle = (retitled) => retitled.window?.retitle(retitled.title);
    return pty;
  }
}

/** A terminal with no interface, and one process for all its windows. */
export class SharedProcessStage extends StandInStage {
  readonly terminal = 'term';

  launch(script) {
    this.host ??= new PtyHost(this.world, 'term');
    return this.openWindow(this.host, script);
  }

  bringToFront(agent) {
    return this.compositor.focus(this.ptyOf(agent).window.address);
  }
}

/** The first two agents are tabs of one window, and the third has another. */
export class WeztermStage extends StandInStage {
  readonly terminal = 'wezterm';
  /** Whether the Lua module is installed. */
  readonly hasMarkers;
  readonly windows = [];
  windowOfPane = (index) => (index < 2 ? 0 : 1);
  workspaceOf = (_window) => 'default';
  failures = 0;

  constructor(world, hasMarkers) {
    super(world);
    this.hasMarkers = hasMarkers;
  }

  async start() {
    await super.start();
    await this.startGui(1);
  }

  async startGui(number) {
    this.world.write('programs/wezterm', cliScript('process.env.WEZTERM_UNIX_SOCKET'), 0o755);
    this.api = new LineServer(({ args }) => this.#answer(args.join(' ')));
    this.socket = this.world.path(`run/wezterm/gui-sock-${number}`);
    this.host = new PtyHost(this.world, 'wezterm-gui', { server: await this.api.listen(this.socket) });
    this.host.onTitle = () => this.#retitle();
  }

  async launch(script) {
    const pty = await this.host.run(script);
    const id = this.windowOfPane(pty.index);
    this.windows[id] ??= { id, ...(await this.compositor.open('wezterm', this.host.pid)) };
    await this.bringToFront(pty);
  }

  async bringToFront(agent) {
    const { address } = this.#activate(this.ptyOf(agent));
    await this.compositor.focus(address);
  }

  /** The one desktop window now holds the agent's workspace. */
  switchWorkspace(agent) {
    const shown = this.windows.find((window) => window?.front);
    const id = this.windowOfPane(this.ptyOf(agent).index);
    this.windows[id] = { ...shown, id };
    if (id !== shown.id) shown.front = undefined;
    this.#activate(this.ptyOf(agent));
  }

  #activate(pty) {
    const window = this.windows[this.windowOfPane(pty.index)];
    window.front = pty;
    this.#retitle();
    return window;
  }

  #retitle() {
    for (const { id, front, retitle } of this.windows.filter((window) => window.front)) {
      const tabs = this.host.ptys.filter(({ index }) => this.windowOfPane(index) === id);
      const position = tabs.length > 1 ? `[${tabs.indexOf(front) + 1}/${tabs.length}] ` : '';
      const markers = ` [sbp:${front.index}] [sbw:${this.host.pid}:${id}]`;
      retitle(this.hasMarkers ? front.title + markers : position + front.title);
    }
  }

  #answer(line) {
    if (this.failures > 0 && this.failures--) return { err: 'failed to connect to Socket', code: 1 };
    const pane = /^cli --no-auto-start activate-pane --pane-id (\d+)$/.exec(line)?.[1];
    if (pane) return this.#activate(this.host.ptys[pane]) && {};
    if (line !== 'cli --no-auto-start list --format json') return { err: 'unexpected argument', code: 2 };
    const panes = this.host.ptys.map(({ index, title, tty }) => {
      const window_id = this.windowOfPane(index);
      // Not what the desktop shows: the title that any of the window's panes set last.
      const window_title = this.host.ptys.findLast((pty) => this.windowOfPane(pty.index) === window_id).title;
      const ids = { window_id, tab_id: index, pane_id: index, workspace: this.workspaceOf(window_id) };
      return { ...ids, title, window_title, tty_name: tty, is_active: true };
    });
    return { out: JSON.stringify(panes) };
  }
}

/** A server whose one client sits in a plain window, which takes the title of the pane in front. */
export abstract class MultiplexerStage extends StandInStage {
  front;
  client;
  outer: PtyHost;

  async attach(name, socket, command = `${installHost(this.world, name)} --attach ${socket}`) {
    this.outer = new PtyHost(this.world, 'term');
    await until(() => existsSync(socket));
    this.client = await this.openWindow(this.outer, command);
    this.host.onTitle = () => this.show(this.front);
  }

  /** Answers when the server's own executable is run as its command-line client. */
  async serveCli(answer) {
    const control = this.world.path('control');
    this.world.write('cli', cliScript(JSON.stringify(control)), 0o755);
    this.api = new LineServer(answer);
    await this.api.listen(control);
  }

  async bringToFront(agent) {
    this.show(this.ptyOf(agent));
    this.outer.pressEnter(this.client);
    await this.compositor.focus(this.client.window.address);
  }

  show(pty) {
    this.front = pty;
    if (pty && this.client) this.client.window.retitle(pty.title);
  }
}

/** zellij 0.44.1 and later, which can focus a pane by its id. */
export class NewZellijStage extends MultiplexerStage {
  readonly terminal = 'zellij+term';
  #name = 'work';

  async start() {
    await super.start();
    await this.serveCli((request) => this.#answer(request));
    this.host = new PtyHost(this.world, 'zellij', { clientSocket: this.#socket });
    await this.attach('zellij', this.#socket);
  }

  async launch(script) {
    await this.bringToFront(await this.host.run(`env ZELLIJ_PANE_ID=${this.host.ptys.length} ${script}`));
  }

  rename(name) {
    const before = this.#socket;
    this.#name = name;
    renameSync(before, this.#socket);
  }

  get #socket() {
    return this.world.path(`run/zellij/contract_version_1/${this.#name}`);
  }

  #answer({ args: [session, , action, pane], env }) {
    if (session !== `--session=${this.#name}` || env.ZELLIJ_SOCKET_DIR !== this.world.path('run/zellij')) {
      return { err: 'Session not found', code: 1 };
    }
    const front = `terminal_${this.front?.index}`;
    if (action === 'list-clients')
      return { out: `CLIENT_ID ZELLIJ_PANE_ID RUNNING_COMMAND\n1         ${front}     claude\n` };
    if (pane === front) return { err: `Pane ${pane} is already focused`, code: 1 };
    this.show(this.host.ptys[pane.replace('terminal_', '')]);
    return {};
  }
}
