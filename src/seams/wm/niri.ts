import * as v from 'valibot';
import { lenient, parseJsonOrNothing, parseOrNothing } from '../../protocol/json.ts';
import { findInRuntime, findPath, ownSockets } from './places.ts';
import { Id, listOf, Pid, parseReply, Text } from './replies.ts';
import { exchange, openSocket, readLines } from './sockets.ts';
import type { Backend, Connection, Events, Listing } from './window-manager.ts';

const NiriWindow = v.object({
  id: Id,
  title: Text,
  pid: Pid,
  workspace_id: lenient(Id),
  is_focused: lenient(v.boolean()),
});
type NiriWindow = v.InferOutput<typeof NiriWindow>;

const Windows = v.object({ Windows: listOf(NiriWindow) });
const Workspaces = v.object({ Workspaces: listOf(v.object({ id: Id, idx: Id, name: Text })) });
const FocusedWindow = v.object({ FocusedWindow: v.nullable(NiriWindow) });
const Refusal = v.object({ Err: v.string() });
const WindowChanged = v.object({ WindowOpenedOrChanged: v.object({ window: NiriWindow }) });
const FocusChanged = v.object({ WindowFocusChanged: v.object({ id: lenient(Id) }) });

const EVENT_NAME = /^\{\s*"(\w+)"/;
const LAYOUT_EVENTS = new Set(['WindowsChanged', 'WindowClosed', 'WorkspacesChanged']);

class NiriConnection implements Connection {
  readonly #socket: string;
  readonly #events: Events;
  #listed = new Map<number, NiriWindow>();

  constructor(socket: string, events: Events) {
    this.#socket = socket;
    this.#events = events;
  }

  async list(): Promise<Listing> {
    const [{ Windows: listed }, { Workspaces: workspaces }] = await Promise.all([
      this.#ask('Windows', Windows),
      this.#ask('Workspaces', Workspaces),
    ]);
    this.#listed = new Map(listed.map((window) => [window.id, window]));
    const windows = listed.map(({ id, pid, title, workspace_id }) => {
      // People know a workspace by its place on the output, not by its id.
      const { name = '', idx = 0 } = workspaces.find((workspace) => workspace.id === workspace_id) ?? {};
      return { address: String(id), pid, title, workspace: name || (idx ? String(idx) : ''), workspaceId: idx };
    });
    return { windows, focused: listed.find((window) => window.is_focused)?.id.toString() };
  }

  async askFocused(): Promise<string | undefined> {
    return (await this.#ask('FocusedWindow', FocusedWindow)).FocusedWindow?.id.toString();
  }

  async requestFocus(address: string): Promise<void> {
    await this.#ask({ Action: { FocusWindow: { id: Number(address) } } }, v.unknown());
  }

  hear(line: string): void {
    const name = EVENT_NAME.exec(line)?.[1] ?? '';
    if (LAYOUT_EVENTS.has(name)) this.#events.stale();
    else if (name === 'Err') this.#events.lost(new Error('the subscription to events was refused'));
    else if (name === 'WindowOpenedOrChanged') this.#hearWindow(line);
    else if (name === 'WindowFocusChanged') {
      this.#events.focused(parseOrNothing(FocusChanged, parseJsonOrNothing(line))?.WindowFocusChanged.id?.toString());
    }
  }

  /** A new title comes as the same event as a new window or a move. */
  #hearWindow(line: string): void {
    const window = parseOrNothing(WindowChanged, parseJsonOrNothing(line))?.WindowOpenedOrChanged.window;
    const listed = window && this.#listed.get(window.id);
    if (!listed || listed.workspace_id !== window.workspace_id || listed.pid !== window.pid) this.#events.stale();
    else if (this.#events.wantsTitles()) this.#events.retitled(String(window.id), window.title);
    if (window?.is_focused) this.#events.focused(String(window.id));
  }

  /** The event stream takes over its connection, so each request has its own. */
  async #ask<Schema extends v.GenericSchema>(request: unknown, schema: Schema) {
    const text = JSON.stringify(request);
    const reply = parseReply(
      v.union([Refusal, v.object({ Ok: schema })]),
      await exchange(this.#socket, `${text}\n`, '\n'),
      text,
    );
    if ('Err' in reply) throw new Error(`niri refused ${text}: ${reply.Err}`);
    return reply.Ok as v.InferOutput<Schema>;
  }
}

export const niri: Backend = {
  name: 'niri',
  variables: ['NIRI_SOCKET'],
  locate: (environment, lookout) => [
    ...ownSockets('named', findPath(lookout, environment.NIRI_SOCKET)),
    ...ownSockets('found', findInRuntime(lookout, environment, '.', /^niri\..*\.sock$/)),
  ],
  async connect({ socket, signal, events }) {
    const connection = new NiriConnection(socket, events);
    const stream = await openSocket(socket, signal, events.lost);
    readLines(stream, (line) => connection.hear(line));
    // The stream starts with the whole state, which brings on a listing, so nothing is missed meanwhile.
    stream.write('"EventStream"\n');
    return connection;
  },
};
