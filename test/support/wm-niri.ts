import { randomInt } from 'node:crypto';
import type { Socket } from 'node:net';
import { createInterface } from 'node:readline';
import { StandInCompositor, type StandInWindow } from './wm-stand-in.ts';

/** Ids are not the numbers that people see. */
const WORKSPACE_ID_OFFSET = 40;
/** niri answers queries from a copy of its state, which follows an action at the next refresh. */
const REFRESH_MS = 5;

/** The socket of niri 25.11. */
export class StandInNiri extends StandInCompositor {
  readonly backend = 'niri';
  workspaces = [1, 2, 3].map((idx) => ({
    id: WORKSPACE_ID_OFFSET + idx,
    idx,
    name: null as string | null,
    output: 'DP-1',
  }));

  async start(): Promise<void> {
    this.env.NIRI_SOCKET = this.world.path(`run/niri.wayland-1.${randomInt(2, 4_000_000)}.sock`);
    await this.listen(this.env.NIRI_SOCKET, (socket) => {
      const lines = createInterface({ input: socket }).on('error', () => {});
      lines.on('line', (request) =>
        this.serve(
          request,
          () => this.#answer(JSON.parse(request), socket),
          (reply) => socket.write(`${reply}\n`),
        ),
      );
    });
  }

  addressOf({ id }: StandInWindow): string {
    return `${id}`;
  }

  protected announce(change: string, window?: StandInWindow): void {
    if (change === 'focus') this.emit(JSON.stringify({ WindowFocusChanged: { id: window?.id ?? null } }));
    else if (change === 'close') this.emit(JSON.stringify({ WindowClosed: { id: window?.id } }));
    else this.emit(JSON.stringify({ WindowOpenedOrChanged: { window: this.#describe(window) } }));
  }

  #describe(window: StandInWindow | undefined) {
    if (!window) return null;
    const { id, title, pid, workspace } = window;
    const place = { workspace_id: WORKSPACE_ID_OFFSET + workspace, is_focused: window === this.focused };
    return { id, title, app_id: 'foot', pid, ...place, is_floating: false, is_urgent: false };
  }

  #answer(request: string | { Action?: { FocusWindow?: { id: number } } }, socket: Socket): string {
    const windows = this.windows.map((window) => this.#describe(window));
    const { workspaces } = this;
    if (request === 'Windows') return JSON.stringify({ Ok: { Windows: windows } });
    if (request === 'Workspaces') return JSON.stringify({ Ok: { Workspaces: workspaces } });
    if (request === 'FocusedWindow') return JSON.stringify({ Ok: { FocusedWindow: this.#describe(this.focused) } });
    if (request === 'EventStream') {
      this.subscribers.add(socket);
      const opening = [{ Ok: 'Handled' }, { WorkspacesChanged: { workspaces } }, { WindowsChanged: { windows } }];
      return opening.map((message) => JSON.stringify(message)).join('\n');
    }
    const id = typeof request === 'object' ? request.Action?.FocusWindow?.id : undefined;
    if (typeof id !== 'number') return JSON.stringify({ Err: 'error parsing request' });
    // An unknown id is no error.
    const window = this.find(`${id}`);
    if (window && !this.ignoresFocus) setTimeout(() => this.setFocus(window), REFRESH_MS);
    return JSON.stringify({ Ok: 'Handled' });
  }
}
