import { once } from 'node:events';
import { createServer } from 'node:http';
import { connect, type Socket } from 'node:net';
import { WebSocketServer } from 'ws';

export interface StandInThread {
  id: string;
  path?: string;
  ephemeral?: boolean;
  parentThreadId?: string;
  agentNickname?: string;
  /** Its TUI's. */
  port?: number;
  status?: { type: string; activeFlags?: string[] };
}

interface Message {
  id?: unknown;
  method?: string;
  params?: { threadId?: string; [field: string]: unknown };
}

/** The part of the shared server's protocol that an observer uses. */
export class StandInServer {
  readonly threads = new Map<string, StandInThread>();
  readonly received: Message[] = [];
  connections = 0;
  refuses = false;
  readonly #http = createServer();
  readonly #sockets = new WebSocketServer({ server: this.#http });

  async listen(path: string): Promise<void> {
    this.#sockets.on('connection', (socket) => {
      this.connections++;
      socket.setMaxListeners(0);
      socket.on('message', (data) => {
        const message: Message = JSON.parse(data.toString());
        this.received.push(message);
        const reply = this.refuses ? { error: { code: -1 } } : { result: this.#resultOf(message) };
        if (message.method && message.id) socket.send(JSON.stringify({ id: message.id, ...reply }));
      });
    });
    await once(this.#http.listen(path), 'listening');
  }

  /** A connection that says nothing, for a stand-in TUI to hold. */
  async admit(): Promise<Socket> {
    const socket = connect(`${this.#http.address()}`).on('error', () => {});
    await once(this.#http, 'connection');
    return socket;
  }

  send(message: Message): void {
    for (const socket of this.#sockets.clients) socket.send(JSON.stringify({ emittedAtMs: Date.now(), ...message }));
  }

  setStatus(threadId: string, type: string, ...activeFlags: string[]): void {
    const status = { type, activeFlags };
    Object.assign(this.threads.get(threadId) ?? {}, { status });
    this.send({ method: 'thread/status/changed', params: { threadId, status } });
  }

  /** Resolves once the clients have read all that was sent, and have no more to ask. */
  async quiet(): Promise<void> {
    for (let asked = -1; asked !== this.received.length; ) {
      asked = this.received.length;
      for (const socket of [...this.#sockets.clients, ...this.#sockets.clients]) {
        if (socket.readyState !== socket.OPEN) continue;
        await new Promise((resolve) => socket.once('pong', resolve).once('close', resolve).ping());
      }
    }
  }

  dropClients(): void {
    for (const socket of this.#sockets.clients) socket.terminate();
  }

  close(): void {
    this.dropClients();
    this.#http.close().closeAllConnections();
  }

  #resultOf({ method, params }: Message): object {
    const thread = this.threads.get(params?.threadId ?? '');
    if (method === 'thread/loaded/list') return { data: [...this.threads.keys()], nextCursor: null };
    if (method === 'thread/read') return { thread: { status: { type: 'idle' }, ...thread } };
    if (method !== 'mcpServerStatus/list') return {};
    return { data: thread?.port ? [{ name: 'codex_tui', httpOrigin: `http://127.0.0.1:${thread.port}` }] : [] };
  }
}
