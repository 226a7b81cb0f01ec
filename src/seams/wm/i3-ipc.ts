/** What i3 and sway have in common. Requests and events share one socket, so they arrive in their true order. */
import type { Socket } from 'node:net';
import * as v from 'valibot';
import { lenient, parseJsonOrNothing, parseOrNothing } from '../../protocol/json.ts';
import { encodeFrame, type Frame, FrameSplitter } from './i3-framing.ts';
import { listTree, TreeNode } from './i3-tree.ts';
import { Id, parseReply, Text } from './replies.ts';
import { openSocket } from './sockets.ts';
import type { Connection, Events, Link, Listing } from './window-manager.ts';

const REQUESTS = { RUN_COMMAND: 0, SUBSCRIBE: 2, GET_TREE: 4, GET_VERSION: 7 };
const FIRST_EVENT = 0x8000_0000;
const WINDOW_EVENT = FIRST_EVENT + 3;
const SCRATCHPAD = '__i3_scratch';

const Outcome = v.object({ success: v.boolean(), error: lenient(v.string()) });
const Version = v.object({ variant: lenient(v.string()) });
const Change = v.object({ change: v.string(), container: lenient(v.object({ id: Id, name: Text })) });

/** Both programs write `change` first, so a spinning title can be dropped before its kilobyte of JSON is read. */
const TITLE_EVENT = /^\{\s*"change":\s*"title"/;
const IRRELEVANT_CHANGES = new Set(['title', 'urgent', 'mark', 'fullscreen_mode']);

export class I3Connection implements Connection {
  readonly socket: Socket;
  readonly #waiting: { resolve(reply: string): void; reject(cause: Error): void }[] = [];
  #end: Error | undefined;
  #inScratchpad = new Set<string>();

  /** Sway sets `I3SOCK` as well as its own variable, so the server is asked which of the two it is. */
  static async open({ socket, signal, events }: Link, expected: 'i3' | 'sway'): Promise<I3Connection> {
    const connection = new I3Connection(await openSocket(socket, signal, events.lost), events);
    const actual = (await connection.#ask('GET_VERSION', Version)).variant === undefined ? 'i3' : 'sway';
    if (actual !== expected) throw new Error(`the socket belongs to ${actual}`);
    const { success } = await connection.#ask('SUBSCRIBE', Outcome, '["window","workspace"]');
    if (!success) throw new Error('the subscription to events was refused');
    return connection;
  }

  constructor(socket: Socket, events: Events) {
    this.socket = socket;
    const splitter = new FrameSplitter();
    socket.on('data', (chunk) => {
      try {
        for (const frame of splitter.push(chunk)) {
          if (frame.type >= FIRST_EVENT) this.#hear(frame, events);
          else this.#waiting.shift()?.resolve(frame.payload.toString());
        }
      } catch (error) {
        socket.destroy(error as Error);
      }
    });
    socket.on('close', () => {
      this.#end = socket.errored ?? new Error('the connection was closed');
      for (const { reject } of this.#waiting.splice(0)) reject(this.#end);
    });
  }

  async list(): Promise<Listing> {
    const listing = listTree(await this.#ask('GET_TREE', TreeNode));
    const hidden = listing.windows.filter(({ workspace }) => workspace === SCRATCHPAD);
    this.#inScratchpad = new Set(hidden.map(({ address }) => address));
    return listing;
  }

  async requestFocus(address: string): Promise<void> {
    const [outcome] = await this.#ask('RUN_COMMAND', v.array(Outcome), `[con_id=${Number(address)}] focus`);
    if (!outcome?.success) throw new Error(`cannot focus window ${address}: ${outcome?.error ?? 'it has closed'}`);
  }

  #hear({ type, payload }: Frame, events: Events): void {
    if (TITLE_EVENT.test(payload.toString('latin1', 0, 32)) && !events.wantsTitles()) return;
    const { change = '', container } = parseOrNothing(Change, parseJsonOrNothing(payload.toString())) ?? {};
    if (type === WINDOW_EVENT && change === 'focus' && container) {
      const address = String(container.id);
      events.focused(address);
      // Sway 1.7 reports no move when a window comes out of the scratchpad.
      if (this.#inScratchpad.has(address)) events.stale();
    } else if (change === 'title' && container) {
      events.retitled(String(container.id), container.name);
    } else if (!IRRELEVANT_CHANGES.has(change)) {
      events.stale();
    }
  }

  async #ask<Schema extends v.GenericSchema>(request: keyof typeof REQUESTS, schema: Schema, payload = '') {
    if (this.#end) throw this.#end;
    this.socket.write(encodeFrame(REQUESTS[request], payload));
    const reply = await new Promise<string>((resolve, reject) => this.#waiting.push({ resolve, reject }));
    return parseReply(schema, reply, request);
  }
}
