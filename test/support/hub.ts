import { connect } from '../../src/protocol/client.ts';
import { callOn } from '../../src/protocol/hub-client.ts';
import { live } from './test.ts';
import type { Daemon, World } from './world.ts';

export interface TestHub extends Daemon {
  /** Runs an action as the person. */
  call<Output>(action: string, input?: object): Promise<Output>;
}

export async function startHub(world: World, args: readonly string[] = [], env = {}): Promise<TestHub> {
  const hub = await world.startServer('switchboard-hub', ['serve', ...args], env);
  return { ...hub, call: async (action, input) => callOn(await connect(world.hubSocketPath), action, input) };
}

/** A test with the daemon and the hub running. */
export const hubTest = live.extend<{ hub: TestHub }>({
  hub: async ({ world }, use) => {
    const hub = await startHub(world);
    await use(hub);
    if (hub.log().includes('internal error')) throw new Error(hub.log());
  },
});
