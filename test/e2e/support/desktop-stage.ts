import { randomUUID } from 'node:crypto';
import { appendFileSync } from 'node:fs';
import { Desktop } from './desktop.ts';

/** A real desktop as the conformance suite drives it. Each window is a terminal that shows a file as it grows. */
export class DesktopStage extends Desktop {
  readonly #world;

  constructor(world, kind) {
    super(world, kind);
    this.#world = world;
  }

  get needsVariables() {
    return this.kind === 'openbox';
  }

  async open(title) {
    const name = randomUUID();
    const feed = this.#world.write(`feeds/${name}`, '');
    const show = ['tail', '-f', feed];
    const terminal =
      this.kind === 'sway'
        ? this.spawn('foot', ['-T', name, ...show])
        : this.spawn('xterm', ['-T', name, '-xrm', '*utf8Title: true', '-e', ...show]);
    const setTitle = (text) => {
      appendFileSync(feed, `\x1b]2;${text}\x07`);
      return this.window(text);
    };
    // A window manager can miss a title that is set while it is taking the window on.
    const { id } = await this.window(name);
    await setTitle(title);
    return { address: id, pid: terminal.pid, retitle: setTitle, close: () => terminal.kill('SIGKILL') };
  }

  async focusedAddress() {
    return (await this.focused())?.id;
  }

  /** Under Openbox it is the X server that answers listings. */
  freeze() {
    process.kill(this.kind === 'openbox' ? this.serverPid : this.pid, 'SIGSTOP');
  }

  thaw() {
    process.kill(this.kind === 'openbox' ? this.serverPid : this.pid, 'SIGCONT');
  }
}
