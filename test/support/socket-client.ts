import { once } from 'node:events';
import { createConnection, type Socket } from 'node:net';
import { until } from './wait.ts';

/** Speaks the socket's protocol by hand, as another program would. */
export class SocketClient {
  readonly socket: Socket;
  #text = '';
  #taken = 0;

  static async connect(path: string): Promise<SocketClient> {
    const client = new SocketClient(createConnection(path));
    await once(client.socket, 'connect');
    return client;
  }

  constructor(socket: Socket) {
    this.socket = socket.setEncoding('utf8').on('error', () => {});
    socket.on('data', (text) => {
      this.#text += text;
    });
  }

  lines(): string[] {
    return this.#text.split('\n').slice(0, -1);
  }

  send(request: unknown): void {
    this.socket.write(`${JSON.stringify(request)}\n`);
  }

  async next() {
    return JSON.parse(await until(() => this.lines()[this.#taken]).finally(() => this.#taken++));
  }

  ask(request: unknown) {
    this.send(request);
    return this.next();
  }

  async closed(): Promise<void> {
    await until(() => this.socket.closed);
  }
}
