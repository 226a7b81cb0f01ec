import type { Socket } from 'node:net';
import { messageOf } from '../../protocol/errors.ts';
import { clearFault, logFault } from '../../protocol/log.ts';
import { addon } from '../process/native.ts';
import { type Environment, readEnvironment } from '../process/proc.ts';
import { I3Connection } from './i3-ipc.ts';
import { findInRuntime, findPath, ownSockets } from './places.ts';
import type { Backend, Connection, Link, Window } from './window-manager.ts';
import { Display, displaySocket, X11_VARIABLES } from './x11-display.ts';

function environmentOfPeer(socket: Socket): Environment | undefined {
  const { _handle: handle } = socket as Socket & { _handle?: { fd: number } | null };
  return handle ? readEnvironment(addon.peerPid(handle.fd)) : undefined;
}

/** i3's own display is the one that its window ids belong to, whatever the daemon was started with. */
async function openDisplayOf(ipc: I3Connection, link: Link): Promise<Display | undefined> {
  const own = environmentOfPeer(ipc.socket);
  const environment = own?.DISPLAY ? own : link.environment;
  try {
    const socket = displaySocket(environment);
    if (!socket) throw new Error('it has no local DISPLAY');
    const display = await Display.open({ ...link, socket, environment });
    clearFault('i3 display');
    return display;
  } catch (error) {
    logFault('i3 display', `cannot tell which process owns each window: ${messageOf(error)}`);
    return undefined;
  }
}

async function connect(link: Link): Promise<Connection> {
  const ipc = await I3Connection.open(link, 'i3');
  const display = await openDisplayOf(ipc, link);
  // i3's tree has no pids.
  const withPid = async (window: Window) => ({ ...window, pid: await display?.pidOf(window.x11Id ?? 0) });
  return {
    async list() {
      const { windows, focused } = await ipc.list();
      return { windows: await Promise.all(windows.map(withPid)), focused };
    },
    requestFocus: (address) => ipc.requestFocus(address),
  };
}

export const i3: Backend = {
  name: 'i3',
  variables: ['I3SOCK', ...X11_VARIABLES],
  locate: (environment, lookout) => [
    ...ownSockets('named', findPath(lookout, environment.I3SOCK)),
    ...ownSockets('found', findInRuntime(lookout, environment, 'i3', /^ipc-socket\.\d+$/)),
  ],
  connect,
};
