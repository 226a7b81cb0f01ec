import { sessionBusAddress } from './bus-address.ts';
import type { NotificationBus } from './server.ts';

const PATIENCE_MS = 3000;

export type Probe = { readonly name: string; readonly hasButtons: boolean } | { readonly fault: string };

async function identify(bus: NotificationBus): Promise<Probe> {
  const server = await bus.findServer();
  return { name: await bus.nameOf(server), hasButtons: server.capabilities.includes('actions') };
}

/** Asks the notification server who it is. Shows nothing. */
export async function probeServer(): Promise<Probe> {
  const address = sessionBusAddress();
  if (!address) return { fault: 'there is no session bus' };
  const { NotificationBus, describeBusError } = await import('./server.ts');
  let bus: NotificationBus | undefined;
  const probe = await new Promise<Probe>((resolve, reject) => {
    setTimeout(resolve, PATIENCE_MS, { fault: 'the notification server does not answer' }).unref();
    bus = new NotificationBus(address, reject);
    identify(bus).then(resolve, reject);
  }).catch((error) => ({ fault: describeBusError(error) }));
  bus?.disconnect();
  return probe;
}
