/** Free of Vitest, so that the benchmark and the pictures can use it. */
import { connect } from '../../src/protocol/client.ts';
import { callOn } from '../../src/protocol/hub-client.ts';
import type { Daemon, World } from './world.ts';

export interface TestHub extends Daemon {
  /** Runs an action as the person. */
  call<Output>(action: string, input?: object): Promise<Output>;
}

export async function startHub(world: World, args: readonly string[] = [], env = {}): Promise<TestHub> {
  const hub = await world.startServer('switchboard-hub', ['serve', ...args], env);
  return { ...hub, call: async (action, input) => callOn(await connect(world.hubSocketPath), action, input) };
}
