/** The Desktop Notifications protocol. Only short-lived processes import this: the library costs 9 MB for good. */
import net from 'node:net';
import dbus, { type Message, type MessageBus } from '@particle/dbus-next';
import { codeOf } from '../../protocol/errors.ts';
import { connectTo } from '../terminal/calls.ts';
import type { Button, Popup } from './popup.ts';

const BUS = { interface: 'org.freedesktop.DBus', path: '/org/freedesktop/DBus' };
const SERVICE = { interface: 'org.freedesktop.Notifications', path: '/org/freedesktop/Notifications' };
const NORMAL_URGENCY = 1;
const EXPIRY = { never: 0, serversChoice: -1 };

/** One run of a server. Ids mean nothing to the next, so every call goes to this one's unique name. */
export interface Server {
  readonly owner: string;
  readonly capabilities: readonly string[];
}

export interface ServerEvents {
  pressed(owner: string, id: number, button: string): void;
  closed(owner: string, id: number): void;
  /** With no name if it has gone. */
  replaced(owner: string | undefined): void;
}

/** Never an error's text, in which a server may quote what it was sent. */
export function describeBusError(error: unknown): string {
  if (!(error instanceof dbus.DBusError)) return `the session bus failed (${codeOf(error) ?? 'protocol error'})`;
  const isAbsent = /\.(ServiceUnknown|NameHasNoOwner)$/.test(error.type);
  return isAbsent ? 'no notification server is running' : `the notification server failed (${error.type})`;
}

export function buttonsFor({ buttons, body }: Popup, { capabilities }: Server): Button[] {
  // Some servers that have no markup drop whatever looks like it.
  const isBodyExact =
    capabilities.includes('body') && (capabilities.includes('body-markup') || !/<|&#?\w+;/.test(body));
  return capabilities.includes('actions') ? buttons.filter(({ needsBody }) => isBodyExact || !needsBody) : [];
}

function bodyFor({ body }: Popup, { capabilities }: Server): string {
  if (!capabilities.includes('body-markup')) return body;
  return body.replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('>', '&gt;');
}

/** The library cannot be handed a socket, and on Node 20 its own way to connect cannot reach an abstract name. */
function busOver(socket: net.Socket): MessageBus {
  const { createConnection } = net;
  net.createConnection = () => socket;
  try {
    return dbus.sessionBus({ busAddress: 'unix:path=unused', authMethods: ['EXTERNAL'] });
  } finally {
    net.createConnection = createConnection;
    socket.emit('connected');
  }
}

export class NotificationBus {
  readonly #socket: net.Socket;
  readonly #bus: MessageBus;

  /** Throws if nothing listens there. */
  constructor(address: string, failed: (error: unknown) => void) {
    this.#socket = connectTo(address).on('end', () => failed({ code: 'ECONNRESET' }));
    this.#bus = busOver(this.#socket).on('error', failed);
  }

  /** Any program on the bus can send these signals, so each is passed on with the name that the bus stamped on it. */
  async listen(events: ServerEvents): Promise<void> {
    const hear = ({ type, sender, interface: family, member, body }: Message) => {
      if (type !== dbus.MessageType.SIGNAL) return;
      if (family === SERVICE.interface && member === 'ActionInvoked') events.pressed(sender, body[0], body[1]);
      if (family === SERVICE.interface && member === 'NotificationClosed') events.closed(sender, body[0]);
      if (sender === BUS.interface && member === 'NameOwnerChanged' && body[0] === SERVICE.interface) {
        events.replaced(body[2] || undefined);
      }
    };
    // A signal can be read together with the reply that gives its id, which must be taken in first.
    this.#bus.on('message', (message) => setImmediate(hear, message));
    const rules = [
      `type='signal',sender='${SERVICE.interface}',interface='${SERVICE.interface}'`,
      `type='signal',sender='${BUS.interface}',member='NameOwnerChanged',arg0='${SERVICE.interface}'`,
    ];
    await Promise.all(rules.map((rule) => this.#call(BUS, BUS.interface, 'AddMatch', 's', [rule])));
  }

  /** The bus starts the server if it knows how. */
  async findServer(): Promise<Server> {
    const { sender, body } = await this.#call(SERVICE, SERVICE.interface, 'GetCapabilities');
    return { owner: sender, capabilities: Array.isArray(body[0]) ? body[0] : [] };
  }

  async nameOf({ owner }: Server): Promise<string> {
    const [name, , version] = (await this.#call(SERVICE, owner, 'GetServerInformation')).body;
    return `${name} ${version}`.trim();
  }

  /** Returns its id. */
  async show(server: Server, popup: Popup, replacedId = 0): Promise<number> {
    const hints = {
      urgency: new dbus.Variant('y', NORMAL_URGENCY),
      ...(replacedId ? { 'suppress-sound': new dbus.Variant('b', true) } : {}),
    };
    const { body } = await this.#call(SERVICE, server.owner, 'Notify', 'susssasa{sv}i', [
      'Switchboard',
      replacedId,
      // An icon would take its width from the request.
      '',
      popup.title,
      bodyFor(popup, server),
      buttonsFor(popup, server).flatMap(({ key, label }) => [key, label]),
      hints,
      popup.stays ? EXPIRY.never : EXPIRY.serversChoice,
    ]);
    return body[0];
  }

  async withdraw({ owner }: Server, id: number): Promise<void> {
    // It is an error to close one that has just gone.
    await this.#call(SERVICE, owner, 'CloseNotification', 'u', [id]).catch(() => {});
  }

  disconnect(): void {
    this.#socket.destroy();
  }

  #call(object: typeof BUS, destination: string, member: string, signature = '', body: unknown[] = []) {
    return this.#bus.call(new dbus.Message({ ...object, destination, member, signature, body })) as Promise<Message>;
  }
}
