/** The monitors' logical widths, from the compositor itself. Waybar needs xdg-output too, so this works wherever it does. */
import { createConnection } from 'node:net';
import { endianness } from 'node:os';
import { resolve } from 'node:path';

const ORDER = endianness();
const HEADER_BYTES = 8;
const DISPLAY = 1;
const REGISTRY = 2;
const REQUESTS = { getRegistry: 1, bind: 0, getXdgOutput: 1 };
const EVENTS = { global: 0, globalRemove: 1, logicalSize: 1 };
const OUTPUT = 'wl_output';
const OUTPUT_MANAGER = 'zxdg_output_manager_v1';

function word(value: number): Buffer {
  const bytes = Buffer.alloc(4);
  bytes[`writeUInt32${ORDER}`](value);
  return bytes;
}

function encode(object: number, opcode: number, values: (number | string)[]): Buffer {
  const body = Buffer.concat(
    values.flatMap((value) =>
      typeof value === 'number'
        ? [word(value)]
        : [word(value.length + 1), Buffer.from(value), Buffer.alloc(4 - (value.length % 4))],
    ),
  );
  return Buffer.concat([word(object), word(((HEADER_BYTES + body.length) << 16) | opcode), body]);
}

function wordAt(bytes: Buffer, index: number): number {
  return bytes[`readUInt32${ORDER}`](index * 4);
}

/** Follows monitors as they are plugged in, rotated and rescaled. */
export class Monitors {
  readonly #changed: () => void;
  /** By the name that the registry gave them. */
  #outputs = new Map<number, { object: number; xdgObject?: number; width?: number }>();
  #isConnected = false;

  constructor(changed: () => void) {
    this.#changed = changed;
  }

  /** Waybar draws the same row on every monitor, so it must fit the narrowest. */
  get narrowest(): number | undefined {
    const widths = [...this.#outputs.values()].flatMap(({ width }) => width || []);
    return widths.length > 0 ? Math.min(...widths) : undefined;
  }

  /** Does nothing while connected, or where there is no compositor. */
  connect(): void {
    const { XDG_RUNTIME_DIR: runtime = '/', WAYLAND_DISPLAY: display } = process.env;
    if (this.#isConnected || !display) return;
    this.#isConnected = true;
    this.#outputs = new Map();
    const socket = createConnection({ path: resolve(runtime, display) });
    const hear = this.#converse((message) => socket.write(message));
    let held = Buffer.alloc(0);
    socket.on('data', (chunk) => {
      held = Buffer.concat([held, chunk]);
      while (held.length >= HEADER_BYTES) {
        const size = wordAt(held, 1) >>> 16;
        if (size < HEADER_BYTES) return void socket.destroy();
        if (size > held.length) break;
        hear(wordAt(held, 0), wordAt(held, 1) & 0xffff, held.subarray(HEADER_BYTES, size));
        held = held.subarray(size);
      }
      this.#changed();
    });
    // A close follows every error.
    socket.on('error', () => {});
    socket.on('close', () => {
      this.#isConnected = false;
    });
  }

  #converse(send: (message: Buffer) => void): (object: number, opcode: number, body: Buffer) => void {
    let lastObject = REGISTRY;
    let manager: number | undefined;
    const bind = (name: number, kind: string) => {
      send(encode(REGISTRY, REQUESTS.bind, [name, kind, 1, ++lastObject]));
      return lastObject;
    };
    const announced = (name: number, kind: string) => {
      if (kind === OUTPUT) this.#outputs.set(name, { object: bind(name, kind) });
      if (kind === OUTPUT_MANAGER) manager = bind(name, kind);
      for (const output of this.#outputs.values()) {
        if (!manager || output.xdgObject) continue;
        output.xdgObject = ++lastObject;
        send(encode(manager, REQUESTS.getXdgOutput, [output.xdgObject, output.object]));
      }
    };
    send(encode(DISPLAY, REQUESTS.getRegistry, [REGISTRY]));
    return (object, opcode, body) => {
      if (object === REGISTRY && opcode === EVENTS.global) {
        announced(wordAt(body, 0), body.toString('latin1', 8, 8 + wordAt(body, 1) - 1));
      } else if (object === REGISTRY && opcode === EVENTS.globalRemove) {
        this.#outputs.delete(wordAt(body, 0));
      } else if (opcode === EVENTS.logicalSize) {
        const output = [...this.#outputs.values()].find(({ xdgObject }) => xdgObject === object);
        if (output) output.width = wordAt(body, 0);
      }
    };
  }
}
