/** One client of the socket: framing, limits and flow control. */
import type { Socket } from 'node:net';
import { runQuickly } from '../ctl/quick.ts';
import { messageOf } from '../protocol/errors.ts';
import { LineSplitter } from '../protocol/lines.ts';
import {
  type Ask,
  MAX_REQUEST_BYTES,
  parseRequest,
  type Question,
  type Reply,
  type Request,
} from '../protocol/requests.ts';
import { addon } from '../seams/process/native.ts';
import type { Publisher, View } from './publisher.ts';

export interface Service {
  readonly publisher: Publisher;
  answer(question: Question, caller: number): Reply;
}

/** Across all connections, so that many large requests cannot add up. */
const MAX_HELD_BYTES = 3 * MAX_REQUEST_BYTES;
let heldBytes = 0;

function errorLine(message: string): string {
  return `${JSON.stringify({ error: message })}\n`;
}

function peerPid(socket: Socket): number {
  // Node has no public way to a socket's descriptor.
  const { _handle: handle } = socket as unknown as { _handle: { fd: number } | null };
  return addon.peerPid(handle?.fd ?? -1);
}

export class Connection {
  readonly #socket: Socket;
  readonly #service: Service;
  readonly #caller: number;
  readonly #splitter = new LineSplitter(MAX_REQUEST_BYTES);
  readonly #queue: (string | null)[] = [];
  #held = 0;
  #isServing = false;
  #inputEnded = false;
  #unsubscribe: (() => void) | undefined;

  constructor(socket: Socket, service: Service) {
    this.#socket = socket;
    this.#service = service;
    this.#caller = peerPid(socket);
    socket.on('data', (chunk) => this.#receive(chunk));
    socket.on('end', () => this.#endInput());
    socket.on('error', () => socket.destroy());
    socket.on('close', () => {
      this.#unsubscribe?.();
      this.#hold(0);
    });
  }

  #hold(bytes: number): void {
    heldBytes += bytes - this.#held;
    this.#held = bytes;
  }

  #receive(chunk: Buffer): void {
    if (this.#unsubscribe) {
      this.#socket.destroy();
      return;
    }
    for (const line of this.#splitter.push(chunk)) this.#queue.push(line);
    this.#hold(this.#splitter.heldBytes);
    if (this.#held > 0 && heldBytes > MAX_HELD_BYTES) this.#refuse('too many large requests at once');
    else if (this.#isServing) this.#socket.pause();
    else void this.#serve();
  }

  #endInput(): void {
    this.#inputEnded = true;
    if (this.#splitter.heldBytes > 0) this.#queue.push(this.#splitter.takeRest());
    if (this.#unsubscribe) this.#socket.destroy();
    else if (!this.#isServing) void this.#serve();
  }

  #refuse(message: string): void {
    this.#queue.length = 0;
    this.#splitter.skipLine();
    this.#hold(0);
    this.#socket.write(errorLine(message));
    this.#socket.destroy();
  }

  /** Answers in order, and takes no more from a client until it has read what it asked for. */
  async #serve(): Promise<void> {
    const socket = this.#socket;
    this.#isServing = true;
    for (let line = this.#queue.shift(); line !== undefined; line = this.#queue.shift()) {
      if (line === null) return this.#refuse(`request is longer than ${MAX_REQUEST_BYTES} bytes`);
      if (this.#unsubscribe) return void socket.destroy();
      if (line.trim() === '') continue;
      let json: unknown;
      try {
        json = JSON.parse(line);
      } catch {
        return this.#refuse('bad request: not valid JSON');
      }
      const reply = await this.#reply(json);
      if (reply && !socket.write(reply)) await new Promise((resolve) => socket.once('drain', resolve));
    }
    this.#isServing = false;
    if (this.#inputEnded) socket.end();
    else if (socket.isPaused()) socket.resume();
  }

  async #reply(json: unknown): Promise<string | Buffer | undefined> {
    try {
      return await this.#handle(parseRequest(json));
    } catch (error) {
      return errorLine(messageOf(error));
    }
  }

  #handle(request: Request): Promise<string> | string | Buffer | undefined {
    const view: View = request.cmd.endsWith('-all') ? 'aggregate' : 'local';
    switch (request.cmd) {
      case 'list':
      case 'list-all':
        return this.#service.publisher.current().replyLine(view);
      case 'subscribe':
      case 'subscribe-all':
        this.#stream(view);
        return undefined;
      case 'run':
        return runQuickly(request, (async (question: Question) => this.#service.answer(question, this.#caller)) as Ask);
      default:
        return `${JSON.stringify(this.#service.answer(request, this.#caller))}\n`;
    }
  }

  /** At most one snapshot is in flight, so a slow reader costs nothing and always ends on the newest. */
  #stream(view: View): void {
    const { publisher } = this.#service;
    let sent: Buffer | undefined;
    let isSending = false;
    const sendNewest = (): void => {
      if (isSending || this.#socket.destroyed) return;
      isSending = true;
      const newest = publisher.current().replyLine(view);
      isSending = newest !== sent;
      sent = newest;
      if (!isSending) return;
      this.#socket.write(newest, () => {
        isSending = false;
        sendNewest();
      });
    };
    sendNewest();
    this.#unsubscribe = publisher.subscribe(sendNewest);
  }
}
