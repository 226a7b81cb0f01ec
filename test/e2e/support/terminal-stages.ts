/** Real terminals on real desktops, as the conformance suite drives them. */
import { existsSync } from 'node:fs';
import { untilInFront } from '../../support/terminal-conformance.ts';
import { until } from '../../support/wait.ts';
import { Desktop } from './desktop.ts';

abstract class RealStage {
  readonly world;
  readonly desktop: Desktop;
  opened = 0;

  constructor(world, kind) {
    this.world = world;
    this.desktop = new Desktop(world, kind);
  }

  abstract launch(script: string): unknown;

  start() {
    return this.desktop.start();
  }

  stop() {
    return this.desktop.stop();
  }

  /** The lightest terminal that the desktop has. */
  get plain() {
    return this.desktop.kind === 'sway' ? 'foot' : 'xterm';
  }

  openPlain(...command) {
    return this.desktop.spawn(this.plain, [
      ...(this.plain === 'xterm' ? ['-xrm', '*utf8Title: true'] : []),
      '-e',
      ...command,
    ]);
  }

  async open(script, title) {
    await this.launch(script);
    this.opened++;
    await untilInFront(this, { name: title });
  }

  async bringToFront({ name }) {
    await this.desktop.focus((await this.desktop.window(name)).id);
  }

  async lookAway() {
    this.openPlain('sh', '-c', "printf '\\033]2;elsewhere\\007'; exec sleep 600");
    await untilInFront(this, { name: 'elsewhere' });
  }

  frontTitle() {
    return this.desktop.focusedTitle();
  }
}

/** A process for each window. */
export class PlainStage extends RealStage {
  readonly terminal = this.plain;

  launch(script) {
    this.openPlain(script);
  }
}

export class WrappedStage extends RealStage {
  readonly terminal = this.plain;

  launch(script) {
    this.openPlain('script', '-qc', `script -qc ${script} /dev/null`, '/dev/null');
  }
}

export class EditorStage extends RealStage {
  readonly terminal = this.plain;

  launch(script) {
    const followTitle = "call timer_start(50, {-> execute('let &titlestring = b:term_title')}, {'repeat': -1})";
    this.openPlain('nvim', '--clean', '-c', `terminal ${script}`, '-c', 'set title', '-c', followTitle);
  }
}

export class FootServerStage extends RealStage {
  readonly terminal = 'foot';

  async launch(script) {
    const socket = this.world.path('run/foot.sock');
    if (this.opened === 0) this.desktop.spawn('foot', [`--server=${socket}`]);
    await until(() => existsSync(socket));
    this.desktop.spawn('footclient', ['-s', socket, script]);
  }
}

/** One process for all windows. */
export class AlacrittyStage extends RealStage {
  readonly terminal = 'alacritty';

  launch(script) {
    const socket = this.world.path('run/alacritty.sock');
    if (this.opened === 0) return this.desktop.spawn('alacritty', ['--socket', socket, '-e', script]);
    return this.desktop.run('alacritty', 'msg', '-s', socket, 'create-window', '-e', script);
  }
}

/** With no remote control. */
export class SingleKittyStage extends RealStage {
  readonly terminal = 'kitty';

  launch(script) {
    this.desktop.spawn('kitty', ['--single-instance', `--instance-group=${this.world.env.SWITCHBOARD_SCOPE}`, script]);
  }
}

export class KittyStage extends RealStage {
  readonly terminal = 'kitty';
  readonly #address;
  /** What each agent after the first opens in. */
  readonly #types;

  constructor(world, kind, types, isAbstract = false) {
    super(world, kind);
    this.#types = types;
    this.#address = `unix:${isAbstract ? '@' : ''}${world.path('run/kitty')}`;
  }

  remote(...args) {
    return this.desktop.run('kitty', '@', '--to', this.#address, ...args);
  }

  async launch(script) {
    if (this.opened > 0) return this.remote('launch', `--type=${this.#types[this.opened - 1]}`, script);
    this.desktop.spawn('kitty', ['-o', 'allow_remote_control=socket-only', '--listen-on', this.#address, script]);
  }

  async bringToFront({ pid, name }) {
    await this.remote('focus-window', '--match', `pid:${pid}`);
    await super.bringToFront({ name });
  }
}

/** Alpha and beta are splits of one window, and gamma is in another session, whose name is no friend to a format. */
export class TmuxStage extends RealStage {
  readonly terminal = `tmux+${this.plain}`;
  readonly #command;

  constructor(world, kind, program = 'tmux') {
    super(world, kind);
    const config = world.write(
      'tmux.conf',
      'set -g set-titles on\nset -g set-titles-string "#T"\nset -s escape-time 0\n',
    );
    this.#command = [program, '-u', '-f', config, '-S', world.path('odd place/socket')];
  }

  tmux(...args) {
    return this.desktop.run(...this.#command, ...args);
  }

  async launch(script) {
    if (this.opened === 0) return this.openPlain(...this.#command, 'new-session', '-s', 'main', script);
    if (this.opened === 1) return this.tmux('split-window', '-t', 'main:', script);
    const pane = await this.tmux('new-session', '-dPF', '#{pane_id}', '-s', `it's ##{x}; "${this.opened}"`, script);
    return this.tmux('switch-client', '-t', pane.trim());
  }

  async bringToFront({ pid }) {
    const pane = await this.tmux('list-panes', '-a', '-f', `#{==:#{pane_pid},${pid}}`, '-F', '#{pane_id}');
    await this.tmux('switch-client', '-t', pane.trim());
  }
}

/** Alpha and beta are splits of one tab, and gamma has another. */
export class ZellijStage extends RealStage {
  readonly terminal = `zellij+${this.plain}`;

  #layout(script) {
    return this.world.write(`layout-${this.opened}.kdl`, `layout { pane command="${script}"; }\n`);
  }

  action(...args) {
    return this.desktop.run('zellij', '--session', 'work', 'action', ...args);
  }

  launch(script) {
    if (this.opened === 1) return this.action('new-pane', '--', script);
    if (this.opened > 1) return this.action('new-tab', '--layout', this.#layout(script));
    this.world.write(
      '.config/zellij/config.kdl',
      'show_startup_tips false\nshow_release_notes false\nsession_serialization false\n',
    );
    return this.openPlain('zellij', '--session', 'work', '--new-session-with-layout', this.#layout(script));
  }

  /** zellij does not send the title again on a change of tab, so it is asked which pane it shows. */
  async frontTitle() {
    const title = await super.frontTitle();
    if (!title?.startsWith('work') || /[⠀-⣿]/.test(title)) return title;
    return ['alpha', 'beta', 'gamma'][/terminal_(\d+)/.exec(await this.action('list-clients'))?.[1]];
  }

  async bringToFront({ name }) {
    await this.action('go-to-tab', name === 'gamma' ? '2' : '1');
    await this.action('move-focus', name === 'alpha' ? 'up' : 'down');
    await this.action('move-focus', name === 'alpha' ? 'left' : 'right');
  }
}
