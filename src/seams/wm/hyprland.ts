import { basename, dirname, join } from 'node:path';
import * as v from 'valibot';
import { lenient, parseJsonOrNothing, parseOrNothing } from '../../protocol/json.ts';
import { attempt, readSmallFile } from '../process/files.ts';
import { isGone } from '../process/proc.ts';
import { findInRuntime, ownSockets } from './places.ts';
import { listOf, Pid, parseReply, Text } from './replies.ts';
import { exchange, openSocket, readLines } from './sockets.ts';
import type { Backend, Connection, Events, Listing } from './window-manager.ts';

const ADDRESS = /^0x[0-9a-f]+$/;
const Address = v.pipe(v.string(), v.regex(ADDRESS));

const Clients = listOf(
  v.object({
    address: Address,
    mapped: lenient(v.boolean()),
    pid: Pid,
    title: Text,
    workspace: lenient(v.object({ id: lenient(v.pipe(v.number(), v.safeInteger())), name: Text })),
  }),
);
const ActiveWindow = v.object({ address: lenient(Address) });
/** Releases before 0.56 report a boolean option as `int`. */
const Option = v.object({ bool: lenient(v.boolean()), int: lenient(v.number()) });

interface Dialect {
  focus(address: string): string;
  noWarps(isOn: boolean): string;
}

/** The config file's language decides which one Hyprland takes, and a reload can change it. */
const DIALECTS: readonly Dialect[] = [
  {
    focus: (address) => `dispatch hl.dsp.focus({window="address:${address}"})`,
    noWarps: (isOn) => `eval hl.config({cursor={no_warps=${isOn}}})`,
  },
  {
    focus: (address) => `dispatch focuswindow address:${address}`,
    noWarps: (isOn) => `keyword cursor:no_warps ${isOn}`,
  },
];

const WINDOW_GONE = /window not found|no such window/i;
const LAYOUT_EVENTS = new Set([
  'openwindow',
  'closewindow',
  'movewindow',
  'movewindowv2',
  'renameworkspace',
  'configreloaded',
]);

export function hearLine(line: string, events: Events): void {
  const name = line.slice(0, Math.max(0, line.indexOf('>>')));
  if (LAYOUT_EVENTS.has(name)) events.stale();
  const [, retitled, title = ''] =
    name === 'windowtitlev2' && events.wantsTitles() ? (/>>(\w+),(.*)/s.exec(line) ?? []) : [];
  if (retitled) events.retitled(`0x${retitled}`, title);
  if (name !== 'activewindowv2') return;
  // Events leave out the 0x that listings have.
  const address = `0x${line.slice(name.length + 2).replace(/^0x/, '')}`;
  events.focused(ADDRESS.test(address) ? address : undefined);
}

class HyprlandConnection implements Connection {
  readonly #socket: string;
  /** The one that last worked comes first. */
  #dialects = DIALECTS;

  constructor(socket: string) {
    this.#socket = socket;
  }

  async list(): Promise<Listing> {
    const [clients, focused] = await Promise.all([this.#query('j/clients', Clients), this.askFocused()]);
    const windows = clients
      .filter(({ mapped }) => mapped !== false)
      .map(({ address, pid, title, workspace }) => ({
        address,
        pid,
        title,
        workspace: workspace?.name ?? '',
        workspaceId: workspace?.id ?? 0,
      }));
    return { windows, focused };
  }

  async askFocused(): Promise<string | undefined> {
    return (await this.#query('j/activewindow', ActiveWindow)).address;
  }

  async requestFocus(address: string): Promise<void> {
    // It is about to be run as Lua.
    if (!ADDRESS.test(address)) throw new Error(`${address} is not a Hyprland window address`);
    const warps = await this.#warpsPointer();
    const refusals: string[] = [];
    for (const dialect of this.#dialects) {
      const reply = await this.#dispatch(dialect, address, warps);
      if (WINDOW_GONE.test(reply)) throw new Error(`window ${address} has closed`);
      if (reply === 'ok') {
        this.#dialects = [dialect, ...DIALECTS.filter((other) => other !== dialect)];
        return;
      }
      refusals.push(reply.slice(0, 200));
    }
    throw new Error(`hyprland refused to focus window ${address}: ${refusals.join('; ')}`);
  }

  /** Focus drags the pointer along, off the bar that was just clicked. A batch runs whole, so the option is always put back. */
  async #dispatch(dialect: Dialect, address: string, warps: boolean): Promise<string> {
    if (!warps) return (await exchange(this.#socket, dialect.focus(address))).trim();
    const batch = [dialect.noWarps(true), dialect.focus(address), dialect.noWarps(false)].join(' ; ');
    const replies = await exchange(this.#socket, `[[BATCH]]${batch}`);
    return (replies.split('\n\n\n')[1] ?? replies).trim();
  }

  /** False if unknown, because a setting that could not be read cannot be restored. */
  async #warpsPointer(): Promise<boolean> {
    const reply = await exchange(this.#socket, 'j/getoption cursor:no_warps');
    const option = parseOrNothing(Option, parseJsonOrNothing(reply));
    return option?.bool === false || option?.int === 0;
  }

  async #query<Schema extends v.GenericSchema>(request: string, schema: Schema) {
    return parseReply(schema, await exchange(this.#socket, request), request);
  }
}

/** Folders of dead instances linger. One with no lock file yet may be starting. */
function isDead(instance: string): boolean {
  const pid = Number.parseInt(attempt(() => readSmallFile(join(instance, 'hyprland.lock'))) ?? '', 10);
  return pid > 0 && isGone(pid);
}

export const hyprland: Backend = {
  name: 'hyprland',
  variables: ['HYPRLAND_INSTANCE_SIGNATURE'],
  locate(environment, lookout) {
    const sockets = findInRuntime(lookout, environment, 'hypr', /^/)
      .filter((instance) => !isDead(instance))
      .flatMap((instance) => lookout.find(instance, '.socket.sock'));
    const named = sockets.filter((socket) => basename(dirname(socket)) === environment.HYPRLAND_INSTANCE_SIGNATURE);
    return [...ownSockets('named', named), ...ownSockets('found', sockets)];
  },
  async connect({ socket, signal, events }) {
    const stream = await openSocket(join(dirname(socket), '.socket2.sock'), signal, events.lost);
    readLines(stream, (line) => hearLine(line, events));
    return new HyprlandConnection(socket);
  },
};
