/** The few X requests that the backends need, as promises. */
import { createRequire } from 'node:module';
import type { Socket } from 'node:net';
import type { Environment } from '../process/proc.ts';
import { openSocket } from './sockets.ts';
import type { Link } from './window-manager.ts';
import { type Credentials, readCookie } from './x11-authority.ts';

export const X11_VARIABLES = ['DISPLAY', 'XAUTHORITY', 'HOME'];

export interface X11Event {
  readonly name?: string;
  readonly wid?: number;
  readonly atom?: number;
}

/** Returning true tells the package that an error has been dealt with. */
type Callback<Result> = (error: Error | null | undefined, result: Result) => boolean;

interface Property {
  readonly type: number;
  readonly data: Buffer;
}

interface Client {
  atoms: Record<string, number>;
  on(name: 'event', listener: (event: X11Event) => void): void;
  on(name: 'error', listener: (error: Error) => void): void;
  InternAtom(onlyIfExists: boolean, name: string, done: Callback<number>): void;
  GetProperty(remove: 0, window: number, atom: number, type: 0, from: 0, words: number, done: Callback<Property>): void;
  ChangeWindowAttributes(window: number, values: { eventMask: number }): void;
  SendClientMessage(destination: number, window: number, type: number, format: 32, data: number[]): void;
}

interface Package {
  createClient(
    options: { display: string; stream: Socket; auth: Credentials; disableBigRequests: true },
    ready: (error: Error | undefined, setup: { screen: { root: number }[] }) => void,
  ): Client;
}

const ATOM_NAMES = [
  '_NET_ACTIVE_WINDOW',
  '_NET_CLIENT_LIST',
  '_NET_CURRENT_DESKTOP',
  '_NET_DESKTOP_NAMES',
  '_NET_SUPPORTING_WM_CHECK',
  '_NET_WM_DESKTOP',
  '_NET_WM_NAME',
  '_NET_WM_PID',
  'UTF8_STRING',
  'WM_NAME',
] as const;

export type AtomName = (typeof ATOM_NAMES)[number];

const MAX_PROPERTY_WORDS = 16 * 1024;

/** A display on another host, as under `ssh -X`, shows that host's windows and is no concern of this daemon. */
function parseDisplay({ DISPLAY = '' }: Environment): { number: string; screen: number } | undefined {
  const [, number, screen = 0] = /^(?:unix)?:(\d+)(?:\.(\d+))?$/.exec(DISPLAY) ?? [];
  return number === undefined ? undefined : { number, screen: Number(screen) };
}

export function displaySocket(environment: Environment): string | undefined {
  const display = parseDisplay(environment);
  return display && `/tmp/.X11-unix/X${display.number}`;
}

export class Display {
  readonly root: number;
  readonly #client: Client;
  readonly #atoms = new Map<AtomName, number>();

  static async open({ socket, environment, signal, events }: Link): Promise<Display> {
    const { number = '0', screen = 0 } = parseDisplay(environment) ?? {};
    // Loaded here, so that a daemon that meets no X server never pays for it.
    const x11: Package = createRequire(import.meta.url)('x11');
    let closed: (cause: Error) => void = () => {};
    const stream = await openSocket(socket, signal, (cause) => closed(cause));
    const display = await new Promise<Display>((resolve, reject) => {
      const auth = readCookie(environment, number);
      const client = x11.createClient(
        { display: `:${number}`, stream, auth, disableBigRequests: true },
        (error, setup) => {
          const root = error ? undefined : setup.screen[screen]?.root;
          if (root === undefined) reject(error ?? new Error(`display :${number} has no screen ${screen}`));
          else resolve(new Display(client, root));
        },
      );
      // After the handshake these are about windows that closed while a request was on its way.
      client.on('error', reject);
    });
    closed = events.lost;
    await Promise.all(ATOM_NAMES.map((name) => display.#intern(name)));
    return display;
  }

  constructor(client: Client, root: number) {
    this.#client = client;
    this.root = root;
    // The package shares one cache of atoms between all clients, and a restarted server numbers them anew.
    client.atoms = {};
  }

  atom(name: AtomName): number {
    return this.#atoms.get(name) ?? 0;
  }

  onEvent(listener: (event: X11Event) => void): void {
    this.#client.on('event', listener);
  }

  subscribe(window: number, eventMask: number): void {
    this.#client.ChangeWindowAttributes(window, { eventMask });
  }

  /** Asks the window manager to do something about a window. */
  sendMessage(window: number, type: AtomName, data: number[]): void {
    this.#client.SendClientMessage(this.root, window, this.atom(type), 32, data);
  }

  async numbers(window: number, name: AtomName): Promise<number[]> {
    const data = (await this.#property(window, name))?.data ?? Buffer.alloc(0);
    return Array.from({ length: data.length >> 2 }, (_, index) => data.readUInt32LE(index * 4));
  }

  async text(window: number, name: AtomName): Promise<string | undefined> {
    const property = await this.#property(window, name);
    return property?.data.toString(property.type === this.atom('UTF8_STRING') ? 'utf8' : 'latin1');
  }

  async pidOf(window: number): Promise<number | undefined> {
    return (await this.numbers(window, '_NET_WM_PID'))[0] || undefined;
  }

  /** Nothing if the window has no such property, or has closed. */
  #property(window: number, name: AtomName): Promise<Property | undefined> {
    return new Promise((resolve) => {
      this.#client.GetProperty(0, window, this.atom(name), 0, 0, MAX_PROPERTY_WORDS, (error, property) => {
        resolve(error || property.type === 0 ? undefined : property);
        return true;
      });
    });
  }

  #intern(name: AtomName): Promise<void> {
    return new Promise((resolve, reject) => {
      this.#client.InternAtom(false, name, (error, atom) => {
        this.#atoms.set(name, atom);
        if (error) reject(error);
        else resolve();
        return true;
      });
    });
  }
}
