/** A client that stays connected: framing, limits and flow control. */
import type { Socket } from 'node:net';
import { parseJsonOrNothing } from '../protocol/json.ts';
import { LineSplitter } from '../protocol/lines.ts';
import { MAX_REQUEST_BYTES } from '../protocol/requests.ts';
import { type Caller, HOLDING } from './caller.ts';
import type { Feed } from './publisher.ts';
import { errorLine, respond, type Service } from './service.ts';

/** Across all connections, so that many large requests cannot add up. */
const MAX_HELD_BYTES = 3 * MAX_REQUEST_BYTES;
const LINGER_MS = 200;
let heldBytes = 0;

export class Connection {
  readonly #socket: Socket;
  readonly #service: Service;
  readonly #caller: Caller;
  #departure: AbortController | undefined;
  readonly #splitter = new LineSplitter(MAX_REQUEST_BYTES);
  readonly #queue: (string | null)[] = [];
  #held = 0;
  #isServing = false;
  #inputEnded = false;
  #unsubscribe: (() => void) | undefined;

  constructor(socket: Socket, service: Service, pid: number) {
    this.#socket = socket;
    this.#service = service;
    this.#caller = {
      pid,
      awaitDeparture: (announce) => this.#awaitDeparture(announce),
      push: (message) => void socket.write(`${JSON.stringify(message)}\n`),
    };
    socket.on('data', (chunk) => this.receive(chunk));
    socket.on('end', () => this.#endInput());
    socket.on('close', () => {
      this.#departure?.abort();
      this.#unsubscribe?.();
      this.#hold(0);
    });
  }

  #awaitDeparture(announce: boolean): AbortSignal {
    const departure = new AbortController();
    this.#departure = departure;
    if (announce) this.#socket.write(HOLDING);
    // Later, so that whoever asked is listening by then.
    if (this.#inputEnded || this.#socket.destroyed) setImmediate(() => departure.abort());
    return departure.signal;
  }

  #hold(bytes: number): void {
    heldBytes += bytes - this.#held;
    this.#held = bytes;
  }

  receive(chunk: Buffer): void {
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
    this.#departure?.abort();
    if (this.#splitter.heldBytes > 0) this.#queue.push(this.#splitter.takeRest());
    if (this.#unsubscribe) this.#socket.destroy();
    else if (!this.#isServing) void this.#serve();
  }

  #refuse(message: string): void {
    this.#queue.length = 0;
    this.#splitter.skipLine();
    this.#hold(0);
    // Closing at once would reset the connection, and a client that is still writing would never see why.
    this.#socket.removeAllListeners('data').pause().end(errorLine(message));
    setTimeout(() => this.#socket.destroy(), LINGER_MS);
  }

  /** Answers in order, and takes no more from a client until it has read what it asked for. */
  async #serve(): Promise<void> {
    const socket = this.#socket;
    this.#isServing = true;
    for (let line = this.#queue.shift(); line !== undefined; line = this.#queue.shift()) {
      if (line === null) return this.#refuse(`request is longer than ${MAX_REQUEST_BYTES} bytes`);
      if (this.#unsubscribe) return void socket.destroy();
      if (line.trim() === '') continue;
      const json = parseJsonOrNothing(line);
      if (json === undefined) return this.#refuse('bad request: not valid JSON');
      const response = await respond(json, this.#service, this.#caller);
      if ('stream' in response) this.#stream(response.stream);
      else if (!socket.write(response.reply)) await new Promise((resolve) => socket.once('drain', resolve));
    }
    this.#isServing = false;
    if (this.#inputEnded) socket.end();
    else if (socket.isPaused()) socket.resume();
  }

  /** At most one snapshot is in flight, so a slow reader costs nothing and always ends on the newest. */
  #stream(feed: Feed): void {
    let sent: readonly Buffer[] | undefined;
    let isSending = false;
    const sendNewest = (): void => {
      if (isSending || this.#socket.destroyed) return;
      isSending = true;
      const newest = feed.newest();
      isSending = newest !== sent;
      sent = newest;
      if (!isSending) return;
      const written = () => {
        isSending = false;
        sendNewest();
      };
      this.#socket.cork();
      for (const piece of newest) this.#socket.write(piece, piece === newest.at(-1) ? written : undefined);
      this.#socket.uncork();
    };
    // It may have left while its request was being read.
    if (this.#socket.destroyed) return;
    sendNewest();
    this.#unsubscribe = feed.subscribe(sendNewest);
  }
}
