import { setTimeout as sleep } from 'node:timers/promises';
import { sessionBusAddress } from './bus-address.ts';

const PATIENCE_MS = 3000;

export type Probe = { readonly name: string; readonly hasButtons: boolean } | { readonly fault: string };

/** Asks the notification server who it is. Shows nothing. */
export async function probeServer(): Promise<Probe> {
  const address = sessionBusAddress();
  if (!address) return { fault: 'there is no session bus' };
  const { NotificationBus, describeBusError } = await import('./server.ts');
  return new Promise((resolve) => {
    const finish = (probe: Probe) => {
      bus.disconnect();
      resolve(probe);
    };
    const failed = (error: unknown) => finish({ fault: describeBusError(error) });
    const bus = new NotificationBus(address, failed);
    bus
      .findServer()
      .then(async (server) => ({ name: await bus.nameOf(server), hasButtons: server.capabilities.includes('actions') }))
      .then(finish, failed);
    const silence = { fault: 'the notification server does not answer' };
    void sleep(PATIENCE_MS, silence, { ref: false }).then(finish);
  });
}
