import { once } from 'node:events';
import { createServer, type Server, type Socket } from 'node:net';
import type { World } from './world.ts';

export interface StandInWindow {
  id: number;
  pid: number;
  title: string;
  workspace: number;
}

/** The windows of a compositor that cannot run without a GPU. A subclass speaks its protocol, on real sockets. */
export abstract class StandInCompositor {
  abstract readonly backend: string;
  readonly env: Record<string, string> = {};
  /** Every request so far, as it was sent. */
  readonly requests: string[] = [];
  windows: StandInWindow[] = [];
  focused: StandInWindow | undefined;
  /** Takes requests to focus and does nothing, as under a fullscreen window that keeps the focus. */
  ignoresFocus = false;
  /** Returns a reply to give in place of the true one. */
  intercept: (request: string) => string | undefined = () => undefined;
  protected readonly world: World;
  protected readonly subscribers = new Set<Socket>();
  readonly #sockets = new Set<Socket>();
  #servers: Server[] = [];
  #heldBack: (() => void)[] | undefined;
  #shownWorkspace = 1;
  #lastId = 0;

  constructor(world: World) {
    this.world = world;
  }

  abstract start(): Promise<void>;
  abstract addressOf(window: StandInWindow): string;
  protected abstract announce(change: 'open' | 'close' | 'move' | 'title' | 'focus', window?: StandInWindow): void;

  async crash(): Promise<void> {
    for (const socket of this.#sockets) socket.destroy();
    await Promise.all(this.#servers.splice(0).map((server) => once(server.close(), 'close')));
    this.windows = [];
    this.focused = undefined;
  }

  stop(): Promise<void> {
    return this.crash();
  }

  freeze(): void {
    this.#heldBack = [];
  }

  thaw(): void {
    const held = this.#heldBack ?? [];
    this.#heldBack = undefined;
    for (const answer of held) answer();
  }

  /** As both compositors do to a reader that falls behind. */
  dropSubscribers(): void {
    for (const socket of this.subscribers) socket.destroy();
  }

  get subscriberCount(): number {
    return this.subscribers.size;
  }

  emit(line: string): void {
    for (const socket of this.subscribers) socket.write(`${line}\n`);
  }

  async open(title: string, pid = 5000 + this.#lastId) {
    const window = { id: ++this.#lastId, pid, title, workspace: this.#shownWorkspace };
    this.windows.push(window);
    this.announce('open', window);
    this.setFocus(window);
    return {
      address: this.addressOf(window),
      pid,
      retitle: async (text: string) => {
        window.title = text;
        this.announce('title', window);
      },
      close: () => {
        this.windows = this.windows.filter((other) => other !== window);
        this.announce('close', window);
        if (this.focused === window) this.#focusShownWorkspace();
      },
    };
  }

  async focus(address: string): Promise<void> {
    this.setFocus(this.find(address));
  }

  async focusedAddress(): Promise<string | undefined> {
    return this.focused && this.addressOf(this.focused);
  }

  async moveToWorkspace(address: string, workspace: number): Promise<void> {
    const window = this.find(address);
    if (!window) throw new Error(`no window ${address}`);
    window.workspace = workspace;
    this.announce('move', window);
  }

  async showWorkspace(workspace: number): Promise<void> {
    this.#shownWorkspace = workspace;
    this.#focusShownWorkspace();
  }

  protected find(address: string): StandInWindow | undefined {
    return this.windows.find((window) => this.addressOf(window) === address);
  }

  protected setFocus(window: StandInWindow | undefined): void {
    if (window === this.focused) return;
    this.focused = window;
    this.#shownWorkspace = window?.workspace ?? this.#shownWorkspace;
    this.announce('focus', window);
  }

  protected async listen(path: string, accept: (socket: Socket) => void): Promise<void> {
    const server = createServer((socket) => {
      this.#sockets.add(socket);
      socket.on('error', () => {});
      socket.on('close', () => {
        this.#sockets.delete(socket);
        this.subscribers.delete(socket);
      });
      accept(socket.setEncoding('utf8').resume());
    });
    this.#servers.push(server);
    await once(server.listen(path), 'listening');
  }

  protected serve(request: string, answer: () => string, send: (reply: string) => void): void {
    this.requests.push(request);
    const respond = () => send(this.intercept(request) ?? answer());
    if (this.#heldBack) this.#heldBack.push(respond);
    else respond();
  }

  #focusShownWorkspace(): void {
    this.setFocus(this.windows.findLast(({ workspace }) => workspace === this.#shownWorkspace));
  }
}
