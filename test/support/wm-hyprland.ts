import { randomBytes } from 'node:crypto';
import { StandInCompositor, type StandInWindow } from './wm-stand-in.ts';

const FIRST_ADDRESS = 0x5640_f1a2_b000;

/** Hyprland's two sockets: 0.54 with a hyprlang config, or 0.56 with a Lua one. */
export class StandInHyprland extends StandInCompositor {
  readonly backend = 'hyprland';
  config: 'lua' | 'hyprlang' = 'lua';
  noWarps = false;
  pointerMoves = 0;

  async start(): Promise<void> {
    this.env.HYPRLAND_INSTANCE_SIGNATURE = randomBytes(8).toString('hex');
    const folder = `run/hypr/${this.env.HYPRLAND_INSTANCE_SIGNATURE}`;
    await this.listen(this.world.path(`${folder}/.socket.sock`), (socket) => {
      socket.once('data', (request: string) =>
        this.serve(
          request,
          () => this.#answer(request),
          (reply) => socket.end(reply),
        ),
      );
    });
    await this.listen(this.world.path(`${folder}/.socket2.sock`), (socket) => this.subscribers.add(socket));
    this.world.write(`${folder}/hyprland.lock`, `${process.pid}\nwayland-1\n`);
  }

  addressOf({ id }: StandInWindow): string {
    return `0x${(FIRST_ADDRESS + id * 0x3c0).toString(16)}`;
  }

  protected announce(change: string, window?: StandInWindow): void {
    const address = window ? this.addressOf(window).slice(2) : '';
    const { title, workspace } = window ?? {};
    const active = [`activewindow>>${window ? `foot,${title}` : ','}`, `activewindowv2>>${address}`];
    const lines = {
      open: [`openwindow>>${address},${workspace},foot,${title}`],
      close: [`closewindow>>${address}`],
      move: [`movewindow>>${address},${workspace}`, `movewindowv2>>${address},${workspace},${workspace}`],
      title: [
        `windowtitle>>${address}`,
        `windowtitlev2>>${address},${title}`,
        ...(window === this.focused ? active : []),
      ],
      focus: active,
    }[change];
    for (const line of lines ?? []) this.emit(line.replaceAll('\n', ' '));
  }

  #describe(window: StandInWindow) {
    const { pid, title, workspace: id } = window;
    const workspace = { id, name: id < 0 ? 'special:scratchpad' : `${id}` };
    return {
      address: this.addressOf(window),
      mapped: true,
      hidden: false,
      workspace,
      monitor: 0,
      class: 'foot',
      title,
      pid,
    };
  }

  #answer(request: string): string {
    if (request.startsWith('[[BATCH]]')) {
      const commands = request.slice('[[BATCH]]'.length).split(';');
      return commands.map((command) => this.#answer(command.trim())).join('\n\n\n');
    }
    if (request === 'j/clients')
      return JSON.stringify(
        this.windows.map((window) => this.#describe(window)),
        null,
        4,
      );
    if (request === 'j/activewindow') return JSON.stringify(this.focused ? this.#describe(this.focused) : {}, null, 4);
    if (request === 'j/getoption cursor:no_warps') {
      const value = this.config === 'lua' ? { bool: this.noWarps } : { int: Number(this.noWarps) };
      return JSON.stringify({ option: 'cursor:no_warps', ...value, set: false });
    }
    return this.config === 'lua' ? this.#runLua(request) : this.#runHyprlang(request);
  }

  #runLua(request: string): string {
    const address = /^dispatch hl\.dsp\.focus\(\{window="address:(\w+)"\}\)$/.exec(request)?.[1];
    const noWarps = /^eval hl\.config\(\{cursor=\{no_warps=(true|false)\}\}\)$/.exec(request)?.[1];
    if (address) return this.#focusWindow(address) ? 'ok' : 'warning: hl.focus: window not found';
    if (noWarps) return this.#setNoWarps(noWarps);
    return request.startsWith('keyword ')
      ? "keyword can't work with non-legacy parsers. Use eval."
      : "error: ')' expected";
  }

  #runHyprlang(request: string): string {
    const address = /^dispatch focuswindow address:(\w+)$/.exec(request)?.[1];
    const noWarps = /^keyword cursor:no_warps (true|false)$/.exec(request)?.[1];
    if (address) return this.#focusWindow(address) ? 'ok' : 'No such window found';
    if (noWarps) return this.#setNoWarps(noWarps);
    return request.startsWith('dispatch ') ? 'Invalid dispatcher' : 'unknown request';
  }

  #setNoWarps(value: string): string {
    this.noWarps = value === 'true';
    return 'ok';
  }

  #focusWindow(address: string): boolean {
    const window = this.find(address);
    if (window && !this.ignoresFocus) this.setFocus(window);
    if (window && !this.noWarps) this.pointerMoves++;
    return window !== undefined;
  }
}
